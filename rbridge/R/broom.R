broom_names <- c(
  std_error = "std.error", p_value = "p.value", conf_low = "conf.low", conf_high = "conf.high", num_df = "num.df",
  den_df = "den.df", n_obs = "nobs", r_squared = "r.squared", log_lik = "logLik", aic = "AIC", bic = "BIC",
  fitted = ".fitted", resid = ".resid", std_resid = ".std.resid", student_resid = ".student.resid", hat = ".hat",
  cooksd = ".cooksd"
)

as_broom <- function(table) {
  known <- names(table) %in% names(broom_names)
  names(table)[known] <- broom_names[names(table)[known]]
  table
}

#' A model as data frames, with broom's column names
#'
#' @param x A model.
#' @param effects `"fixed"` for the coefficients, with Satterthwaite's degrees of freedom; `"ran_coefs"` for each
#'   taxon's own coefficients; `"ran_vals"` for its departures from the fixed ones; `"ran_pars"` for the variance
#'   components; `"scatter"` for each taxon's residual SD; `"terms"` for an F test of each term.
#' @param conf.int,conf.level Whether to give confidence intervals, and their coverage.
#' @param newdata Other rows, which get the columns of [predict()][bm_model] in place of residuals.
#' @param ... For `augment()` with `newdata`, the arguments of `predict()`.
#' @return A data frame. That of `augment()` has a row for each row that the model was given, fitted or not; `.fitted`
#'   and `.resid` are on the formula's scale.
#' @examples
#' model <- bm_fit(bm_example()$specimens)
#' tidy(model)
#' tidy(model, "ran_coefs")
#' glance(model)
#' head(augment(model))
#' @name bm_tidiers
#' @export
tidy.bm_model <- function(x, effects = "fixed", conf.int = TRUE, conf.level = 0.95, ...) {
  chkDots(...)
  table <- as_broom(call_method(x, "tidy", effects = effects, level = conf.level))
  table[conf.int | !names(table) %in% c("conf.low", "conf.high")]
}

#' @rdname bm_tidiers
#' @export
glance.bm_model <- function(x, ...) {
  as_broom(call_method(x, "glance"))
}

#' @rdname bm_tidiers
#' @export
augment.bm_model <- function(x, newdata = NULL, ...) {
  if (is.null(newdata)) {
    return(as_broom(call_method(x, "augment")))
  }
  predicted <- stats::predict(x, newdata, ...)
  predicted$.fitted <- on_model_scale(x, predicted$pred_median)
  newdata <- as.data.frame(newdata)
  added <- setdiff(names(predicted), "specimen")
  cbind(newdata[setdiff(names(newdata), added)], predicted[added])
}

on_model_scale <- function(model, values) {
  response <- stats::formula(model)[[2]]
  eval(response, stats::setNames(list(values), all.vars(response)), baseenv())
}
