# Written by tools/generate.py from the Python package. Change it there.

#' Learn to identify specimens from their frames
#'
#' @param frames A table with `path`, `specimen` and the label. Specimens with no label, or one such as "unknown", are
#'   left out.
#' @param label The column to learn.
#' @param method "frozen" fits a head on a pretrained encoder, in minutes on a laptop. "cnn" trains a network end to
#'   end, and needs the `train` extra.
#' @param encoder For "frozen": "dinov2_small" (the default), "resnet18" or "efficientnet_b0". For "cnn": any of timm's
#'   networks, "efficientnet_b0" by default.
#' @param combine How a specimen's frames decide: "sum" of their scores, or majority "vote".
#' @param max_frames,split,seed,device,weights As for [bm_fit()].
#' @param ... For "cnn": `augmentation`, `head_layers`, `side`, `epochs`, `batch_size`, `learning_rate`,
#'   `validation_share`, `pretrained`, `start_from`, `freeze`, `checkpoint`, `target` and `mmd_weight`, as for
#'   [bm_fit()].
#' @return A classifier, with `predict`, `tidy`, `glance` and `save`.
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' classifier <- bm_fit_classifier(frames, encoder = "resnet18", max_frames = 2)
#' head(predict(classifier, frames))
#' @export
bm_fit_classifier <- function(frames, label = "taxon", method = "frozen", encoder = NULL, combine = "sum",
                              max_frames = 8, split = NULL, seed = 0, device = "auto", weights = NULL, ...) {
  forward("fit_classifier")
}
