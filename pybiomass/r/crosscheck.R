# R's half of pybiomass/r/crosscheck.py. The R package and the rpy2 bridge both run this file.

# Fits one regression with lm or lmer. The rows are its estimates, their standard errors, sigma and the log-likelihood.
refit_in_r <- function(formula, data, weights, reml) {
  # pybiomass has parsed this formula, and allows only arithmetic and a few functions in it. Its environment is a new
  # one, because lmer writes the weights there.
  formula <- stats::as.formula(formula, env = new.env(parent = asNamespace("stats")))
  previous <- options(contrasts = c("contr.treatment", "contr.treatment"))
  on.exit(options(previous))

  fit <- fit_in_r(formula, data, as.vector(weights), reml)
  coefficients <- stats::coef(summary(fit))
  figures <- c(coefficients[, "Estimate"], coefficients[, "Std. Error"], stats::sigma(fit), stats::logLik(fit))
  data.frame(r = unname(figures))
}

# lm and lmer look up the name of their weights in `data`, so do.call() gives them the numbers themselves.
fit_in_r <- function(formula, data, weights, reml) {
  has_random_terms <- any(c("|", "||") %in% all.names(formula))
  if (!has_random_terms) {
    return(do.call(stats::lm, list(formula, data, weights = weights)))
  }
  if (!requireNamespace("lme4", quietly = TRUE)) {
    message <- "The cross-check needs lme4: install.packages(\"lme4\")"
    stop(errorCondition(message, class = c("pybiomass_setup_error", "pybiomass_error")))
  }
  do.call(lme4::lmer, list(formula, data, weights = weights, REML = reml))
}
