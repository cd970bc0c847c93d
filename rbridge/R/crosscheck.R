#' Refit a model with lm or lme4
#'
#' [lm()] or `lme4::lmer()` is given the same formula, rows and case weights.
#'
#' @param model A linear or mixed model that is not robust, and has no batched or censored weights.
#' @return A data frame with `term`, `quantity`, `pybiomass`, `r` and their `difference`. Each coefficient has a row for
#'   its "estimate" and one for its "std_error", and the "fit" has rows for "sigma" and "log_lik". Separate lines have a
#'   first column for their group.
#' @section Notes:
#' Where the two differ, the higher `log_lik` is nearer the optimum. lme4 has no priors, so for the default model it is
#' given our variances and our weight for each row, and finds the rest. If that model uses speed, only the regression
#' with speed is checked, and R is given the speeds that were imputed for it.
#' @examples
#' bm_crosscheck(bm_fit(bm_example()$specimens, method = "ols"))
#' @export
bm_crosscheck <- function(model) {
  check_mass_model(model, "bm_crosscheck")
  inputs <- call_python("refit_inputs", list(model = model))
  refits <- lapply(inputs, function(arguments) do.call(python()$shared$refit_in_r, arguments))
  call_python("side_by_side", list(model = model, refits = refits))
}
