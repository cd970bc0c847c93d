# What DHARMa::simulateResiduals() asks of a model. It is given only the rows that have a residual.

has_residual <- function(model) {
  !is.na(stats::residuals(model))
}

#' @exportS3Method DHARMa::getObservedResponse
getObservedResponse.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "getObservedResponse")
  rows <- augment(object)
  observed <- rows$.fitted + rows$.resid
  observed[!is.na(observed)]
}

# From version 0.5, DHARMa passes `simulateREs`. Earlier ones pass `conditional` or `re.form` on from the user.
#' @exportS3Method DHARMa::getSimulations
getSimulations.bm_model <- function(object, nsim = 1, type = "normal",
                                    simulateREs = "user-specified", ...) { # nolint: object_name_linter.
  check_dots_empty(..., .generic = "DHARMa::simulateResiduals", .allowed = c("conditional", "re.form"))
  for_refits <- one_of(type, "type", c("normal", "refit")) == "refit"
  if (for_refits) {
    call_python("check_refittable", list(model = object))
  }
  simulated <- do.call(stats::simulate, c(list(object, nsim), effects_to_keep(simulateREs[[1]], ...)))
  kept <- has_residual(object)
  left_out <- stats::nobs(object) - sum(kept)
  if (left_out > 0) {
    warn(sprintf(
      "%d batched or censored rows have no residual, and are left out. Without the censored, the rest lie too high.",
      left_out
    ))
  }
  simulated <- simulated[kept, , drop = FALSE]
  if (for_refits) simulated else as.matrix(simulated)
}

# The arguments for simulate(): those in `...`, unless DHARMa has chosen.
effects_to_keep <- function(dharma_choice, ...) {
  given <- list(...)
  if (dharma_choice == "user-specified") {
    return(given)
  }
  implied <- list(conditional = dharma_choice == "conditional")
  if (length(given) > 0 && !identical(given, implied)) {
    abort(sprintf("`%s` does not apply with simulateREs = \"%s\".", names(given)[[1]], dharma_choice))
  }
  implied
}

# DHARMa reads a refit's residuals by position, so the refit holds only the rows that were fitted.
#' @exportS3Method DHARMa::getRefit
getRefit.bm_model <- function(object, newresp, ...) {
  check_dots_empty(..., .generic = "getRefit", .allowed = c("conditional", "re.form", "simulateREs"))
  call_python("refit", list(model = object, responses = data.frame(response = as.vector(newresp))))
}

# DHARMa plots against the fixed part alone: against the random effects too, a sound model would show a trend.
#' @exportS3Method DHARMa::getFitted
getFitted.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "getFitted")
  call_method(object, "fixed_part")$fitted[has_residual(object)]
}

#' @exportS3Method DHARMa::getResiduals
getResiduals.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "getResiduals")
  residuals <- stats::residuals(object)
  residuals[!is.na(residuals)]
}

#' @exportS3Method DHARMa::getFixedEffects
getFixedEffects.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "getFixedEffects")
  fixef(object)
}

#' @importFrom stats family
#' @export
family.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "family")
  stats::gaussian()
}
