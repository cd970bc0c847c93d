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
#' @param re.form In place of `conditional`, the random effects to keep: `NULL` for all, `NA` or `~0` for none, or some
#'   of the model's terms, such as `~ (1 | site)`. The others are drawn anew.
#' @param type `"response"` or `"working"` for the plain residuals; `"pearson"` or `"deviance"` for those times the
#'   roots of the case weights. The default model's weights include those for its changing scatter.
#' @param scaled Whether to divide the residuals by `sigma()`.
#' @param condVar Whether to attach the conditional covariances, which lme4's `as.data.frame()` and `dotplot()` use.
#' @param REML Whether to give the restricted or the full likelihood, at the fitted variances. By default, the one that
#'   was maximised.
#' @param complete Whether a least-squares line's aliased coefficients are listed, as `NA`.
#' @param k The penalty for each parameter.
#' @param ... For `AIC()` and `BIC()`, further models from any package. Otherwise it must be empty.
#' @return What the generics return for lme4's models. `bm_bootstrap()` returns the parametric bootstrap of
#'   `lme4::bootMer()` as a data frame. `DHARMa::simulateResiduals()` takes a linear or mixed model as it is.
#' @section Notes:
#' Asking a model for what it lacks is an error. A robust, batched or censored fit has no likelihood, and so no AIC. A
#' model that was fitted elsewhere has no residuals, and `coef()` gives its table of equations.
#'
#' For a model that looks at images, the formula and the coefficients are those of its linear part, while the fitted
#' values, the residuals and `sigma()` are those of the whole model on held-out animals. The coefficients of a
#' recalibrated model are its changes to the natural log of the estimates.
#' @seealso [anova()][anova.bm_model]
#' @examples
#' specimens <- bm_example()$specimens
#' model <- bm_fit(specimens, log(mass_mg) ~ log(area_px) + (1 | taxon))
#' fixef(model)
#' ranef(model)
#' confint(model)
#' AIC(model)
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
residuals.bm_model <- function(object, type = "response", scaled = FALSE, ...) {
  check_dots_empty(..., .generic = "residuals")
  type <- one_of(type, "type", c("response", "working", "pearson", "deviance"))
  check_flag(scaled, "scaled")
  call_python("residuals", list(model = object, weighted = type %in% c("pearson", "deviance"), scaled = scaled))$resid
}

#' @rdname bm_accessors
#' @importFrom stats df.residual
#' @export
df.residual.bm_model <- function(object, ...) {
  check_dots_empty(..., .generic = "df.residual")
  call_python("df_residual", list(model = object))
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
logLik.bm_model <- function(object, REML = NULL, ...) { # nolint: object_name_linter.
  check_dots_empty(..., .generic = "logLik")
  about <- glance(object)
  if (is.na(about$logLik)) {
    abort(paste(
      "This model has no likelihood. Only a linear or mixed model has one, and not a robust, batched or censored one.",
      "Judge it by cross-validation."
    ))
  }
  likelihood <- list(value = about$logLik, nobs = about$nobs)
  if (!is.null(REML)) {
    check_flag(REML, "REML")
    likelihood <- call_python("log_lik", list(model = object, reml = REML))
  }
  structure(likelihood$value, nall = about$nobs, nobs = likelihood$nobs, df = about$n_parameters, class = "logLik")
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
