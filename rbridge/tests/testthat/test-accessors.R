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
