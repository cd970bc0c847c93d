# A model's coefficients, in the shapes that lm and lme4 give them. Python's tables have a row for each `term`, and a
# first column for the group where each group has its own line.

#' @rdname bm_accessors
#' @export
coef.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "coef")
  if (glance(object)$method == "equations") {
    return(tidy(object))
  }
  group_coefficients <- tidy_if_any(object, "ran_coefs")
  if (!is.null(group_coefficients)) {
    return(by_grouping(group_coefficients))
  }
  table <- fixed_effects(object)
  if (has_separate_lines(table)) {
    return(levels_by_terms(table[[1]], table$term, table$estimate))
  }
  stats::setNames(table$estimate, table$term)
}

#' @rdname bm_accessors
#' @export
fixef.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "fixef")
  table <- fixed_effects(object)
  stats::setNames(table$estimate, term_labels(table))
}

#' @rdname bm_accessors
#' @export
ranef.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "ranef")
  table <- tidy_if_any(object, "ran_vals")
  if (is.null(table)) {
    abort_lacking(object, "random effects")
  }
  by_grouping(table)
}

#' @rdname bm_accessors
#' @importFrom stats confint
#' @export
confint.bm_model <- function(object, parm, level = 0.95, ...) {
  check_dots_empty(..., .generic = "confint")
  table <- fixed_effects(object, level)
  percentages <- 100 * c(1 - level, 1 + level) / 2
  limits <- cbind(table$conf_low, table$conf_high)
  rownames(limits) <- term_labels(table)
  colnames(limits) <- paste(format(percentages, trim = TRUE, digits = 3), "%")
  if (missing(parm)) {
    return(limits)
  }
  terms <- rownames(limits)
  chosen <- if (is.character(parm)) parm else terms[parm]
  if (!all(chosen %in% terms)) {
    abort(sprintf("`parm` must be among the terms, %s; not %s.", toString(sQuote(terms, FALSE)), deparse1(parm)))
  }
  limits[chosen, , drop = FALSE]
}

#' @rdname bm_accessors
#' @importFrom stats vcov
#' @export
vcov.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "vcov")
  table <- call_method(object, "vcov")
  covariance <- as.matrix(table[table$term])
  if (has_separate_lines(table)) {
    group <- table[[1]]
    covariance[outer(group, group, "!=")] <- 0 # the lines share no rows
  }
  labels <- term_labels(table)
  dimnames(covariance) <- list(labels, labels)
  covariance
}

fixed_effects <- function(model, level = 0.95) {
  if (stats::nobs(model) == 0) {
    abort_lacking(model, "fitted coefficients")
  }
  call_method(model, "tidy", level = level)
}

# NULL if the model has no such effects.
tidy_if_any <- function(model, effects) {
  call_python("tidy_if_any", list(model = model, effects = effects))
}

has_separate_lines <- function(table) {
  names(table)[[1]] != "term"
}

term_labels <- function(table) {
  if (has_separate_lines(table)) paste(table[[1]], table$term, sep = ":") else table$term
}

# A list with a data frame for each grouping of the random effects.
by_grouping <- function(table) {
  groupings <- split(table, in_given_order(table$group))
  lapply(groupings, function(rows) levels_by_terms(rows$level, rows$term, rows$estimate))
}

# A data frame with a row for each level, and a column for each term.
levels_by_terms <- function(level, term, estimate) {
  estimates <- tapply(estimate, list(in_given_order(level), in_given_order(term)), identity)
  as.data.frame(estimates, optional = TRUE)
}

in_given_order <- function(labels) {
  factor(labels, levels = unique(labels))
}
