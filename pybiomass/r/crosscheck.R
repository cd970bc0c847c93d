# R's half of pybiomass/r/crosscheck.py. The R package and the rpy2 bridge both run this file.

# Takes the arguments of fit_in_r(). The rows are its estimates, their standard errors, sigma and the log-likelihood.
refit_in_r <- function(...) {
  fit <- fit_in_r(...)
  coefficients <- stats::coef(summary(fit))
  terms <- rownames(coefficients)
  figures <- c(coefficients[, "Estimate"], coefficients[, "Std. Error"], stats::sigma(fit), stats::logLik(fit))
  data.frame(term = c(terms, terms, "sigma", "log_lik"), r = unname(figures))
}
