# marginaleffects lets a class prepare its model before any work. Ours hands over the lm or lmer fit, which
# marginaleffects then treats as it treats any other.

#' @exportS3Method marginaleffects::sanitize_model_specific
sanitize_model_specific.bm_model <- function(model, ...) {
  # The generic and its own methods are visible only from inside marginaleffects.
  prepare <- eval(quote(function(fit, ...) sanitize_model_specific(fit, ...)), asNamespace("marginaleffects"))
  prepare(inferential_fit(model, "marginaleffects"), ...)
}
