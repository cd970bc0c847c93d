pairs <- twins()

test_that("R's generics give what they give for lm and lmerTest", {
  for (pair in pairs) {
    expect_alike(pair, drop1)
    expect_alike(pair, model.matrix)
    expect_alike(pair, function(model) suppressWarnings(deviance(model)))
    expect_close(hatvalues(pair$ours)[-5], hatvalues(pair$theirs))
    expect_close(cooks.distance(pair$ours)[-5], cooks.distance(pair$theirs))
    expect_identical(labels(terms(pair$ours)), labels(terms(pair$theirs)))
  }
  expect_alike(pairs$line, function(model) drop1(model, "Treatment", test = "F"))
  expect_alike(pairs$mixed, VarCorr)
})

test_that("the variances have lme4's intervals", {
  expect_alike(pairs$mixed, function(model) confint(model, "theta_", level = 0.9))
  by_bootstrap <- function(model) confint(model, ".sigma", level = 0.8, method = "boot", nsim = 20, seed = 1)
  expect_alike(pairs$mixed, by_bootstrap, tolerance = 1e-3)
  expect_alike(pairs$mixed, function(model) confint(model, method = "Wald"))
  expect_input_error(confint(pairs$line$ours, "theta_"), "has no random effects")
})

test_that("isSingular() agrees with lme4", {
  skip_if_not_installed("lme4", "2.0")
  expect_false(lme4::isSingular(pairs$mixed$ours))
  expect_true(lme4::isSingular(bm_fit(lme4::Dyestuff2, Yield ~ 1 + (1 | Batch))))
})

test_that("what R would get wrong is refused", {
  default <- bm_fit(example_specimens())
  expect_input_error(drop1(default), "Only a model without priors")
  expect_input_error(confint(default, "theta_"), "Only a model without priors")
  lines <- bm_fit(plants(), uptake ~ conc, by = "Type")
  expect_input_error(model.matrix(lines), "a line for each Type")
})

test_that("rows keep the names that they had in the table", {
  for (table in list(mtcars, data.frame(mtcars, row.names = NULL))) {
    ours <- bm_fit(table, mpg ~ wt, subset = hp > 100)
    theirs <- lm(mpg ~ wt, table, subset = hp > 100)
    expect_equal(cooks.distance(ours), cooks.distance(theirs))
    expect_equal(model.matrix(ours), model.matrix(theirs))
  }
})
