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

# From version 0.5, DHARMa passes `simulateREs`. Earlier ones pass `conditional` on from the user.
#' @exportS3Method DHARMa::getSimulations
getSimulations.bm_model <- function(object, nsim = 1, type = "normal", conditional = NULL,
                                    simulateREs = "user-specified", ...) { # nolint: object_name_linter.
  check_dots_empty(..., .generic = "DHARMa::simulateResiduals")
  if (type != "normal") {
    abort("`refit` does not apply to DHARMa::simulateResiduals() in pybiomass.")
  }
  simulated <- stats::simulate(object, nsim, conditional = keeps_random_effects(conditional, simulateREs[[1]]))
  kept <- has_residual(object)
  left_out <- stats::nobs(object) - sum(kept)
  if (left_out > 0) {
    warn(sprintf(
      "%d batched or censored rows have no residual, and are left out. Without the censored, the rest lie too high.",
      left_out
    ))
  }
  as.matrix(simulated)[kept, , drop = FALSE]
}

keeps_random_effects <- function(conditional, dharma_choice) {
  if (dharma_choice == "user-specified") {
    return(if (is.null(conditional)) FALSE else conditional)
  }
  chosen <- dharma_choice == "conditional"
  if (!is.null(conditional) && !identical(conditional, chosen)) {
    abort(sprintf("`conditional` does not apply with simulateREs = \"%s\".", dharma_choice))
  }
  chosen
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
