# Refits one regression in R. The R package and the rpy2 bridge both run this file.

refit_in_r <- function(formula, data, reml) {
  # pybiomass has parsed this formula, and allows only arithmetic and a few functions in it.
  formula <- stats::as.formula(formula, env = asNamespace("stats"))
  old <- options(contrasts = c("contr.treatment", "contr.treatment"))
  on.exit(options(old))
  mixed <- any(c("|", "||") %in% all.names(formula))
  if (mixed && !requireNamespace("lme4", quietly = TRUE)) {
    stop(errorCondition("The cross-check needs lme4: install.packages(\"lme4\")", class = "pybiomass_error"))
  }
  fit <- if (mixed) lme4::lmer(formula, data, REML = reml) else stats::lm(formula, data)
  table <- stats::coef(summary(fit))
  data.frame(
    term = c(rownames(table), rownames(table), "sigma", "log_lik"),
    quantity = rep(c("estimate", "std_error", "fit"), c(nrow(table), nrow(table), 2)),
    r = unname(c(table[, 1], table[, 2], stats::sigma(fit), stats::logLik(fit)))
  )
}
