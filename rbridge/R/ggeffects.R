# ggeffects asks for the predictions here, and for all else through insight.

#' @exportS3Method ggeffects::get_predictions
get_predictions.bm_model <- function(model, ...) {
  ggeffects::get_predictions(inferential_fit(model, "ggeffects"), ...)
}
