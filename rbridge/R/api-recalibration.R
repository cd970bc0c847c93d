# Written by tools/generate.py from the Python package. Change it there.

#' Carry a model to a new device, by a few animals weighed on it
#'
#' The log estimates are shifted, and the slopes and the taxa's effects are kept. If the model was fitted to several
#' devices, give it the device as a group, so that its slope is the one found within them. The slope is changed only if
#' eight or more animals clearly call for it.
#'
#' @param model A model of log mass.
#' @param specimens Animals from the new device. At least two must have been weighed alone.
#' @param frames Their frames table, which image models need.
#' @return A model for the new device.
#' @examples
#' specimens <- bm_example()$specimens
#' closer <- transform(specimens, area_px = 1.5 * area_px)
#' bm_recalibrate(bm_fit(specimens), head(closer, 12))
#' @export
bm_recalibrate <- function(model, specimens, frames = NULL) {
  forward("recalibrate")
}
