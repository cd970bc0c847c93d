#' The same fit as an lmerTest or lm object
#'
#' lme4 is given our variances and makes no search of its own, so every figure is this model's. The object holds its
#' own data: it works after [saveRDS()], inside functions, and when the table is gone.
#'
#' @param model A linear or mixed model that is not robust, and has no batched or censored weights.
#' @return An `lmerModLmerTest` for a formula with random terms, and an `lm` for one without. Separate lines give a
#'   named list of `lm`s. The default model gives an `lmerMod`.
#' @section Notes:
#' The object has the fitted rows of the formula's columns. A basis such as `poly(x, 2)` or `scale(x)` stays the fitted
#' one, even if you [update()] the object with other data.
#'
#' lme4 has no priors. So for the default model it has our coefficients, random effects, variances and weight for each
#' row, but none of our tests, and anything that fits it again gives another model. If that model uses speed, this is
#' the regression with speed. lme4 cannot predict new rows from it, so use [predict()][bm_model] on the model itself.
#'
#' emmeans, marginaleffects, ggeffects and performance need no conversion: see [bm_packages].
#' @examples
#' model <- bm_fit(bm_example()$specimens, log(mass_mg) ~ log(area_px) + (1 | taxon))
#' if (requireNamespace("lmerTest", quietly = TRUE)) {
#'   summary(bm_as_lmer(model))
#' }
#' @export
bm_as_lmer <- function(model) {
  check_mass_model(model, "bm_as_lmer")
  same <- same_fits(model)
  if (same$are_lines) {
    return(same$fits)
  }
  fit <- same$fits[[1]]
  if (same$has_priors) fit else with_satterthwaite(fit)
}

# A list of the model's `fits` by lm or lme4, whether they `are_lines` of separate groups, and whether it `has_priors`.
same_fits <- function(model) {
  regressions <- call_python("same_fits", list(model = model))
  fits <- lapply(regressions, same_fit, model)
  names(fits) <- unlist(lapply(regressions, function(regression) regression$line))
  list(fits = fits, are_lines = !is.null(names(fits)), has_priors = regressions[[1]]$has_priors)
}

same_fit <- function(regression, model) {
  arguments <- regression$arguments
  rownames(arguments$data) <- row_names(model, nrow(regression$rows))[regression$rows$used]
  fit <- do.call(python()$shared$fit_in_r, arguments)
  check_same_fit(fit, regression)
  with_predvars(fit, python()$shared$learnt_variables(arguments$predvars))
}

# Those that the model's `count` rows had in the user's table. A model from a file has only their places.
row_names <- function(model, count) {
  if (length(model$row_names) == count) model$row_names else seq_len(count)
}

# R has read the formula by itself. If it made another model of it, nothing may be built on that.
check_same_fit <- function(fit, regression) {
  estimates <- if (is_mixed_fit(fit)) fixef(fit) else stats::coef(fit, complete = FALSE)
  same_estimates <- all.equal(regression$coefficients$estimate, unname(estimates), tolerance = 1e-4)
  same_likelihood <- abs(stats::logLik(fit) - regression$log_lik) < 1e-3
  if (!isTRUE(same_estimates) || (is_mixed_fit(fit) && !same_likelihood)) {
    abort("R does not reproduce this fit from its formula. bm_crosscheck() shows where the two differ.", "fit")
  }
}

# R writes the constants of poly() and scale() into a fit's terms by itself, but not those of I(x - mean(x)).
with_predvars <- function(fit, learnt) {
  rewrite <- function(terms) {
    for (name in intersect(c("predvars", "predvars.fixed", "predvars.random"), names(attributes(terms)))) {
      attr(terms, name) <- python()$shared$as_fitted(attr(terms, name), learnt)
    }
    terms
  }
  if (is_mixed_fit(fit)) {
    attr(fit@frame, "terms") <- rewrite(attr(fit@frame, "terms"))
  } else {
    fit$terms <- rewrite(fit$terms)
  }
  fit
}

with_satterthwaite <- function(fit) {
  if (!is_mixed_fit(fit)) {
    return(fit)
  }
  python()$shared$need_package("lmerTest")
  fit <- lmerTest::as_lmerModLmerTest(fit)
  fit@call[[1]] <- quote(lmerTest::lmer)
  fit
}

is_mixed_fit <- function(fit) {
  inherits(fit, "merMod")
}

# What our methods hand on to R's ----

# One call to another package asks many things of a model, so the last one's fits are kept.
last_converted <- new.env(parent = emptyenv())

kept_fits <- function(model) {
  key <- list(model$key, model$row_names, getOption("contrasts"))
  if (!identical(last_converted$key, key)) {
    last_converted$same <- same_fits(model)
    last_converted$tested <- NULL
    last_converted$key <- key
  }
  last_converted$same
}

# The model as one lm or lmer fit, to describe what was fitted. `what` is the function that asks.
described_fit <- function(model, what) {
  same <- kept_fits(model)
  if (same$are_lines) {
    abort(sprintf(
      "Only a single model can be given to %s, and this has a line for each %s. Use lapply() on bm_as_lmer(model), %s",
      what, glance(model)$by, "or fit one formula with an interaction."
    ))
  }
  same$fits[[1]]
}

# Likewise, to infer from it. R's packages would leave out the default model's priors, and its bend.
inferential_fit <- function(model, what) {
  if (kept_fits(model)$has_priors) {
    abort(sprintf(paste(
      "Only a model without priors can be given to %s, and the default model has them. Fit a formula, such as",
      "log(mass_mg) ~ log(area_px) * taxon; or use predict(), tidy(model, \"ran_coefs\") and glance(model)."
    ), what))
  }
  described_fit(model, what)
}

# Likewise, with what lmerTest needs for Satterthwaite's degrees of freedom.
tested_fit <- function(model, what) {
  fit <- inferential_fit(model, what)
  if (is.null(last_converted$tested)) {
    last_converted$tested <- with_satterthwaite(fit)
  }
  last_converted$tested
}
