# Written by tools/generate.py from the Python package. Change it there.

#' List every weight that is unmatched, duplicated, zero, negative or not a number
#'
#' @param frames A frames or specimens table.
#' @param masses The weights sheet, as a file or a data frame.
#' @param unit,mass_column,specimen_column,decimal,worksheet As for [bm_summarize()].
#' @return A data frame with `specimen`, `problem` and `value`; it has no rows if all is well.
#' @examples
#' weights <- data.frame(specimen = c("sim0001", "sim0002", "sim002"), mass_mg = c(0.2, 0, 0.1))
#' bm_check_masses(bm_example()$frames, weights)
#' @export
bm_check_masses <- function(frames, masses, unit = NULL, mass_column = NULL, specimen_column = NULL, decimal = NULL,
                            worksheet = NULL) {
  forward("check_masses")
}

#' Summarize the frames of each animal, and join its weight
#'
#' @param frames A table from [bm_measure()] or [bm_read_frames()].
#' @param masses The weights sheet, as a file or a data frame. Its other columns are carried along. Weights that cannot
#'   be used are named in a warning, and listed by [bm_check_masses()].
#' @param unit "mg", "µg", "ug" or "g", needed where the sheet's header gives none.
#' @param mass_column The sheet's column of weights, needed where it has several.
#' @param specimen_column The sheet's column of names, needed where several could be it.
#' @param decimal "." or ",", needed where the sheet's numbers could be read both ways.
#' @param worksheet The worksheet, needed where a workbook holds several tables.
#' @param px_per_mm The scale. Millimetre columns are added when it is given.
#' @param min_frames A sequence is short when no camera has this many usable frames of one drop.
#' @param min_speed_px_s An animal that is slower, or is not clearly moving down, is not sinking.
#' @param speed_ratio Cameras or drops disagree when their speeds differ by this factor.
#' @param camera_area_ratio Cameras disagree when their areas differ by this factor.
#' @param drop_area_ratio Drops disagree when their areas differ by this factor.
#' @return A data frame with a row for each specimen, in order of first appearance.
#' @examples
#' example <- bm_example()
#' head(bm_summarize(example$frames, masses = file.path(example$folder, "weights.csv")))
#' @export
bm_summarize <- function(frames, masses = NULL, unit = NULL, mass_column = NULL, specimen_column = NULL, decimal = NULL,
                         worksheet = NULL, px_per_mm = NULL, min_frames = 4, min_speed_px_s = 5, speed_ratio = 1.3,
                         camera_area_ratio = 2.5, drop_area_ratio = 1.5) {
  forward("summarize")
}

#' Area and sinking speed for each run and camera
#'
#' @param frames A table from [bm_measure()] or [bm_read_frames()].
#' @return A data frame with a row for each run and camera. `speed_px_s` is a robust line through position against time,
#'   and `speed_px_frame` is the main paper's equation 6.
#' @examples
#' head(bm_tracks(bm_example()$frames))
#' @export
bm_tracks <- function(frames) {
  forward("tracks")
}
