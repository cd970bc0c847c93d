# R's half of pybiomass/r/crosscheck.py. The R package and the rpy2 bridge both run this file.

# Fits one regression with lm or lmer. The rows are its estimates, their standard errors, sigma and the log-likelihood.
refit_in_r <- function(formula, data, weights, reml, covariances) {
  # pybiomass has parsed this formula, and allows only arithmetic and a few functions in it. Its environment is a new
  # one, because lmer writes the weights there.
  formula <- stats::as.formula(formula, env = new.env(parent = asNamespace("stats")))
  previous <- options(contrasts = c("contr.treatment", "contr.treatment"))
  on.exit(options(previous))

  fit <- fit_in_r(formula, data, as.vector(weights), reml, covariances)
  coefficients <- stats::coef(summary(fit))
  figures <- c(coefficients[, "Estimate"], coefficients[, "Std. Error"], stats::sigma(fit), stats::logLik(fit))
  data.frame(r = unname(figures))
}

# lm and lmer look up the name of their weights in `data`, so do.call() gives them the numbers themselves.
fit_in_r <- function(formula, data, weights, reml, covariances) {
  has_random_terms <- any(c("|", "||") %in% all.names(formula))
  if (!has_random_terms) {
    return(do.call(stats::lm, list(formula, data, weights = weights)))
  }
  if (!requireNamespace("lme4", quietly = TRUE)) {
    message <- "The cross-check needs lme4: install.packages(\"lme4\")"
    stop(errorCondition(message, class = c("pybiomass_setup_error", "pybiomass_error")))
  }
  arguments <- list(formula, data, weights = weights, REML = reml)
  if (nrow(covariances) == 0) {
    return(do.call(lme4::lmer, arguments))
  }
  arguments$control <- lme4::lmerControl(
    optimizer = NULL, calc.derivs = FALSE, check.conv.singular = "ignore", check.scaleX = "ignore",
    check.nlev.gtr.1 = "ignore", check.nobs.vs.nlev = "ignore", check.nobs.vs.nRE = "ignore"
  )
  blocks <- do.call(lme4::lFormula, arguments)$reTrms$cnms
  theta <- Map(held_theta, names(blocks), blocks, MoreArgs = list(covariances = covariances))
  do.call(lme4::lmer, c(arguments, list(start = list(theta = unname(unlist(theta))))))
}

# lme4's parameters for one block of random effects: the lower triangle of the Cholesky factor of their covariance.
held_theta <- function(group, terms, covariances) {
  own <- covariances[gsub("`", "", covariances$group) == gsub("`", "", group), ]
  as_r_spells <- function(labels) vapply(labels, function(label) deparse1(str2lang(label), backtick = TRUE), "")
  covariance <- tapply(own$value, list(as_r_spells(own$first), as_r_spells(own$second)), sum)
  terms <- as_r_spells(terms)
  root <- t(chol(covariance[terms, terms, drop = FALSE]))
  root[lower.tri(root, diag = TRUE)]
}
