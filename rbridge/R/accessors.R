#' The usual accessors of a fitted model
#'
#' These behave as for [lm()] and lme4's models, on the formula's scale. Rows that were not fitted are kept as `NA`, as
#' under [na.exclude()]. Where each taxon has its own line, terms are named `taxon:term`.
#'
#' @param object,x,formula A mass model.
#' @param parm The terms to give, by name or position; all by default.
#' @param level The coverage of the intervals, which use Satterthwaite's degrees of freedom.
#' @param nsim,replicates The number of simulations.
#' @param seed The same seed gives the same result. By default it is drawn from R's generator, so [set.seed()] works.
#' @param conditional Whether to keep the fitted random effects, or to draw new ones as lme4 does.
#' @param k The penalty for each parameter.
#' @param ... For `anova()`, further models of the same table, which are compared by maximum likelihood. For `AIC()` and
#'   `BIC()`, further models from any package. Otherwise it must be empty.
#' @return What the generics return for lme4's models. `bm_bootstrap()` returns the parametric bootstrap of
#'   `lme4::bootMer()` as a data frame. `DHARMa::simulateResiduals()` takes a linear or mixed model as it is.
#' @section Notes:
#' Asking a model for what it lacks is an error. A robust, batched or censored fit has no likelihood, and so no AIC. A
#' model that was fitted elsewhere has no residuals, and `coef()` gives its table of equations.
#'
#' For a model that looks at images, the formula and the coefficients are those of its linear part, while the fitted
#' values, the residuals and `sigma()` are those of the whole model on held-out animals. The coefficients of a
#' recalibrated model are its changes to the natural log of the estimates.
#'
#' The residuals of a weighted model are not multiplied by the roots of its case weights. [augment()][bm_tidiers] gives
#' `.std.resid`, which allows for them.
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

#' @rdname bm_accessors
#' @export
fitted.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "fitted")
  augment(object)$.fitted
}

#' @rdname bm_accessors
#' @export
residuals.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "residuals")
  augment(object)$.resid
}

#' @rdname bm_accessors
#' @importFrom stats weights
#' @export
weights.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "weights")
  column <- glance(object)$weights
  if (is.na(column)) {
    return(NULL)
  }
  rows <- call_method(object, "augment")
  replace(rows[[column]], rows$flag_not_fitted, NA)
}

#' @rdname bm_accessors
#' @importFrom stats logLik
#' @export
logLik.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "logLik")
  about <- glance(object)
  if (is.na(about$logLik)) {
    abort(paste(
      "This model has no likelihood. Only a linear or mixed model has one, and not a robust, batched or censored one.",
      "Judge it by cross-validation."
    ))
  }
  structure(about$logLik, df = about$n_parameters, nobs = about$nobs, class = "logLik")
}

#' @rdname bm_accessors
#' @importFrom stats AIC
#' @export
AIC.bm_model <- function(object, ..., k = 2) {
  check_only_fits(..., .generic = "AIC")
  NextMethod()
}

#' @rdname bm_accessors
#' @importFrom stats BIC
#' @export
BIC.bm_model <- function(object, ...) {
  check_only_fits(..., .generic = "BIC")
  NextMethod()
}

#' @rdname bm_accessors
#' @importFrom stats nobs
#' @export
nobs.bm_stored <- function(object, ...) {
  check_dots_empty(..., .generic = "nobs", .allowed = "use.fallback")
  glance(object)$nobs
}

#' @rdname bm_accessors
#' @importFrom stats sigma
#' @export
sigma.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "sigma")
  sigma <- glance(object)$sigma
  if (is.na(sigma)) {
    abort_lacking(object, "residuals. tidy() gives any residual SD that came with it")
  }
  sigma
}

#' @rdname bm_accessors
#' @export
formula.bm_model <- function(x, ...) {
  check_dots_empty(..., .generic = "formula", .allowed = "env") # as.formula() passes it
  text <- call_python("formula_if_any", list(model = x))
  if (is.null(text)) {
    abort_lacking(x, "formula in R's notation. glance() describes it")
  }
  stats::as.formula(text, env = globalenv())
}

#' @rdname bm_accessors
#' @importFrom stats model.frame
#' @export
model.frame.bm_model <- function(formula, ...) {
  check_dots_empty(..., .generic = "model.frame")
  model <- formula # the generic's name for its first argument
  rows <- call_python("model_frame", list(model = model))
  rows[!augment(model)$flag_not_fitted, , drop = FALSE]
}
