#' Estimate, show and save a model
#'
#' A model is plain data, so [saveRDS()] keeps it. [bm_save()] writes the file that Python opens too.
#'
#' A model that has been saved holds only the columns that it uses, and not its `device` or `encoder_dir`. To choose
#' those again, use [bm_save()] and [bm_load()].
#'
#' @param object,x,model A model from [bm_fit()], [bm_from_equations()], [bm_recalibrate()] or [bm_load()].
#' @param newdata The animals to estimate, with the model's predictors and, where it uses one, its taxon. By default,
#'   the table that was given to [bm_fit()]. A model that was recalibrated, or fitted elsewhere, has no such table.
#' @param level The coverage of the interval.
#' @param frames The frames table, for a model that looks at images, or for `per_frame`.
#' @param per_frame Whether to estimate each frame from its own size, take each camera's median, and average the
#'   cameras. By default an animal is estimated once, from its mean size.
#' @param re.form The random effects to use, as in lme4: `NULL` for all; `NA` or `~0` for none, which gives the line of
#'   the whole population; or some of the model's terms, such as `~ (1 | site)`. The default model keeps its bend.
#' @param interval `"prediction"` for the limits of one animal, or `"confidence"` for those of the line, `pred_median`.
#'   Only a linear or mixed model has the second.
#' @param allow.new.levels Whether a row whose group was not fitted gets the population's line and a flag, or is an
#'   error. In lme4 the default is `FALSE`.
#' @param kind `"fit"`, `"residuals"`, `"qq"` or `"scale_location"`; for a linear model also `"leverage"` and `"taxa"`;
#'   or `"all"` for a list.
#' @param dpi The resolution at which a plotnine figure is drawn. A ggplot is drawn at the device's own.
#' @param path The file, by custom ending in `.pbm`.
#' @param ... Must be empty.
#' @return `predict()` returns a data frame with a row for each row of `newdata`, in the response's own unit:
#'   `pred_median`, `pred_mean`, `pred_lower`, `pred_upper`, `model_used` and flags.
#'
#'   `summary()` returns a list. Its `coefficients` are a matrix with the columns of `lm()`'s or lmerTest's, and a
#'   least-squares line has `r.squared`, `adj.r.squared`, `fstatistic` and `df` too.
#'
#'   `bm_diagnose()` returns a row for each `check`, with whether it is `ok`, and a `message`.
#'
#'   `bm_plot()` returns a figure, which `plot()` also draws. [bm_plotnine()] says how to restyle it.
#' @section Notes:
#' `pred_median` is the best guess for one animal, but its sum is too low: add up `pred_mean`, or use [bm_totals()]. The
#' interval assumes that the animal is like the weighed ones, so look at `flag_extrapolated` and `flag_new_taxon`.
#'
#' `pred_mean` and the prediction interval allow for the effects that `re.form` leaves out, as for an animal
#' whose group is not known.
#' @examples
#' specimens <- bm_example()$specimens
#' model <- bm_fit(specimens)
#' summary(model)
#' head(predict(model, specimens))
#' predict(model, data.frame(area_px = c(2000, 8000)), re.form = NA, interval = "confidence")
#' bm_diagnose(model)
#' plot(model, "residuals")
#' bm_save(model, tempfile(fileext = ".pbm"))
#' @name bm_model
NULL

#' @rdname bm_model
#' @export
predict.bm_model <- function(object, newdata = NULL, level = 0.95, frames = NULL, per_frame = FALSE, re.form = NULL,
                             interval = "prediction", allow.new.levels = TRUE, ...) {
  check_dots_empty(..., .generic = "predict")
  check_flag(allow.new.levels, "allow.new.levels")
  options <- list(
    level = level,
    frames = frames,
    per_frame = per_frame,
    re_form = re_form_for_python(re.form),
    interval = one_of(interval, "interval", c("prediction", "confidence")),
    allow_new_levels = allow.new.levels
  )
  if (is.null(newdata)) {
    return(call_python("predict_fitted", c(list(model = object), options)))
  }
  call_python("predict", c(list(self = object, data = newdata), options))
}

re_form_for_python <- function(re.form) {
  if (is.null(re.form)) {
    return(NULL)
  }
  if (inherits(re.form, "formula")) {
    return(paste0("~", deparse1(re.form[[length(re.form)]])))
  }
  if (is.atomic(re.form) && length(re.form) == 1 && is.na(re.form)) {
    return("~0")
  }
  abort(sprintf("`re.form` must be NULL, NA or a formula such as ~ (1 | taxon), not %s.", first_line_of_code(re.form)))
}

#' @rdname bm_model
#' @export
bm_diagnose <- function(model) {
  check_mass_model(model, "bm_diagnose")
  call_method(model, "diagnose")
}

#' @rdname bm_model
#' @export
bm_plot <- function(model, kind = "fit") {
  check_mass_model(model, "bm_plot")
  call_method(model, "plot", kind = kind)
}

#' @rdname bm_model
#' @export
plot.bm_model <- function(x, kind = "fit", dpi = 200, ...) {
  check_dots_empty(..., .generic = "plot")
  result <- bm_plot(x, kind)
  figures <- if (is_figure(result)) list(result) else result
  for (figure in figures) {
    print(figure, dpi = dpi)
  }
  invisible(result)
}

#' @rdname bm_model
#' @export
bm_save <- function(model, path) {
  call_method(model, "save", path = path)
  invisible(model)
}
