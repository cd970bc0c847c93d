# R's half of pybiomass/r/fitting.py, which describes the arguments. The R package and the rpy2 bridge run this file.

# Fits one regression with lm or lmer. The fit holds its own data, so its call can be evaluated anywhere.
fit_in_r <- function(formula, data, text, weights, reml, contrasts, predvars, roots) {
  # pybiomass has parsed this formula and written the `predvars`, and allows only a few functions in them.
  home <- new.env(parent = formula_functions(predvars))
  formula <- stats::as.formula(formula, env = home)
  codings <- unusual_codings(contrasts)
  data[unlist(text)] <- lapply(data[unlist(text)], as_text_if_sorted)
  home$.fitted_rows <- with_contrasts(data, codings[names(codings) %in% variables_of(formula, random = TRUE)])
  home$.contrasts <- codings[names(codings) %in% variables_of(formula, random = FALSE)]

  fit_call <- call("lm", formula = formula, data = call("$", home, quote(.fitted_rows)))
  if (nzchar(weights)) {
    fit_call$weights <- as.name(weights)
  }
  if (length(home$.contrasts) > 0) {
    fit_call$contrasts <- call("$", home, quote(.contrasts))
  }
  if (!has_random_terms(formula)) {
    return(eval(fit_call, home))
  }
  need_package("lme4")
  fit_call[[1]] <- quote(lme4::lmer)
  fit_call$REML <- reml
  # Unlike lm's methods, lme4's look in the formula's environment. Its anova() needs the same `data` in every call.
  fit_call$data <- quote(.fitted_rows)
  if (nrow(roots) == 0) eval(fit_call, home) else held_lmer(fit_call, roots)
}

need_package <- function(name) {
  if (!requireNamespace(name, quietly = TRUE)) {
    stop_as("setup", sprintf("This needs %s: install.packages(\"%s\")", name, name))
  }
}

stop_as <- function(kind, message) {
  stop(errorCondition(message, class = c(sprintf("pybiomass_%s_error", kind), "pybiomass_error")))
}

# The formula's variables ----

# An environment with the functions that a formula may call.
#
# A basis such as poly(x, 2) is learnt from all of a table's rows, and only the fitted ones are here. model.frame()
# evaluates the variables as one call to list(), and lmer cannot be given `predvars`, so this list() puts them in.
formula_functions <- function(predvars) {
  functions <- list2env(list(ns = splines::ns, bs = splines::bs), parent = asNamespace("stats"))
  learnt <- learnt_variables(predvars)
  if (length(learnt) > 0) {
    functions$list <- list_with(learnt)
  }
  functions
}

# The code of those variables that have fitted constants, by their labels.
learnt_variables <- function(predvars) {
  stats::setNames(lapply(predvars$code, str2lang), as_r_spells(predvars$label))
}

list_with <- function(learnt) {
  force(learnt)
  function(...) {
    variables <- as_fitted(sys.call(), learnt)
    variables[[1]] <- quote(base::list)
    eval(variables, parent.frame())
  }
}

# A call to list(), with the fitted constants written into those of its arguments that are among the `learnt`.
as_fitted <- function(variables, learnt) {
  for (i in seq_along(variables)[-1]) {
    label <- deparse1(variables[[i]], backtick = TRUE)
    if (label %in% names(learnt)) {
      variables[[i]] <- learnt[[label]]
    }
  }
  variables
}

# Labels as R would print them. One that is not code, such as poly(x, 2)1, stays as it is.
as_r_spells <- function(labels) {
  respell <- function(label) tryCatch(deparse1(str2lang(label), backtick = TRUE), error = function(error) label)
  vapply(labels, respell, character(1), USE.NAMES = FALSE)
}

# ggeffects holds text at its commonest value, but a factor at its first level.
as_text_if_sorted <- function(factor) {
  if (is.unsorted(levels(factor))) factor else as.character(factor)
}

# As a model frame names it: a column has no backticks there.
variable_name <- function(label) {
  deparse1(str2lang(label))
}

has_random_terms <- function(formula) {
  any(vapply(lapply(labels(stats::terms(formula)), str2lang), is_random_term, logical(1)))
}

is_random_term <- function(term) {
  is.call(term) && deparse1(term[[1]]) %in% c("|", "||")
}

# The variables of the fixed terms, or else those before the bars of the random ones.
variables_of <- function(formula, random) {
  terms <- lapply(labels(stats::terms(formula)), str2lang)
  terms <- Filter(function(term) is_random_term(term) == random, terms)
  if (random) {
    terms <- lapply(terms, function(term) term[[2]])
  }
  sum_of_terms <- stats::reformulate(c("1", vapply(terms, deparse1, character(1), backtick = TRUE)))
  vapply(as.list(attr(stats::terms(sum_of_terms), "variables"))[-1], deparse1, character(1))
}

# Contrasts ----

# Those that R would not choose by itself, by their factors' names.
unusual_codings <- function(contrasts) {
  usual <- unname(getOption("contrasts"))[1 + contrasts$ordered]
  unusual <- contrasts[contrasts$coding != usual, ]
  codings <- lapply(split(unusual, unusual$label), as_coding)
  stats::setNames(codings, vapply(names(codings), variable_name, character(1)))
}

as_coding <- function(rows) {
  if (nzchar(rows$coding[[1]])) {
    return(rows$coding[[1]])
  }
  levels <- unique(rows$level)
  matrix(rows$value, nrow = length(levels), dimnames = list(levels, unique(rows$column)))
}

# lmer's `contrasts` reach only the fixed terms. A factor in a random term must carry its own.
with_contrasts <- function(data, codings) {
  for (name in intersect(names(codings), names(data))) {
    data[[name]] <- as.factor(data[[name]])
    attr(data[[name]], "contrasts") <- codings[[name]]
  }
  data
}

# lmer at our optimum ----

held_lmer <- function(fit_call, roots) {
  home <- environment(fit_call$formula)
  held_call <- fit_call
  held_call$control <- lme4::lmerControl(
    optimizer = stay_at_start, restart_edge = FALSE, boundary.tol = 0, check.scaleX = "ignore",
    check.conv.grad = "ignore", check.conv.singular = "ignore", check.conv.hess = "ignore",
    check.nlev.gtr.1 = "ignore", check.nobs.vs.nlev = "ignore", check.nobs.vs.nRE = "ignore",
    check.rankX = "silent.drop.cols"
  )
  parts_call <- held_call
  parts_call[[1]] <- quote(lme4::lFormula)
  blocks <- eval(parts_call, home)$reTrms$cnms
  theta <- Map(held_theta, names(blocks), blocks, MoreArgs = list(roots = roots))
  held_call$start <- list(theta = unname(unlist(theta)))
  fit <- eval(held_call, home)

  # Whatever fits it again, such as update() or a bootstrap, must search as usual.
  fit@call <- fit_call
  fit@optinfo$optimizer <- lme4::lmerControl()$optimizer
  fit
}

# An optimizer, in lme4's sense.
stay_at_start <- function(par, fn, lower, upper, control, ...) {
  list(par = par, fval = fn(par), conv = 0, message = "pybiomass found the optimum")
}

# lme4's parameters for one block of random effects: the lower triangle of the Cholesky factor of their covariance.
# That comes from a QR decomposition, because chol() refuses a singular covariance.
held_theta <- function(group, terms, roots) {
  own <- roots[variable_names(roots$group) == variable_names(group), ]
  root <- tapply(own$value, list(own$column, as_r_spells(own$term)), sum)
  if (!all(as_r_spells(terms) %in% colnames(root))) {
    stop_as("fit", sprintf("lme4 would code the random effects of %s otherwise. Make their factor a column.", group))
  }
  upper <- qr.R(qr(root[, as_r_spells(terms), drop = FALSE], tol = 0))
  lower <- t(upper * ifelse(diag(upper) < 0, -1, 1))
  lower[lower.tri(lower, diag = TRUE)]
}

variable_names <- function(groups) {
  gsub("[`()]", "", groups)
}
