#' R's modelling packages and generics
#'
#' A formula's model goes straight into emmeans, marginaleffects, ggeffects and performance, and into the generics
#' below. Each works on [bm_as_lmer()], and gives what it gives for the same `lm()` or `lmerTest::lmer()` fit.
#'
#' @param object,model,x A linear or mixed model.
#' @param scope,sigma,... As for the methods of `lm()`, lme4 and lmerTest.
#' @return What those methods return. `hatvalues()` and `cooks.distance()` are named by the table's rows, and
#'   have `NA` for those that were not fitted.
#' @section Packages:
#' * emmeans: `emmeans()`, `emtrends()`, `joint_tests()` and the rest. Degrees of freedom are Satterthwaite's, unless
#'   `lmer.df` says otherwise. With `type = "response"`, a model of log mass gives medians, which must not be added up.
#' * marginaleffects: `predictions()`, `slopes()`, `comparisons()`, their averages and their plots.
#' * ggeffects: `predict_response()`, `ggpredict()`, `ggemmeans()` and `ggaverage()`.
#' * performance: `r2()`, `icc()`, `model_performance()`, `check_model()`, `check_singularity()` and further checks.
#' * Intervals for the variances are lme4's: `confint(model, "theta_")`, or `confint(model, method = "profile")` or
#'   `"boot"` for those and the coefficients.
#'
#' For any other package, give it `bm_as_lmer(model)`.
#' @section Notes:
#' These packages know nothing of the default model's priors, of separate lines with their own residual variances, or
#' of robust, batched and censored fits. Where that would make the answer wrong, it is an error.
#' @examples
#' specimens <- bm_example()$specimens
#' model <- bm_fit(specimens, log(mass_mg) ~ log(area_px) * taxon)
#' drop1(model, test = "F")
#' head(cooks.distance(model))
#' if (requireNamespace("emmeans", quietly = TRUE)) {
#'   emmeans::emtrends(model, pairwise ~ taxon, var = "log(area_px)")
#' }
#' @name bm_packages
NULL

#' @rdname bm_packages
#' @importFrom stats drop1
#' @export
drop1.bm_model <- function(object, scope, ...) {
  check_dots_empty(..., .generic = "drop1", .allowed = c("test", "k", "scale", "all.cols", "ddf"))
  fit <- tested_fit(object, "drop1()")
  if (missing(scope)) stats::drop1(fit, ...) else stats::drop1(fit, scope, ...)
}

#' @rdname bm_packages
#' @export
VarCorr.bm_model <- function(x, sigma = 1, ...) { # nolint: object_name_linter.
  check_dots_empty(..., .generic = "VarCorr")
  if (glance(x)$method == "ols") {
    abort_lacking(x, "random effects")
  }
  fit <- described_fit(x, "VarCorr()")
  if (missing(sigma)) VarCorr(fit) else VarCorr(fit, sigma)
}

#' @rdname bm_packages
#' @importFrom stats model.matrix
#' @export
model.matrix.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "model.matrix", .allowed = "type")
  stats::model.matrix(described_fit(object, "model.matrix()"), ...)
}

#' @rdname bm_packages
#' @importFrom stats terms
#' @export
terms.bm_model <- function(x, ...) {
  check_dots_empty(..., .generic = "terms", .allowed = c("fixed.only", "random.only"))
  stats::terms(described_fit(x, "terms()"), ...)
}

#' @rdname bm_packages
#' @importFrom stats deviance
#' @export
deviance.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "deviance", .allowed = "REML")
  stats::deviance(described_fit(object, "deviance()"), ...)
}

#' @rdname bm_packages
#' @importFrom stats hatvalues
#' @export
hatvalues.bm_model <- function(model, ...) {
  check_dots_empty(..., .generic = "hatvalues")
  row_diagnostic(model, ".hat", "leverages")
}

#' @rdname bm_packages
#' @importFrom stats cooks.distance
#' @export
cooks.distance.bm_model <- function(model, ...) {
  check_dots_empty(..., .generic = "cooks.distance")
  row_diagnostic(model, ".cooksd", "Cook's distances")
}

row_diagnostic <- function(model, column, what) {
  rows <- augment(model)
  if (!column %in% names(rows)) {
    abort_lacking(model, what)
  }
  stats::setNames(rows[[column]], row_names(model, nrow(rows)))
}

# Before version 2.0 of lme4, this is no generic, and takes only bm_as_lmer(model).
#' @exportS3Method lme4::isSingular
isSingular.bm_model <- function(object, ...) { # nolint: object_name_linter.
  if (is_lme4_model(object)) {
    return(lme4::isSingular(described_fit(object, "isSingular()"), ...))
  }
  check_dots_empty(..., .generic = "isSingular")
  is_singular(object)
}

# Whether it is a mixed model that lme4 would have fitted alike.
is_lme4_model <- function(model) {
  about <- glance(model)
  about$method == "mixed" && !is.na(about$logLik) && !kept_fits(model)$has_priors
}

is_singular <- function(model) {
  singular <- glance(model)$singular
  if (is.na(singular)) {
    abort_lacking(model, "fitted variances")
  }
  singular
}

# confint() with the variances ----

# lme4 calls them "theta_" together, and otherwise .sig01 and .sigma, or sd_(Intercept)|taxon and sigma.
names_variances <- function(parm) {
  is.character(parm) && any(grepl("^theta_$|^\\.sig(ma|[0-9]+)$|^(sd|cor)_.+\\|", parm))
}

lme4_intervals <- function(model, parm, ...) {
  if (glance(model)$method == "ols") {
    abort_lacking(model, "random effects, so `method` and the intervals of variances do not apply")
  }
  fit <- inferential_fit(model, "lme4's confint()")
  if (missing(parm)) stats::confint(fit, ...) else stats::confint(fit, parm, ...)
}
