# Written by tools/generate.py from the Python package. Change it there.

#' Map a classifier's features of two domains into a plane, by t-SNE
#'
#' @param classifier From [bm_fit_classifier()]. [bm_adapt()] changes only a classifier's head, so it does not change
#'   this map.
#' @param source,target Frames tables.
#' @param most How many frames of each domain are drawn at random.
#' @param seed The same seed gives the same map.
#' @return A data frame with a row for each frame: `domain`, `specimen`, `taxon`, `path`, `x` and `y`.
#'   [bm_plot_domains()] draws it, and [bm_silhouettes()] scores it.
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' cameras <- split(frames, frames$camera)
#' classifier <- bm_fit_classifier(cameras[[1]], encoder = "resnet18", max_frames = 1)
#' head(bm_embed_domains(classifier, cameras[[1]], cameras[[2]], most = 20))
#' @export
bm_embed_domains <- function(classifier, source, target, most = 1000, seed = 0) {
  forward("embed_domains")
}

#' Find where a classifier looks, by Grad-CAM, and how much of that is on the animal
#'
#' @param classifier From [bm_fit_classifier()]. One that was trained end to end needs the `train` extra, and a
#'   convolutional encoder.
#' @param frames A frames table.
#' @param folder Where to draw the overlays; by default none are drawn.
#' @param most How many frames are drawn at random.
#' @param seed The same seed draws the same frames.
#' @return A data frame with a row for each frame. `attention_on_animal` is the share of the attention for `pred_taxon`
#'   that falls on the animal's mask. `animal_share` is the mask's share of the image, which blind attention would
#'   score. Both need a plain background.
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' bm_grad_cam(bm_fit_classifier(frames, encoder = "resnet18", max_frames = 2), frames, tempfile(), most = 3)
#' @export
bm_grad_cam <- function(classifier, frames, folder = NULL, most = 100, seed = 0) {
  forward("grad_cam")
}

#' How well the taxa, and the domains, stand apart in a map
#'
#' @param embedding A table from [bm_embed_domains()].
#' @return A data frame of silhouette scores, from -1 to 1. High is good for the taxa, within each domain and in both.
#'   For the domains themselves, near 0 is good: the features do not tell them apart.
#' @examples
#' bm_silhouettes(data.frame(domain = rep(c("a", "b"), each = 4), taxon = c("p", "q"), x = c(0, 5), y = 1:8 / 8))
#' @export
bm_silhouettes <- function(embedding) {
  forward("silhouettes")
}
