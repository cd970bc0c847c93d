# Written by tools/generate.py from the Python package. Change it there.

#' Accuracy, and each taxon's precision, recall and F1
#'
#' @param held_out,truth As for [bm_confusion_matrix()].
#' @return A data frame whose first row, "(all)", has the accuracy, its standard error, and the plain means of the
#'   taxa's scores. A taxon that was never predicted has no precision, and counts as 0 in that mean.
#' @examples
#' bm_classification_metrics(data.frame(taxon = c("a", "a", "b"), pred_taxon = c("a", "b", "b")))
#' @export
bm_classification_metrics <- function(held_out, truth = "taxon") {
  forward("classification_metrics")
}

#' Count each true taxon by what it was identified as
#'
#' @param held_out A table from [bm_cross_validate_classifier()], or any with `pred_taxon` and the true taxon.
#' @param truth The column of true taxa.
#' @return A data frame with a row for each `taxon` and `pred_taxon`: their count `n`, and its `share` of the true
#'   taxon.
#' @examples
#' bm_confusion_matrix(data.frame(taxon = c("a", "a", "b"), pred_taxon = c("a", "b", "b")))
#' @export
bm_confusion_matrix <- function(held_out, truth = "taxon") {
  forward("confusion_matrix")
}
