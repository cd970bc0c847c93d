# Written by tools/generate.py from the Python package. Change it there.

#' Compare six ways of identifying the specimens of a target domain, such as photographs, from a source domain
#'
#' "source only" sees no target image. "adapted" sees them without labels: by MMD for "cnn", and by [bm_adapt()] for
#' "frozen". "fine-tuned" goes on from there with a subset of the target's labels. "supplemented" adds that subset to
#' the source. "target subset" and "target only" see no source. The test specimens of both domains are set aside first,
#' and no model sees them, with or without labels.
#'
#' @param source,target Frames tables with `path`, `specimen` and the label.
#' @param label,split As for [bm_fit_classifier()].
#' @param subset The share of the target's training specimens whose labels the subset has.
#' @param test_share The share of each domain's specimens that is set aside.
#' @param repeats The number of random splits.
#' @param seed The same seed gives the same splits.
#' @param ... Other arguments of [bm_fit_classifier()], such as `method` and `encoder`.
#' @return A data frame with a row for each `regime`: its mean accuracy in each domain, the range of the repeats in the
#'   target, and `error_removed`, the share of the first regime's errors in the target that it does not make.
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' cameras <- split(frames, frames$camera)
#' bm_compare_regimes(cameras[[1]], cameras[[2]], subset = 0.5, repeats = 1, encoder = "resnet18", max_frames = 1)
#' @export
bm_compare_regimes <- function(source, target, label = "taxon", subset = 0.25, test_share = 0.2, repeats = 3, seed = 0,
                               split = NULL, ...) {
  forward("compare_regimes")
}
