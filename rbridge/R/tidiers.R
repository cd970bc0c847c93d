broom_names <- c(
  # The columns of tidy
  std_error = "std.error",
  p_value = "p.value",
  conf_low = "conf.low",
  conf_high = "conf.high",
  num_df = "num.df",
  den_df = "den.df",
  sum_sq = "sumsq",
  mean_sq = "meansq",
  # The columns of glance
  n_obs = "nobs",
  r_squared = "r.squared",
  log_lik = "logLik",
  aic = "AIC",
  bic = "BIC",
  # The columns of augment
  fitted = ".fitted",
  resid = ".resid",
  std_resid = ".std.resid",
  student_resid = ".student.resid",
  hat = ".hat",
  cooksd = ".cooksd"
)

with_broom_names <- function(table) {
  known <- names(table) %in% names(broom_names)
  names(table)[known] <- broom_names[names(table)[known]]
  table
}

#' A model as data frames, with broom's column names
#'
#' @param x A mass model.
#' @param effects `"fixed"` for the coefficients, with Satterthwaite's degrees of freedom; `"equations"` for each
#'   taxon's whole line written out; `"ran_vals"` for each group's departures from the coefficients, with lme4's
#'   conditional SDs; `"ran_vcov"` for their conditional covariances; `"ran_coefs"` for the coefficients and departures
#'   added, as by [coef()], without the effects of any other grouping, such as a higher rank or the default model's
#'   bend; `"ran_pars"` for the variance components; `"scatter"` for each taxon's residual SD; `"terms"` for the type
#'   III tests of [anova()][anova.bm_model]. A trained network also has `"history"`.
#' @param conf.int,conf.level Whether to give confidence intervals, and their coverage.
#' @param newdata Other rows, which get the columns of [predict()][bm_model] in place of residuals.
#' @param ... For `augment()` with `newdata`, the arguments of `predict()`. Otherwise it must be empty.
#' @return A data frame.
#'
#' `tidy()` has a row for each estimate. For a model that was fitted elsewhere, it is the table that defines it.
#'
#' `glance()` has one row. `method`, `formula` and `reason` say what was fitted; `taxon`, `by`, `weights` and `split`
#' name the columns that were taken for those; and `nobs`, `sigma`, `r.squared`, `logLik`, `AIC` and `singular` describe
#' the fit. A figure that a kind of model lacks is `NA`.
#'
#' `augment()` has a row for each row that the model was given, fitted or not. `.fitted` and `.resid` are on the scale
#' of a linear model's formula, and are natural logs for any other model.
#' @examples
#' model <- bm_fit(bm_example()$specimens)
#' tidy(model)
#' tidy(model, "ran_coefs")
#' glance(model)
#' head(augment(model))
#' @name bm_tidiers
#' @export
tidy.bm_model <- function(x, effects = "fixed", conf.int = TRUE, conf.level = 0.95, ...) {
  check_dots_empty(..., .generic = "tidy")
  check_flag(conf.int, "conf.int")
  table <- call_method(x, "tidy", effects = effects)
  has_intervals <- "conf_low" %in% names(table)
  if (!missing(conf.int) && conf.int && !has_intervals) {
    abort("`conf.int` does not apply to this table, which has no confidence intervals.")
  }
  if (!missing(conf.level)) {
    if (!has_intervals) {
      abort("`conf.level` does not apply to this table, which has no confidence intervals.")
    }
    if (!conf.int && !identical(conf.level, 0.95)) { # packages that make tables pass the default along
      abort("`conf.level` does not apply with conf.int = FALSE.")
    }
    table <- call_method(x, "tidy", effects = effects, level = conf.level)
  }
  if (!conf.int) {
    table <- table[setdiff(names(table), c("conf_low", "conf_high"))]
  }
  with_broom_names(table)
}

#' @rdname bm_tidiers
#' @export
glance.bm_model <- function(x, ...) {
  check_dots_empty(..., .generic = "glance")
  with_broom_names(call_method(x, "glance"))
}

#' @rdname bm_tidiers
#' @export
augment.bm_model <- function(x, newdata = NULL, ...) {
  if (is.null(newdata)) {
    check_dots_empty(..., .generic = "augment")
    return(with_broom_names(call_method(x, "augment")))
  }
  check_dots_empty(..., .generic = "augment", .allowed = names(formals(predict.bm_model)))
  estimates <- stats::predict(x, newdata, ...)
  estimates$.fitted <- call_python("on_model_scale", list(model = x, estimates = estimates["pred_median"]))$fitted
  added <- setdiff(names(estimates), "specimen")
  kept <- setdiff(names(newdata), added)
  cbind(as.data.frame(newdata)[kept], estimates[added])
}
