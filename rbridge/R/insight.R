# What ggeffects, performance and marginaleffects ask of a model through insight. Its default methods would guess: they
# overlook the log of the response, and take predict()'s table for a vector.

insight_fit <- function(model) {
  inferential_fit(model, "ggeffects, performance or marginaleffects")
}

#' @exportS3Method insight::find_formula
find_formula.bm_model <- function(x, ...) {
  insight::find_formula(insight_fit(x), ...)
}

#' @exportS3Method insight::find_parameters
find_parameters.bm_model <- function(x, ...) {
  insight::find_parameters(insight_fit(x), ...)
}

#' @exportS3Method insight::find_statistic
find_statistic.bm_model <- function(x, ...) {
  insight::find_statistic(insight_fit(x), ...)
}

#' @exportS3Method insight::find_transformation
find_transformation.bm_model <- function(x, ...) {
  insight::find_transformation(insight_fit(x), ...)
}

#' @exportS3Method insight::find_weights
find_weights.bm_model <- function(x, ...) {
  insight::find_weights(insight_fit(x), ...)
}

#' @exportS3Method insight::get_call
get_call.bm_model <- function(x) {
  insight::get_call(insight_fit(x))
}

#' @exportS3Method insight::get_data
get_data.bm_model <- function(x, ...) {
  insight::get_data(insight_fit(x), ...)
}

#' @exportS3Method insight::get_deviance
get_deviance.bm_model <- function(x, ...) {
  insight::get_deviance(insight_fit(x), ...)
}

#' @exportS3Method insight::get_df
get_df.bm_model <- function(x, ...) {
  insight::get_df(insight_fit(x), ...)
}

#' @exportS3Method insight::get_loglikelihood
get_loglikelihood.bm_model <- function(x, ...) {
  insight::get_loglikelihood(insight_fit(x), ...)
}

#' @exportS3Method insight::get_modelmatrix
get_modelmatrix.bm_model <- function(x, ...) {
  insight::get_modelmatrix(insight_fit(x), ...)
}

#' @exportS3Method insight::get_parameters
get_parameters.bm_model <- function(x, ...) {
  insight::get_parameters(insight_fit(x), ...)
}

#' @exportS3Method insight::get_predicted
get_predicted.bm_model <- function(x, ...) {
  insight::get_predicted(insight_fit(x), ...)
}

#' @exportS3Method insight::get_residuals
get_residuals.bm_model <- function(x, ...) {
  insight::get_residuals(insight_fit(x), ...)
}

#' @exportS3Method insight::get_response
get_response.bm_model <- function(x, ...) {
  insight::get_response(insight_fit(x), ...)
}

#' @exportS3Method insight::get_statistic
get_statistic.bm_model <- function(x, ...) {
  insight::get_statistic(insight_fit(x), ...)
}

#' @exportS3Method insight::get_varcov
get_varcov.bm_model <- function(x, ...) {
  insight::get_varcov(insight_fit(x), ...)
}

#' @exportS3Method insight::get_variance
get_variance.bm_model <- function(x, ...) {
  insight::get_variance(insight_fit(x), ...)
}

#' @exportS3Method insight::get_weights
get_weights.bm_model <- function(x, ...) {
  insight::get_weights(insight_fit(x), ...)
}

#' @exportS3Method insight::is_converged
is_converged.bm_model <- function(x, tolerance = 0.001, ...) {
  insight::is_converged(insight_fit(x), tolerance, ...)
}

#' @exportS3Method insight::link_function
link_function.bm_model <- function(x, ...) {
  insight::link_function(insight_fit(x), ...)
}

#' @exportS3Method insight::link_inverse
link_inverse.bm_model <- function(x, ...) {
  insight::link_inverse(insight_fit(x), ...)
}

#' @exportS3Method insight::model_info
model_info.bm_model <- function(x, ...) {
  insight::model_info(insight_fit(x), ...)
}
