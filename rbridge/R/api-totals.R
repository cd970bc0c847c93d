# Written by tools/generate.py from the Python package. Change it there.

#' A sample-by-taxon table of biomass, with zeros for absences, as vegan takes it
#'
#' @param model,specimens,use_weights,frames As for [bm_totals()].
#' @param rows,columns The columns whose values name the table's rows and columns.
#' @param samples As for [bm_totals()]. With it the values are densities, or whole-sample totals if it has no areas.
#' @return A data frame whose first column is `rows`. In R that column becomes the row names.
#' @examples
#' specimens <- bm_example()$specimens
#' bm_biomass_matrix(bm_fit(specimens), specimens)
#' @export
bm_biomass_matrix <- function(model, specimens, rows = "sample", columns = "taxon", samples = NULL, use_weights = TRUE,
                              frames = NULL) {
  result <- forward("biomass_matrix")
  with_row_names(result)
}

#' The draws behind [bm_totals()], for comparing sites: subtract or divide within each `draw`
#'
#' @param model,specimens,by,samples,use_weights,draws,seed,frames As for [bm_totals()].
#' @return A data frame with the `by` columns, `draw` and the biomass. One draw has one set of coefficients throughout.
#' @examples
#' specimens <- bm_example()$specimens
#' draws <- bm_total_draws(bm_fit(specimens), specimens, by = "sample")
#' with(draws, quantile(biomass_mg[sample == "S1"] / biomass_mg[sample == "S2"], c(0.025, 0.5, 0.975)))
#' @export
bm_total_draws <- function(model, specimens, by = NULL, samples = NULL, use_weights = TRUE, draws = 2000, seed = 0,
                           frames = NULL) {
  forward("total_draws")
}

#' Count the animals and sum their mass, with an interval
#'
#' Weighed animals count at their weight, and the rest at `pred_mean`. The interval comes from draws in which all
#' animals share the model's errors.
#'
#' @param model Any mass model.
#' @param specimens A row for each animal.
#' @param by The columns to sum by, from `specimens` or from `samples`. By default there is one total.
#' @param samples A sample sheet, as a file or data frame, with `sample`, the `fraction` of it that was imaged, and its
#'   `area_m2`. It adds densities, whose intervals include subsampling error, and keeps empty samples as zeros.
#' @param level The coverage of the intervals.
#' @param use_weights Whether weighed animals count at their weight. If not, every animal is estimated.
#' @param draws The number of draws behind the intervals.
#' @param seed The same seed gives the same intervals.
#' @param frames The frames table, which image models need.
#' @return A data frame with the `by` columns, counts, `biomass_mg` and its limits (named for the response's unit), and
#'   the shares of it that rest on unseen taxa and on extrapolation. Animals with no estimate are counted in
#'   `n_no_estimate`, and are missing from the biomass.
#' @examples
#' example <- bm_example()
#' model <- bm_fit(example$specimens)
#' example$specimens |> bm_totals(model, by = "taxon")
#' bm_totals(model, example$specimens, by = "site", samples = file.path(example$folder, "samples.csv"))
#' @export
bm_totals <- function(model, specimens, by = NULL, samples = NULL, level = 0.95, use_weights = TRUE, draws = 2000,
                      seed = 0, frames = NULL) {
  forward("totals")
}
