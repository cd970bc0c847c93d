# Written by tools/generate.py from the Python package. Change it there.

#' Draw contact sheets of the frames with their outlines, areas and flags
#'
#' @param frames A table from [bm_measure()].
#' @param folder Where the sheets go, as overlays-0001.jpg and so on.
#' @param per_track Draw only this many frames of each run and camera, besides the flagged ones. All by default.
#' @param workers The number of threads; every core by default.
#' @param min_area_px As given to [bm_measure()].
#' @return The paths of the sheets.
#' @examples
#' bm_draw_overlays(bm_example(30, images = TRUE)$frames, tempfile(), per_track = 1)
#' @export
bm_draw_overlays <- function(frames, folder, per_track = NULL, workers = NULL, min_area_px = 100) {
  result <- forward("draw_overlays")
  invisible(result)
}

#' Measure the animal in every frame, from the pixels
#'
#' A frame that is missing, damaged or empty keeps its row, with no area and a flag.
#'
#' @param source An export folder, a folder of ordinary images, or a table with `path` and `specimen`, whose other
#'   columns are carried along.
#' @param workers The number of threads; every core by default. The result does not depend on it.
#' @param px_per_mm The scale. Millimetre columns are added when it is given.
#' @param overlays A folder in which to draw contact sheets of the outlines.
#' @param specimen_from For images with no table: "file" if each image is an animal, "folder" if each folder is, or
#'   "auto".
#' @param min_area_px Smaller objects are dust. A frame with nothing larger is empty.
#' @param rival_share A frame is flagged as holding several objects when the second is this share of the animal's area.
#' @param area_tolerance A frame is flagged when its area is this far, as a share, from its track's median, and also an
#'   outlier there.
#' @param cache,scheduler As for [bm_configure()]: a folder from which the work resumes, and the address of a Dask
#'   scheduler.
#' @return A data frame with a row for each frame.
#' @examples
#' folder <- tempfile()
#' bm_simulate(folder, 3)
#' head(bm_measure(folder, workers = 2))
#' @export
bm_measure <- function(source, workers = NULL, px_per_mm = NULL, overlays = NULL, specimen_from = "auto",
                       min_area_px = 100, rival_share = 0.15, area_tolerance = 0.25, cache = NULL, scheduler = NULL) {
  forward("measure")
}

#' Read the device's own measurements. No image is needed
#'
#' @param source An export folder, or one table: the device's, AquaMonitor's, or a frames table written by pybiomass.
#' @param px_per_mm The scale. Millimetre columns are added when it is given.
#' @param area_tolerance A frame is flagged when its area is this far, as a share, from its track's median, and also an
#'   outlier there.
#' @return A data frame with a row for each frame.
#' @examples
#' head(bm_read_frames(bm_example()$folder))
#' @export
bm_read_frames <- function(source, px_per_mm = NULL, area_tolerance = 0.25) {
  forward("read_frames")
}
