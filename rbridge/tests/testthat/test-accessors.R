test_that("a mixed model's accessors agree with lme4's", {
  ours <- bm_fit(example_specimens(), mixed_formula)
  theirs <- lme4::lmer(mixed_formula, example_specimens(), na.action = na.exclude)
  for (accessor in c(fitted, residuals, logLik, AIC, BIC, nobs, sigma, formula)) {
    expect_close(accessor(ours), accessor(theirs))
  }
})

test_that("a line's accessors agree with lm's", {
  ours <- bm_fit(example_specimens(), line_formula)
  theirs <- lm(line_formula, example_specimens(), na.action = na.exclude)
  for (accessor in c(fitted, residuals, logLik, AIC, BIC, nobs, sigma, formula, weights)) {
    expect_equal(accessor(ours), accessor(theirs), ignore_attr = TRUE)
  }
  expect_equal(coef(lm(line_formula, model.frame(ours))), coef(theirs))
})

test_that("AIC and BIC set a model beside another package's", {
  ours <- bm_fit(example_specimens(), line_formula)
  theirs <- lm(line_formula, example_specimens())
  expect_equal(AIC(ours, theirs), data.frame(df = 3, AIC = rep(AIC(theirs), 2), row.names = c("ours", "theirs")))
  expect_equal(BIC(ours, theirs)$BIC, rep(BIC(theirs), 2))
  expect_equal(AIC(ours, k = 3), AIC(theirs, k = 3))
})

test_that("a robust fit has no likelihood", {
  expect_input_error(AIC(bm_fit(example_specimens(), line_formula, robust = TRUE)), "no likelihood")
})

test_that("each type of residual is lme4's or lm's", {
  rows <- experiment()
  formula <- y ~ x + (1 | g) + (1 | h)
  ours <- our_fit(formula, rows, weights = rows$w)
  theirs <- lmer_fit(formula, rows, weights = rows$w)
  for (type in c("response", "working", "pearson", "deviance")) {
    expect_close(residuals(ours, type), residuals(theirs, type))
    expect_close(residuals(ours, type, scaled = TRUE), residuals(theirs, type, scaled = TRUE))
    expect_close(residuals(our_fit(y ~ x, rows, weights = "w"), type), residuals(lm(y ~ x, rows, weights = w), type))
  }
  expect_input_error(residuals(ours, "partial"), "`type` must be")
})

test_that("either likelihood can be had of any fit, and so can the residual degrees of freedom", {
  rows <- experiment()
  formula <- y ~ x + a + (x | g)
  line <- our_fit(y ~ x + a, rows, weights = "w")
  their_line <- lm(y ~ x + a, rows, weights = w)
  for (fitted_by in c(TRUE, FALSE)) {
    ours <- our_fit(formula, rows, weights = rows$w, reml = fitted_by)
    theirs <- lmer_fit(formula, rows, weights = rows$w, REML = fitted_by)
    for (asked in c(TRUE, FALSE)) {
      expect_equal(logLik(ours, REML = asked), logLik(theirs, REML = asked), tolerance = 1e-6)
      expect_equal(logLik(line, REML = asked), logLik(their_line, REML = asked))
    }
  }
  expect_equal(df.residual(ours), df.residual(theirs))
  expect_equal(df.residual(line), df.residual(their_line))
})
