# Written by tools/generate.py from the Python package. Change it there.

#' Compare the predicted and the true masses of each group
#'
#' The Kolmogorov-Smirnov test is given because the main paper gives it. The two samples are paired, so it has almost no
#' power, and a large p-value is no evidence of agreement. `total_ratio` and its interval are what to go by.
#'
#' @param held_out,truth,draws,seed As for [bm_metrics()].
#' @param by The columns that make the groups; none for a single row.
#' @param predicted_by A column, such as "pred_taxon", that stands for the last of `by` on the predicted side. The KS
#'   test and the total then count misidentified animals where they were put (`n_predicted`), as the main paper's Figure
#'   9 does. The correlations pair each animal of the true group with its own estimate, whatever it was taken for.
#' @param level The coverage of the ratio's interval, from a paired bootstrap.
#' @return A data frame with the KS test, Pearson's r and Lin's concordance (both on logs), the ratio of the predicted
#'   to the true total, and a `message` that reads the ratio.
#' @examples
#' bm_compare_groups(bm_cross_validate(bm_example()$specimens))
#' @export
bm_compare_groups <- function(held_out, by = "taxon", predicted_by = NULL, truth = NULL, level = 0.95, draws = 1000,
                              seed = 0) {
  forward("compare_groups")
}

#' Compare the standard models on the same folds, as the main paper's Tables 3 to 5 do
#'
#' @param specimens A specimens table with weights.
#' @param frames The frames table. With it, the paper's own estimator (the median over frames) is scored too.
#' @param by The column of taxa.
#' @param folds,seed,split As for [bm_cross_validate()].
#' @param draws As for [bm_metrics()].
#' @return The table of [bm_metrics()] for each `scheme` (random folds, or each taxon left out), `model` and taxon. Rows
#'   for all taxa together have "(all)" as their taxon.
#' @examples
#' head(bm_evaluate(bm_example()$specimens, draws = 100))
#' @export
bm_evaluate <- function(specimens, frames = NULL, by = "taxon", folds = 5, seed = 0, split = NULL, draws = 1000) {
  forward("evaluate")
}

#' Score predictions against the weights
#'
#' @param held_out A table from [bm_cross_validate()], or any with `pred_median` and the true values.
#' @param by The columns to score by. By default there is one row.
#' @param truth The column of true values: `observed`, or else `mass_mg`, by default.
#' @param draws The number of bootstrap resamples behind each `_se` column. Rows that were split together are drawn
#'   together.
#' @param seed The same seed gives the same errors.
#' @return A data frame with `n`, `n_no_estimate`, `mae`, `rmse`, `mape`, `mdape` and `r_squared_log` (all from
#'   `pred_median`), `total_bias` (from `pred_mean`) and `coverage`. Relative errors are fractions: 0.2 is 20%.
#' @examples
#' bm_example()$specimens |>
#'   bm_cross_validate() |>
#'   bm_metrics(by = "taxon")
#' @export
bm_metrics <- function(held_out, by = NULL, truth = NULL, draws = 1000, seed = 0) {
  forward("metrics")
}
