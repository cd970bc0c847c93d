# Written by tools/generate.py from the Python package. Change it there.

#' Make a model from a table of published equations
#'
#' @param equations A file or data frame with `taxon`, `a`, `b`, `log_base` and `predictor` (a column of your
#'   specimens). With `log_base` "e", "10" or "2", log(mass) = a + b·log(size); with "none", mass = a·size^b. It may
#'   also have `size_min`, `size_max`, `residual_sd` (in that log, or the natural one for "none"), `n`, `unit` (of mass;
#'   mg by default) and `ethanol_loss`.
#' @param ethanol_loss The share of mass that the equations' animals had lost in ethanol. Estimates are divided by one
#'   minus it.
#' @param mass_type "dry", "ash-free" or "wet". Rows whose `mass_type` differs are flagged.
#' @param ethanol_pct The strength of the ethanol. Rows whose `ethanol_pct` differs are flagged.
#' @param decimal,worksheet As for [bm_read_table()].
#' @return A model with `predict`, which [bm_totals()] takes. An equation with no `residual_sd` gives no interval.
#' @examples
#' # These coefficients are made up.
#' equations <- data.frame(taxon = "Asellus", a = -4.7, b = 2.4, log_base = "e",
#'                         predictor = "length_mm", residual_sd = 0.3)
#' predict(bm_from_equations(equations), data.frame(taxon = "Asellus", length_mm = c(4, 8)))
#' @export
bm_from_equations <- function(equations, ethanol_loss = 0, mass_type = NULL, ethanol_pct = NULL, decimal = NULL,
                              worksheet = NULL) {
  forward("from_equations")
}
