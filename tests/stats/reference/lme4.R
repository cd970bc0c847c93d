# Fits each case of cases.csv with lme4, and writes what the tests compare to results.json.
#
# For a case that has a file of pybiomass's variance components, the figures are lme4's at those, with no search. For
# any other they are at lme4's own optimum.
suppressMessages(library(lmerTest))
folder <- commandArgs(TRUE)[1]
quiet <- function(code) suppressWarnings(suppressMessages(code))
tight <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10, maxfun = 1e5))

# A lower-triangular root, with no negative diagonal, of a covariance that may be singular.
lower_root <- function(covariance) {
  parts <- eigen(covariance, symmetric = TRUE)
  root <- parts$vectors %*% diag(sqrt(pmax(parts$values, 0)), nrow(covariance))
  lower <- t(qr.R(qr(t(root), tol = 0)))
  lower %*% diag(ifelse(diag(lower) < 0, -1, 1), nrow(lower))
}

# lme4's theta for one random term. It names a nested group b:a, where pybiomass has a:b.
theta_of_term <- function(effects, group, components) {
  same_group <- vapply(strsplit(components$group, ":"), setequal, TRUE, strsplit(group, ":")[[1]])
  value <- setNames(components$estimate[same_group], components$term[same_group])
  correlation <- diag(length(effects))
  for (i in seq_along(effects)) {
    for (j in seq_len(i - 1)) {
      found <- value[[sprintf("cor__%s.%s", effects[j], effects[i])]]
      correlation[i, j] <- correlation[j, i] <- if (is.na(found)) 0 else found
    }
  }
  relative_sd <- value[paste0("sd__", effects)] / components$estimate[components$group == "Residual"]
  root <- lower_root(correlation * outer(relative_sd, relative_sd))
  root[lower.tri(root, diag = TRUE)]
}

figures <- function(case) {
  data <- read.csv(file.path(folder, paste0(case$name, ".csv")))
  arguments <- list(as.formula(case$formula), data, REML = case$reml, weights = data$w)
  by_default <- quiet(do.call(lme4::lmer, arguments))
  best <- quiet(do.call(lme4::lmer, c(arguments, list(control = tight))))

  ours <- file.path(folder, paste0(case$name, "-components.csv"))
  if (file.exists(ours)) {
    terms <- getME(best, "cnms")
    theta <- unname(unlist(Map(theta_of_term, terms, names(terms), list(read.csv(ours)))))
    fit <- quiet(do.call(lmer, c(arguments, list(start = list(theta = theta), control = lmerControl(optimizer = NULL)))))
  } else {
    fit <- quiet(do.call(lmer, c(arguments, list(control = tight))))
  }
  table <- summary(fit)$coefficients
  tests <- anova(fit)
  variances <- as.data.frame(VarCorr(fit))
  list(
    best_log_lik = max(logLik(by_default), logLik(best)), log_lik = as.numeric(logLik(fit)), aic = AIC(fit),
    sigma = sigma(fit), singular = isSingular(best), sd = I(sort(variances$sdcor[is.na(variances$var2)])),
    term = I(rownames(table)), estimate = I(table[, 1]), std_error = I(table[, 2]), df = I(table[, 3]),
    f = I(tests$`F value`), den_df = I(tests$DenDF), fitted = unname(fitted(fit)), hat = unname(hatvalues(fit))
  )
}

cases <- read.csv(file.path(folder, "cases.csv"))
results <- lapply(split(cases, cases$name), figures)
jsonlite::write_json(results, file.path(folder, "results.json"), digits = 10, auto_unbox = TRUE)
