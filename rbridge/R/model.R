#' Estimate, show and save a model
#'
#' A model is plain data, so [saveRDS()] keeps it. [bm_save()] writes the file that Python opens too.
#'
#' @param object,x,model A model from [bm_fit()], [bm_from_equations()] or [bm_load()].
#' @param newdata The animals to estimate; by default, the table that the model was fitted to.
#' @param level The coverage of the interval for one animal.
#' @param frames The frames table, for a model that looks at images, or for `per_frame`.
#' @param per_frame Whether to estimate each frame from its own size, take each camera's median, and average the
#'   cameras. By default an animal is estimated once, from its mean size.
#' @param kind `"fit"`, `"residuals"`, `"qq"`, `"scale_location"`, `"leverage"` or `"taxa"`; or `"all"` for a list.
#' @param path The file, by custom ending in `.pbm`.
#' @param ... Not used.
#' @return `predict()` returns a data frame with a row for each row of `newdata`, in the response's own unit:
#'   `pred_median` is the best guess for one animal, and `pred_mean` the one to add up. `bm_diagnose()` returns a row
#'   for each check. `bm_plot()` returns a figure, which `plot()` also draws.
#' @examples
#' specimens <- bm_example()$specimens
#' model <- bm_fit(specimens)
#' summary(model)
#' head(predict(model, specimens))
#' bm_diagnose(model)
#' plot(model, "residuals")
#' bm_save(model, tempfile(fileext = ".pbm"))
#' @name bm_model
NULL

#' @rdname bm_model
#' @export
predict.bm_model <- function(object, newdata = NULL, level = 0.95, frames = NULL, per_frame = FALSE, ...) {
  chkDots(...)
  data <- if (is.null(newdata)) call_method(object, "augment") else newdata
  call_method(object, "predict", data = data, level = level, frames = frames, per_frame = per_frame)
}

#' @rdname bm_model
#' @export
bm_diagnose <- function(model) {
  call_method(model, "diagnose")
}

#' @rdname bm_model
#' @export
bm_plot <- function(model, kind = "fit") {
  call_method(model, "plot", kind = kind)
}

#' @rdname bm_model
#' @export
plot.bm_model <- function(x, kind = "fit", ...) {
  figures <- bm_plot(x, kind)
  for (figure in if (inherits(figures, "bm_figure")) list(figures) else figures) print(figure, ...)
  invisible(figures)
}

#' @rdname bm_model
#' @export
bm_save <- function(model, path) {
  call_method(model, "save", path = path)
  invisible(model)
}

#' @export
print.bm_stored <- function(x, ...) {
  cat(call_method(x, "__repr__"), "\n", sep = "")
  invisible(x)
}

#' @rdname bm_model
#' @export
summary.bm_model <- function(object, ...) {
  about <- glance(object)
  parts <- list(about = about, coefficients = tidy(object))
  if (about$nobs > 0) {
    parts <- c(parts, list(variances = tidy(object, "ran_pars"), checks = bm_diagnose(object)))
  }
  structure(parts, class = "summary.bm_model")
}

#' @export
print.summary.bm_model <- function(x, digits = 4, ...) {
  cat(sprintf("pybiomass %s model: %s\n%s\n\n", x$about$method, x$about$formula, x$about$reason))
  figures <- c("nobs", "sigma", "r.squared", "icc", "logLik", "AIC", "singular")
  tables <- list(Fit = Filter(Negate(is.na), x$about[intersect(figures, names(x$about))]))
  tables <- c(tables, Filter(length, list(Coefficients = x$coefficients, `Variance components` = x$variances)))
  for (title in names(tables)) {
    cat(title, ":\n", sep = "")
    print(tables[[title]], digits = digits, row.names = FALSE)
    cat("\n")
  }
  for (row in which(x$checks$ok %in% FALSE)) cat(sprintf("Check %s: %s\n", x$checks$check[row], x$checks$message[row]))
  invisible(x)
}
