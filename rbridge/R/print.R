# Printing and summarizing a model of any kind.

# In printing a list, R hands its own arguments, such as `digits`, on to the print method of each element.
passed_by_print <- function() {
  names(formals(print.default))
}

#' @export
print.bm_stored <- function(x, ...) {
  check_dots_empty(..., .generic = "print", .allowed = passed_by_print())
  cat(call_method(x, "__repr__"), "\n", sep = "")
  invisible(x)
}

#' @rdname bm_model
#' @export
summary.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "summary")
  parts <- list(about = glance(object), coefficients = tidy(object))
  was_fitted_here <- parts$about$nobs > 0
  if (was_fitted_here) {
    parts$coefficients <- coefficient_matrix(parts$coefficients, with_df = parts$about$method != "ols")
    parts$sigma <- parts$about$sigma
    parts$variances <- tidy(object, "ran_pars")
    parts$checks <- bm_diagnose(object)
    parts <- c(parts, line_summary(object, rownames(parts$coefficients)))
  }
  structure(parts, class = "summary.bm_model")
}

# With lmerTest's columns, or without `df`, with lm's.
coefficient_matrix <- function(table, with_df) {
  columns <- c(
    Estimate = "estimate", `Std. Error` = "std.error", df = "df", `t value` = "statistic", `Pr(>|t|)` = "p.value"
  )
  if (!with_df) {
    columns <- columns[names(columns) != "df"]
  }
  structure(as.matrix(table[columns]), dimnames = list(term_labels(table), names(columns)))
}

# The further parts of summary.lm, for a model that is one line.
line_summary <- function(model, terms) {
  line <- call_python("line_summary", list(model = model))
  if (is.null(line)) {
    return(NULL)
  }
  list(
    df = c(length(terms), line$residual_df, length(with_aliased(model, terms))),
    r.squared = line$r_squared,
    adj.r.squared = line$adjusted,
    fstatistic = c(value = line$statistic, numdf = line$num_df, dendf = line$den_df)
  )
}

#' @export
print.summary.bm_model <- function(x, digits = 4, ...) {
  check_dots_empty(..., .generic = "print", .allowed = passed_by_print())
  cat(sprintf("pybiomass %s model: %s\n%s\n\n", x$about$method, x$about$formula, x$about$reason))
  was_fitted_here <- x$about$nobs > 0
  if (!was_fitted_here) {
    print_table("Given", x$coefficients, digits)
    return(invisible(x))
  }
  figures <- x$about[c("nobs", "sigma", "r.squared", "icc", "logLik", "AIC", "singular")]
  print_table("Fit", without_missing(figures), digits)
  cat("Coefficients:\n")
  stats::printCoefmat(x$coefficients, digits = digits, cs.ind = 1:2, tst.ind = ncol(x$coefficients) - 1)
  cat("\n")
  print_table("Variance components", x$variances, digits)
  print_failed_checks(x$checks)
  invisible(x)
}

#' @rdname bm_classifier
#' @export
summary.bm_stored <- function(object, ...) {
  check_dots_empty(..., .generic = "summary")
  structure(list(about = glance(object), accuracy = tidy(object)), class = "summary.bm_stored")
}

#' @export
print.summary.bm_stored <- function(x, digits = 4, ...) {
  check_dots_empty(..., .generic = "print", .allowed = passed_by_print())
  print_table("Model", without_missing(x$about), digits)
  print_table("Held-out accuracy", x$accuracy, digits)
  invisible(x)
}

print_table <- function(title, table, digits) {
  cat(title, ":\n", sep = "")
  print(table, digits = digits, row.names = FALSE)
  cat("\n")
}

# The columns of a table of one row that have a value.
without_missing <- function(row) {
  row[!vapply(row, is.na, logical(1))]
}

print_failed_checks <- function(checks) {
  failed <- checks[checks$ok %in% FALSE, ]
  labels <- failed$check
  is_by_group <- names(checks)[[1]] != "check"
  if (is_by_group) {
    labels <- sprintf("%s (%s)", labels, failed[[1]])
  }
  cat(sprintf("Check %s: %s\n", labels, failed$message), sep = "")
}
