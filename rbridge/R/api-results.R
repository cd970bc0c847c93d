# Written by tools/generate.py from the Python package. Change it there.

#' The confusion matrix, shaded by the share of each true taxon
#'
#' @param confusion A table from [bm_confusion_matrix()].
#' @return A figure; see [bm_plotnine()].
#' @examples
#' named <- data.frame(taxon = c("a", "a", "b", "b"), pred_taxon = c("a", "b", "b", "b"))
#' bm_plot_confusion(bm_confusion_matrix(named))
#' @export
bm_plot_confusion <- function(confusion) {
  forward("plot_confusion")
}

#' TRUE and predicted masses side by side, for each group
#'
#' @param held_out A table from [bm_cross_validate()].
#' @param by The column of groups.
#' @param predicted_by The column of predicted groups, such as "pred_taxon". Misidentified animals then count where they
#'   were put.
#' @return A figure; see [bm_plotnine()].
#' @examples
#' bm_plot_groups(bm_cross_validate(bm_example()$specimens))
#' @export
bm_plot_groups <- function(held_out, by = "taxon", predicted_by = NULL) {
  forward("plot_groups")
}

#' Error or accuracy against the number of animals, with the range of the middle 80% of repeats
#'
#' @param curve A table from [bm_learning_curve()] or [bm_classifier_curve()].
#' @param metric "mdape", "mae", "total_error" or "accuracy"; by default the table's first.
#' @param unit The unit of "mae".
#' @return A figure; see [bm_plotnine()].
#' @examples
#' bm_plot_learning_curve(bm_learning_curve(bm_example()$specimens, sizes = c(15, 35), repeats = 3))
#' @export
bm_plot_learning_curve <- function(curve, metric = NULL, unit = "mg") {
  forward("plot_learning_curve")
}

#' The distribution of mass in each group
#'
#' @param specimens A table with a row for each animal.
#' @param by The column of groups.
#' @param mass The column to draw, such as "pred_median" for estimates.
#' @return A figure; see [bm_plotnine()].
#' @examples
#' bm_plot_masses(bm_example()$specimens)
#' @export
bm_plot_masses <- function(specimens, by = "taxon", mass = "mass_mg") {
  forward("plot_masses")
}

#' Models compared, with 95% intervals from their bootstrap errors
#'
#' @param evaluation A table from [bm_evaluate()], or tables from [bm_metrics()] stacked with a `model` column.
#' @param metric The score to draw.
#' @param unit The unit of "mae" and "rmse".
#' @return A figure; see [bm_plotnine()].
#' @examples
#' bm_plot_models(bm_evaluate(bm_example()$specimens, draws = 100))
#' @export
bm_plot_models <- function(evaluation, metric = "mdape", unit = "mg") {
  forward("plot_models")
}

#' Predicted against true mass, with the 1:1 line
#'
#' @param held_out A table from [bm_cross_validate()].
#' @param by The column that gives the colours.
#' @param residuals Whether to draw the ratio of predicted to true mass instead.
#' @return A figure; see [bm_plotnine()].
#' @examples
#' bm_plot_predictions(bm_cross_validate(bm_example()$specimens))
#' @export
bm_plot_predictions <- function(held_out, by = "taxon", residuals = FALSE) {
  forward("plot_predictions")
}

#' Mass against area, and against sinking speed where it is known
#'
#' @param specimens A specimens table with weights.
#' @param by The column that gives the colours.
#' @param mass The column of weights.
#' @return A figure; see [bm_plotnine()].
#' @examples
#' bm_plot_predictors(bm_example()$specimens)
#' @export
bm_plot_predictors <- function(specimens, by = "taxon", mass = "mass_mg") {
  forward("plot_predictors")
}

#' The largest totals, with their intervals; densities where the table has them
#'
#' @param totals A table from `totals`.
#' @return A figure; see [bm_plotnine()].
#' @examples
#' specimens <- bm_example()$specimens
#' bm_plot_totals(bm_totals(bm_fit(specimens), specimens, by = "taxon"))
#' @export
bm_plot_totals <- function(totals) {
  forward("plot_totals")
}

#' One animal's position and area through each of its drops. Flagged frames are crosses
#'
#' @param frames A frames table.
#' @param specimen The animal's name.
#' @return A figure; see [bm_plotnine()].
#' @examples
#' bm_plot_track(bm_example()$frames, "sim0001")
#' @export
bm_plot_track <- function(frames, specimen) {
  forward("plot_track")
}
