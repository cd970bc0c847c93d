#' The usual accessors of a fitted model
#'
#' These behave as for [lm()] and lme4's models, on the formula's scale. Rows that were not fitted are kept as `NA`, as
#' under [na.exclude()]. Where each taxon has its own line, terms are named `taxon:term`.
#'
#' @param object,x,formula A model.
#' @param parm The terms to give; all by default.
#' @param level The coverage of the intervals, which use Satterthwaite's degrees of freedom.
#' @param nsim,replicates The number of simulations.
#' @param seed The same seed gives the same result. By default it is drawn from R's generator, so [set.seed()] works.
#' @param conditional Whether to keep the fitted random effects, or to draw new ones as lme4 does.
#' @param ... For `anova()`, further models of the same table, which are compared by maximum likelihood.
#' @return What the generics return for lme4's models. `bm_bootstrap()` returns the parametric bootstrap of
#'   `lme4::bootMer()` as a data frame. `DHARMa::simulateResiduals()` takes the model as it is.
#' @examples
#' specimens <- bm_example()$specimens
#' model <- bm_fit(specimens, log(mass_mg) ~ log(area_px) + (1 | taxon))
#' fixef(model)
#' ranef(model)
#' confint(model)
#' AIC(model)
#' anova(bm_fit(specimens, log(mass_mg) ~ log(area_px)), model)
#' aggregate(estimate ~ term, bm_bootstrap(model, 200), sd)
#' @name bm_accessors
NULL

# A table's terms, each behind its group's name where there are separate lines.
term_names <- function(table) {
  if (names(table)[[1]] == "term") table$term else paste(table[[1]], table$term, sep = ":")
}

wide <- function(level, term, values) {
  table <- tapply(values, list(factor(level, unique(level)), factor(term, unique(term))), identity)
  as.data.frame(table, optional = TRUE)
}

by_group <- function(table) {
  lapply(split(table, factor(table$group, unique(table$group))), function(g) wide(g$level, g$term, g$estimate))
}

#' @rdname bm_accessors
#' @export
fixef.bm_model <- function(object, ...) {
  table <- call_method(object, "tidy")
  stats::setNames(table$estimate, term_names(table))
}

#' @rdname bm_accessors
#' @export
ranef.bm_model <- function(object, ...) {
  by_group(call_method(object, "tidy", effects = "ran_vals"))
}

#' @rdname bm_accessors
#' @export
coef.bm_model <- function(object, ...) {
  about <- glance(object)
  if (about$nobs == 0) {
    return(tidy(object))
  }
  if (!is.na(about$by)) {
    table <- tidy(object)
    return(wide(table[[1]], table$term, table$estimate))
  }
  own <- call_method(object, "tidy", effects = "ran_coefs")
  if (nrow(own)) by_group(own) else fixef(object)
}

#' @rdname bm_accessors
#' @importFrom stats confint
#' @export
confint.bm_model <- function(object, parm, level = 0.95, ...) {
  chkDots(...)
  table <- call_method(object, "tidy", level = level)
  ends <- paste(format(100 * c(1 - level, 1 + level) / 2, trim = TRUE, digits = 3), "%")
  limits <- matrix(c(table$conf_low, table$conf_high), ncol = 2, dimnames = list(term_names(table), ends))
  if (missing(parm)) limits else limits[parm, , drop = FALSE]
}

#' @rdname bm_accessors
#' @importFrom stats vcov
#' @export
vcov.bm_model <- function(object, ...) {
  table <- call_method(object, "vcov")
  same_line <- if (names(table)[[1]] == "term") TRUE else outer(table[[1]], table[[1]], "==")
  covariance <- as.matrix(table[table$term])
  covariance[!same_line] <- 0
  dimnames(covariance) <- rep(list(term_names(table)), 2)
  covariance
}

#' @rdname bm_accessors
#' @export
fitted.bm_model <- function(object, ...) {
  call_method(object, "augment")$fitted
}

#' @rdname bm_accessors
#' @export
residuals.bm_model <- function(object, ...) {
  call_method(object, "augment")$resid
}

#' @rdname bm_accessors
#' @importFrom stats logLik
#' @export
logLik.bm_model <- function(object, ...) {
  about <- glance(object)
  structure(about$logLik, df = about$n_parameters, nobs = about$nobs, class = "logLik")
}

#' @rdname bm_accessors
#' @importFrom stats nobs
#' @export
nobs.bm_model <- function(object, ...) {
  glance(object)$nobs
}

#' @rdname bm_accessors
#' @importFrom stats sigma
#' @export
sigma.bm_model <- function(object, ...) {
  glance(object)$sigma
}

#' @rdname bm_accessors
#' @export
formula.bm_model <- function(x, ...) {
  stats::as.formula(glance(x)$formula, globalenv())
}

#' @rdname bm_accessors
#' @importFrom stats model.frame
#' @export
model.frame.bm_model <- function(formula, ...) {
  rows <- call_method(formula, "augment")
  rows[!is.na(rows$resid), intersect(all.vars(stats::formula(formula)), names(rows)), drop = FALSE]
}

#' @rdname bm_accessors
#' @importFrom stats anova
#' @export
anova.bm_model <- function(object, ...) {
  if (...length() == 0) {
    tests <- call_method(object, "tidy", effects = "terms")
    table <- data.frame(tests[c("num_df", "den_df", "statistic", "p_value")], row.names = term_names(tests))
    names(table) <- c("NumDF", "DenDF", "F value", "Pr(>F)")
    heading <- "Each term given all the others, with Satterthwaite's degrees of freedom"
  } else {
    labels <- make.unique(vapply(match.call()[-1], deparse1, ""))
    tests <- bm_compare_models(stats::setNames(list(object, ...), labels), folds = 0)
    tests <- tests[order(tests$n_parameters), ]
    columns <- c("n_parameters", "aic", "bic", "log_lik", "lrt_statistic", "lrt_df", "lrt_p_value")
    table <- data.frame(tests[columns], row.names = tests$model)
    names(table) <- c("npar", "AIC", "BIC", "logLik", "Chisq", "Df", "Pr(>Chisq)")
    against <- ifelse(is.na(tests$lrt_against), "", paste(", tested against", tests$lrt_against))
    heading <- c("Refitted by maximum likelihood", paste0(tests$model, ": ", tests$formula, against))
  }
  structure(table, heading = heading, class = c("anova", "data.frame"))
}

drawn_seed <- function(seed) {
  if (is.null(seed)) sample.int(.Machine$integer.max, 1) else seed
}

#' @rdname bm_accessors
#' @importFrom stats simulate
#' @export
simulate.bm_model <- function(object, nsim = 1, seed = NULL, conditional = FALSE, ...) {
  chkDots(...)
  call_method(object, "simulate", nsim = nsim, seed = drawn_seed(seed), conditional = conditional)
}

#' @rdname bm_accessors
#' @export
bm_bootstrap <- function(object, replicates = 1000, seed = NULL) {
  call_method(object, "bootstrap", replicates = replicates, seed = drawn_seed(seed))
}
