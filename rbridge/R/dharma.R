# What DHARMa::simulateResiduals() asks of a model. It takes only the rows that have a residual.

with_residual <- function(object) {
  rows <- call_method(object, "augment")
  rows[!is.na(rows$resid), ]
}

#' @exportS3Method DHARMa::getObservedResponse
getObservedResponse.bm_model <- function(object, ...) {
  rows <- with_residual(object)
  rows$fitted + rows$resid
}

#' @exportS3Method DHARMa::getSimulations
getSimulations.bm_model <- function(object, nsim = 1, type = "normal", conditional = FALSE, ...) {
  as.matrix(stats::simulate(object, nsim, conditional = conditional))[!is.na(stats::residuals(object)), , drop = FALSE]
}

# DHARMa plots against the fixed part alone: against the random effects too, a sound model would show a trend.
#' @exportS3Method DHARMa::getFitted
getFitted.bm_model <- function(object, ...) {
  call_method(object, "fixed_part")$fitted[!is.na(stats::residuals(object))]
}

#' @exportS3Method DHARMa::getResiduals
getResiduals.bm_model <- function(object, ...) {
  with_residual(object)$resid
}

#' @exportS3Method DHARMa::getFixedEffects
getFixedEffects.bm_model <- function(object, ...) {
  fixef(object)
}

#' @exportS3Method stats::family
family.bm_model <- function(object, ...) {
  stats::gaussian()
}
