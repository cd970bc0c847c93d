# Written by tools/generate.py from the Python package. Change it there.

#' Write a simulated export with known truth
#'
#' The folder gets `images/` as the device writes it, `weights.csv`, `samples.csv` and `truth.csv`.
#'
#' @param folder A new or empty folder.
#' @param specimens The number of animals, shared among five body plans and four samples.
#' @param layout "2021" (two tables at the root) or "2024" (tables and masks in each run's folder).
#' @param sideways Whether animals cross the image from left to right.
#' @param background "steel" or "violet", the colours and noise of two real devices.
#' @param frame_gap_s The mean time between one camera's frames. Real devices take 0.02 to 0.2 s; longer gaps give
#'   shorter runs.
#' @param weighed The share of the animals that have a weight in `weights.csv`.
#' @param faults Whether three animals in ten suffer one of the faults that real exports have.
#' @param images Whether to draw the frames, or write only the tables.
#' @param seed The same seed gives the same export.
#' @param workers The number of threads; every core by default.
#' @return The truth: a data frame with each specimen's mass, area, speed and fault.
#' @examples
#' truth <- bm_simulate(tempfile(), 10, images = FALSE)
#' head(truth)
#' @export
bm_simulate <- function(folder, specimens = 60, layout = "2021", sideways = FALSE, background = "steel",
                        frame_gap_s = 0.1, weighed = 0.6, faults = TRUE, images = TRUE, seed = 0, workers = NULL) {
  result <- forward("simulate")
  invisible(result)
}
