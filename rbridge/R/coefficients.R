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
    return(as_coef_mer(by_grouping(group_coefficients), names(fixef(object))))
  }
  table <- fixed_effects(object)
  if (has_separate_lines(table)) {
    return(levels_by_terms(table[[1]], table$term, table$estimate))
  }
  terms <- with_aliased(object, table$term)
  stats::setNames(table$estimate[match(terms, table$term)], terms)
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
ranef.bm_model <- function(object, condVar = TRUE, ...) { # nolint: object_name_linter.
  check_dots_empty(..., .generic = "ranef")
  check_flag(condVar, "condVar")
  table <- tidy_if_any(object, "ran_vals")
  if (is.null(table)) {
    abort_lacking(object, "random effects")
  }
  effects <- by_grouping(table)
  if (condVar) {
    covariances <- call_method(object, "tidy", effects = "ran_vcov")
    effects <- Map(with_covariances, effects, split(covariances, in_given_order(covariances$group)))
  }
  with_lme4_class(effects, "ranef.mer")
}

#' @rdname bm_accessors
#' @importFrom stats confint
#' @export
confint.bm_model <- function(object, parm, level = 0.95, ...) {
  if (any(c("method", "oldNames", "signames") %in% ...names()) || (!missing(parm) && names_variances(parm))) {
    return(lme4_intervals(object, parm, level = level, ...))
  }
  check_dots_empty(..., .generic = "confint")
  table <- fixed_effects(object, level)
  percentages <- 100 * c(1 - level, 1 + level) / 2
  terms <- with_aliased(object, term_labels(table))
  limits <- cbind(table$conf_low, table$conf_high)[match(terms, term_labels(table)), , drop = FALSE]
  rownames(limits) <- terms
  colnames(limits) <- paste(format(percentages, trim = TRUE, digits = 3), "%")
  if (missing(parm)) {
    return(limits)
  }
  chosen <- if (is.character(parm)) parm else terms[parm]
  if (!all(chosen %in% terms)) {
    abort(sprintf("`parm` must be among the terms, %s; not %s.", toString(sQuote(terms, FALSE)), deparse1(parm)))
  }
  limits[chosen, , drop = FALSE]
}

#' @rdname bm_accessors
#' @importFrom stats vcov
#' @export
vcov.bm_model <- function(object, complete = TRUE, ...) {
  check_dots_empty(..., .generic = "vcov")
  check_flag(complete, "complete")
  table <- call_method(object, "vcov")
  covariance <- as.matrix(table[table$term])
  if (has_separate_lines(table)) {
    group <- table[[1]]
    covariance[outer(group, group, "!=")] <- 0 # the lines share no rows
  }
  terms <- term_labels(table)
  if (complete) {
    terms <- with_aliased(object, terms)
  }
  places <- match(terms, term_labels(table))
  structure(covariance[places, places, drop = FALSE], dimnames = list(terms, terms))
}

# `terms`, and those that a line has dropped as aliased, for which lm gives NA.
with_aliased <- function(model, terms) {
  all_terms <- call_python("with_aliased", list(model = model))
  if (is.null(all_terms)) terms else unlist(all_terms)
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

# lme4 puts first the terms that have no fixed effect.
as_coef_mer <- function(groupings, fixed_names) {
  random_only <- setdiff(unlist(lapply(groupings, names)), fixed_names)
  filled <- lapply(groupings, function(coefficients) {
    coefficients[setdiff(random_only, names(coefficients))] <- 0
    coefficients[c(random_only, fixed_names)]
  })
  with_lme4_class(filled, "coef.mer")
}

# As lme4 keeps them: an array of terms by terms by levels, or a list of those if there are independent blocks.
with_covariances <- function(effects, covariances) {
  arrays <- lapply(split(covariances, covariances$block), function(block) {
    size <- length(unique(block$term))
    array(block$covariance, c(size, size, nrow(effects)))
  })
  names(arrays) <- tapply(covariances$term, covariances$block, function(terms) paste(unique(terms), collapse = "."))
  structure(effects, postVar = if (length(arrays) == 1) arrays[[1]] else arrays)
}

# lme4 has the methods of the class, and they are found only once it is loaded.
with_lme4_class <- function(x, class) {
  requireNamespace("lme4", quietly = TRUE)
  structure(x, class = class)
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
