#' Use a pasture model
#'
#' `tidy()` gives each component's held-out accuracy, and `glance()` the auxiliary features that are used. [saveRDS()]
#' and [bm_save()] keep the model, and [bm_report()] takes it.
#'
#' @param object A model from [bm_fit_pasture()].
#' @param newdata A table from [bm_read_pasture()].
#' @param level The coverage of the intervals.
#' @param ... Not used.
#' @return A row for each image and component, the sums included.
#' @examples
#' quadrats <- bm_example_pasture()
#' head(predict(bm_fit_pasture(quadrats), quadrats))
#' @export
predict.bm_pasture <- function(object, newdata, level = 0.95, ...) {
  chkDots(...)
  call_method(object, "predict", quadrats = newdata, level = level)
}

#' Simulated quadrats to try things on
#'
#' @param quadrats The number of quadrats. They have made-up features in place of photographs.
#' @return A data frame.
#' @examples
#' head(bm_example_pasture())
#' @export
bm_example_pasture <- function(quadrats = 60) {
  number <- seq_len(quadrats)
  data.frame(
    image = paste0("simulated", number), site = letters[number %% 6 + 1],
    feature_1 = sin(number), feature_2 = cos(3 * number),
    green_g = (5 + 2 * sin(number) + 0.3 * sin(11 * number))^2,
    dead_g = (3 + cos(3 * number) + 0.3 * cos(17 * number))^2
  )
}
