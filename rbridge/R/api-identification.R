# Written by tools/generate.py from the Python package. Change it there.

#' Accuracy against the number of specimens of each taxon: how many must be identified by hand?
#'
#' A fifth of the specimens is set aside once. Each repeat fits to ever more of the rest.
#'
#' @param frames,label As for [bm_fit_classifier()].
#' @param sizes The numbers of specimens per taxon to try; a rarer taxon gives all that it has. By default, five sizes
#'   from 2 up to the median taxon's count.
#' @param repeats The number of random training sets of each size.
#' @param seed,split As for [bm_cross_validate()].
#' @param ... Other arguments of [bm_fit_classifier()].
#' @return A data frame with a row for each `n_per_taxon`: the mean `n_train`, `n_test`, and the median `accuracy` with
#'   its 10th and 90th percentiles.
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' bm_classifier_curve(frames, sizes = 2:3, repeats = 2, encoder = "resnet18", max_frames = 2)
#' @export
bm_classifier_curve <- function(frames, label = "taxon", sizes = NULL, repeats = 5, seed = 0, split = NULL, ...) {
  forward("classifier_curve")
}

#' Identify each labelled specimen by a classifier fitted without it
#'
#' @param frames,label As for [bm_fit_classifier()].
#' @param folds,seed,split As for [bm_cross_validate()]. The folds are stratified by the label.
#' @param ... Other arguments of [bm_fit_classifier()].
#' @return A data frame with a row for each labelled specimen: its true `taxon`, its `fold`, and what `predict` gives.
#' @examples
#' bm_example(30, images = TRUE)$frames |>
#'   bm_cross_validate_classifier(encoder = "resnet18", max_frames = 2) |>
#'   bm_classification_metrics()
#' @export
bm_cross_validate_classifier <- function(frames, label = "taxon", folds = 5, seed = 0, split = NULL, ...) {
  forward("cross_validate_classifier")
}

#' Give the unlabelled specimens a taxon, so that they are estimated and summed as that taxon
#'
#' @param classifier From [bm_fit_classifier()], [bm_from_onnx()] or [bm_load()].
#' @param specimens A specimens table. The taxa that it has are kept.
#' @param frames Its frames table.
#' @return `specimens` with `taxon` filled in where `flag_identified`, and with `pred_taxon`, `confidence` and
#'   `flag_unknown_taxon` for the unlabelled. One that looks like no known taxon stays without a `taxon`.
#' @examples
#' example <- bm_example(30, images = TRUE)
#' unlabelled <- example$specimens[1:3, names(example$specimens) != "taxon"]
#' labelled <- example$frames[!example$frames$specimen %in% unlabelled$specimen, ]
#' classifier <- bm_fit_classifier(labelled, encoder = "resnet18", max_frames = 2)
#' bm_identify(classifier, unlabelled, example$frames)[c("specimen", "taxon", "confidence")]
#' @export
bm_identify <- function(classifier, specimens, frames) {
  forward("identify")
}
