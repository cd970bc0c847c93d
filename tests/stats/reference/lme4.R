# Fits each case of cases.csv with lmerTest, and writes what the tests compare.
suppressMessages(library(lmerTest))
folder <- commandArgs(TRUE)[1]
cases <- read.csv(file.path(folder, "cases.csv"))
results <- lapply(seq_len(nrow(cases)), function(i) {
  data <- read.csv(file.path(folder, paste0(cases$name[i], ".csv")))
  formula <- as.formula(cases$formula[i])
  # A tight stopping rule, so that "the same optimum" means the same estimates. The default rule's likelihood counts too.
  tight <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10, maxfun = 1e5))
  quiet <- function(code) suppressWarnings(suppressMessages(code))
  plain <- quiet(lme4::lmer(formula, data, REML = cases$reml[i]))
  fit <- quiet(lmer(formula, data, REML = cases$reml[i], control = tight))
  table <- summary(fit)$coefficients
  tests <- anova(fit, type = "marginal")
  list(
    best = max(logLik(plain), logLik(fit)), log_lik = as.numeric(logLik(fit)), aic = AIC(fit), sigma = sigma(fit),
    term = I(rownames(table)), estimate = I(table[, 1]), std_error = I(table[, 2]), df = I(table[, 3]),
    fitted = unname(fitted(fit)), hat = unname(hatvalues(fit)), singular = isSingular(fit),
    sd = I(with(as.data.frame(VarCorr(fit)), sdcor[is.na(var2)])), f = I(tests$`F value`), den_df = I(tests$DenDF)
  )
})
jsonlite::write_json(setNames(results, cases$name), file.path(folder, "results.json"), digits = NA, auto_unbox = TRUE)
