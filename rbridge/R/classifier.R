#' Use a classifier
#'
#' A classifier is plain data, so [saveRDS()] keeps it. [bm_save()] writes the file that Python opens too.
#'
#' @param object,x A classifier from [bm_fit_classifier()], [bm_from_onnx()] or [bm_load()].
#' @param newdata A frames table, with `path` and `specimen`.
#' @param ... Must be empty.
#' @return `predict()` returns a row for each specimen: `pred_taxon` is the best of the known taxa, `confidence` the
#'   chance that it is right if the animal is one of them, and `flag_unknown_taxon` marks those that look like none.
#'   `tidy()` returns each taxon's held-out precision, recall and F1, and `glance()` one row with the accuracy.
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' classifier <- bm_fit_classifier(frames, encoder = "resnet18", max_frames = 2)
#' head(predict(classifier, frames))
#' tidy(classifier)
#' @name bm_classifier
#' @export
predict.bm_classifier <- function(object, newdata, ...) {
  check_dots_empty(..., .generic = "predict")
  if (missing(newdata) || is.null(newdata)) {
    abort("A classifier does not keep its images, so `newdata` is needed: give it a frames table.")
  }
  call_method(object, "predict", frames = newdata)
}

#' @rdname bm_classifier
#' @export
tidy.bm_stored <- function(x, ...) {
  check_dots_empty(..., .generic = "tidy")
  call_method(x, "tidy")
}

#' @rdname bm_classifier
#' @export
glance.bm_stored <- function(x, ...) {
  check_dots_empty(..., .generic = "glance")
  with_broom_names(call_method(x, "glance"))
}
