# Fits a formula to a table by lm, with case weights if it has `w`, and prints what the tests compare.
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1])
weight <- if (is.null(data$w)) rep(1, nrow(data)) else data$w
fit <- lm(as.formula(arguments[2]), data, weights = weight)
table <- coef(summary(fit))
x <- model.matrix(fit)
y <- model.response(model.frame(fit))
pearson <- residuals(fit, "pearson")
centred <- fitted(fit) - if (attr(terms(fit), "intercept")) mean(fitted(fit)) else 0
predictors <- x[, apply(x, 2, sd) > 0, drop = FALSE]
has_vif <- attr(terms(fit), "intercept") == 1 && ncol(predictors) > 1

figures <- list(
  term = rownames(table),
  table = unname(cbind(table, confint(fit))),
  r_squared = summary(fit)$r.squared,
  fit = c(sigma(fit), logLik(fit), AIC(fit), BIC(fit)),
  rows = unname(cbind(residuals(fit), rstandard(fit), rstudent(fit), hatvalues(fit), cooks.distance(fit))),
  interval = unname(exp(predict(fit, data, interval = "prediction", level = 0.9, weights = weight))),
  checks = c(
    shapiro.test(pearson)$statistic,
    nrow(data) * summary(lm(pearson^2 ~ x))$r.squared,
    anova(lm(y ~ 0 + x, weights = weight), lm(y ~ 0 + x + I(centred^2), weights = weight))$F[2]
  ),
  vif = if (has_vif) max(diag(solve(cor(predictors)))) else numeric()
)
cat(jsonlite::toJSON(figures, digits = NA))
