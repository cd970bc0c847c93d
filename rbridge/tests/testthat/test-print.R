test_that("a model and its summary print", {
  model <- bm_fit(example_specimens())
  expect_output(print(model), "mixed model")
  expect_output(print(summary(model)), "Variance components")
})

test_that("a summary names the checks that fail", {
  expect_output(print(summary(bm_fit(example_specimens(), mass_mg ~ area_px))), "Check normality")
})

test_that("a list of models prints with print's own arguments", {
  model <- bm_fit(example_specimens())
  expect_output(print(list(model, summary(model)), digits = 3, quote = FALSE), "Variance components")
})

test_that("a summary has the parts of lm's and lmerTest's", {
  rows <- experiment()
  for (formula in c(y ~ x + a + copy, y ~ 0 + x, y ~ 1)) {
    ours <- summary(our_fit(formula, rows, weights = "w"))
    theirs <- summary(lm(formula, rows, weights = w))
    for (part in c("coefficients", "sigma", "df", "r.squared", "adj.r.squared", "fstatistic")) {
      expect_equal(ours[[part]], theirs[[part]], label = part)
    }
  }
  formula <- y ~ x + c + (1 | g)
  expect_equal(coef(summary(our_fit(formula, rows))), coef(summary(lmer_fit(formula, rows))), tolerance = 1e-4)
})
