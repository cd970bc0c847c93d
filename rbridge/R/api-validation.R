# Written by tools/generate.py from the Python package. Change it there.

#' Predict each weighed row from a model fitted without it
#'
#' @param data,formula As for [bm_fit()].
#' @param folds The number of folds.
#' @param seed The same seed gives the same folds.
#' @param split A column whose rows stay together in one fold, such as the individual or the site. Rows of one
#'   `specimen`, and of one batch, always do.
#' @param stratify A column whose values are spread evenly over the folds; the model's taxon by default.
#' @param leave_out A column, such as "taxon", each of whose values is left out in turn, in place of random folds.
#' @param level The coverage of the intervals.
#' @param frames The frames table, which image models need. A linear model that is given one estimates each frame and
#'   takes the median, as the main paper does.
#' @param identify Whether each row is also identified from `frames`, by a classifier fitted without it, and estimated
#'   as the taxon that it was taken for. That adds `pred_taxon` and `confidence`.
#' @param ... Other arguments of [bm_fit()].
#' @return `data` with `fold`, `observed` and the columns of `predict`. Rows that were not weighed have no prediction.
#' @examples
#' head(bm_cross_validate(bm_example()$specimens, method = "mixed"))
#' @export
bm_cross_validate <- function(data, formula = NULL, folds = 5, seed = 0, split = NULL, stratify = NULL,
                              leave_out = NULL, level = 0.95, frames = NULL, identify = FALSE, ...) {
  forward("cross_validate")
}

#' The error against the number of weighed animals: how many must be weighed?
#'
#' Each repeat sets a fifth of the weighed animals aside, and fits to ever more of the rest, in the taxa's proportions.
#'
#' @param data,formula As for [bm_fit()].
#' @param sizes The numbers of weighed animals to try. By default, six from 10 up to four fifths of those at hand.
#' @param repeats The number of random splits.
#' @param seed The same seed gives the same splits.
#' @param split,frames As for [bm_cross_validate()].
#' @param ... Other arguments of [bm_fit()].
#' @return A data frame with a row for each `n_weighed`: the median over the repeats of the MdAPE, the MAE and the error
#'   of the total, with their 10th and 90th percentiles, the mean coverage, and the number of fits that succeeded.
#' @examples
#' bm_learning_curve(bm_example()$specimens, sizes = c(15, 35), repeats = 3)
#' @export
bm_learning_curve <- function(data, formula = NULL, sizes = NULL, repeats = 20, seed = 0, split = NULL, frames = NULL,
                              ...) {
  forward("learning_curve")
}
