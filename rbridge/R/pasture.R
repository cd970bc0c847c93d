#' Use a pasture model
#'
#' `tidy()` gives each component's held-out accuracy, and `glance()` the auxiliary features that are used. [saveRDS()]
#' and [bm_save()] keep the model, and [bm_report()] takes it.
#'
#' @param object A model from [bm_fit_pasture()].
#' @param newdata A table from [bm_read_pasture()], with `path`; or, if the model was fitted to supplied features, with
#'   those and `image`.
#' @param level The coverage of the intervals.
#' @param ... Must be empty.
#' @return A row for each image and component, the sums included.
#' @examples
#' quadrats <- bm_example_pasture()
#' head(predict(bm_fit_pasture(quadrats), quadrats))
#' @export
predict.bm_pasture <- function(object, newdata, level = 0.95, ...) {
  check_dots_empty(..., .generic = "predict")
  if (missing(newdata) || is.null(newdata)) {
    abort("A pasture model does not keep its quadrats, so `newdata` is needed.")
  }
  call_method(object, "predict", quadrats = newdata, level = level)
}
