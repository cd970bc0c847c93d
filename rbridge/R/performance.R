# performance's generics. Its icc() is none, and goes through insight.

# Its default method calls every model that it does not know sound.
#' @exportS3Method performance::check_singularity
check_singularity.bm_model <- function(x, tolerance = 1e-5, ...) {
  if (is_lme4_model(x)) {
    return(performance::check_singularity(described_fit(x, "check_singularity()"), tolerance, ...))
  }
  is_singular(x)
}

#' @exportS3Method performance::r2
r2.bm_model <- function(model, ...) {
  performance::r2(inferential_fit(model, "r2()"), ...)
}

#' @exportS3Method performance::model_performance
model_performance.bm_model <- function(model, ...) {
  performance::model_performance(inferential_fit(model, "model_performance()"), ...)
}

#' @exportS3Method performance::check_model
check_model.bm_model <- function(model, ...) {
  performance::check_model(inferential_fit(model, "check_model()"), ...)
}

#' @exportS3Method performance::check_collinearity
check_collinearity.bm_model <- function(x, ...) {
  performance::check_collinearity(inferential_fit(x, "check_collinearity()"), ...)
}

#' @exportS3Method performance::check_heteroscedasticity
check_heteroscedasticity.bm_model <- function(x, ...) {
  performance::check_heteroscedasticity(inferential_fit(x, "check_heteroscedasticity()"), ...)
}

#' @exportS3Method performance::check_normality
check_normality.bm_model <- function(x, ...) {
  performance::check_normality(inferential_fit(x, "check_normality()"), ...)
}

#' @exportS3Method performance::check_outliers
check_outliers.bm_model <- function(x, ...) {
  performance::check_outliers(inferential_fit(x, "check_outliers()"), ...)
}

#' @exportS3Method performance::check_autocorrelation
check_autocorrelation.bm_model <- function(x, ...) {
  performance::check_autocorrelation(inferential_fit(x, "check_autocorrelation()"), ...)
}

#' @exportS3Method performance::check_predictions
check_predictions.bm_model <- function(model, ...) {
  performance::check_predictions(inferential_fit(model, "check_predictions()"), ...)
}

#' @exportS3Method performance::check_residuals
check_residuals.bm_model <- function(x, ...) {
  performance::check_residuals(inferential_fit(x, "check_residuals()"), ...)
}
