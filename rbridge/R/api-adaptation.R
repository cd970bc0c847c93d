# Written by tools/generate.py from the Python package. Change it there.

#' Align a frozen classifier or a "deep" model with the images of another device. No labels are needed
#'
#' It assumes that the new specimens are of about the same taxa as the old. Check the result on some that you know. For
#' a network that was trained end to end, give `target` or `start_from` to [bm_fit()] or [bm_fit_classifier()].
#'
#' @param model A frozen classifier, or a model fitted with method="deep".
#' @param frames A frames table of at least 20 specimens from the new device. A classifier also learns from any that
#'   have labels.
#' @return A model for the new device. The one that was given is unchanged.
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' classifier <- bm_fit_classifier(frames, encoder = "resnet18", max_frames = 2)
#' # In real use these frames are another device's.
#' glance(bm_adapt(classifier, frames[c("specimen", "path")]))
#' @export
bm_adapt <- function(model, frames) {
  forward("adapt")
}
