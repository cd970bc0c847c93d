# DHARMa warns of any class that it does not know.
scaled_residuals <- function(model, ...) {
  suppressWarnings(DHARMa::simulateResiduals(model, ...))
}

test_that("DHARMa finds a sound model sound", {
  model <- bm_fit(example_specimens())
  residuals <- scaled_residuals(model)
  expect_length(residuals$scaledResiduals, nobs(model))
  expect_gt(DHARMa::testUniformity(residuals, plot = FALSE)$p.value, 0.01)
})

test_that("DHARMa is given the observed response, and the fixed part alone", {
  ours <- bm_fit(example_specimens(), mixed_formula)
  theirs <- lme4::lmer(mixed_formula, example_specimens())
  expect_close(DHARMa::getObservedResponse(ours), lme4::getME(theirs, "y"))
  expect_close(DHARMa::getFitted(ours), predict(theirs, re.form = NA))
})

test_that("either of DHARMa's arguments keeps the random effects", {
  model <- bm_fit(example_specimens(), mixed_formula)
  spread <- function(...) mean(apply(DHARMa::getSimulations(model, 500, ...), 1, sd))
  set.seed(1)
  expect_equal(spread(conditional = TRUE), sigma(model), tolerance = 0.05)
  expect_equal(spread(simulateREs = "conditional"), sigma(model), tolerance = 0.05)
  expect_gt(spread(), 1.5 * sigma(model))
  expect_input_error(spread(conditional = TRUE, simulateREs = "unconditional"), "`conditional` does not apply")
})

test_that("lme4's arguments are refused", {
  model <- bm_fit(example_specimens(), mixed_formula)
  expect_input_error(scaled_residuals(model, re.form = NULL), "`re.form` does not apply")
  expect_input_error(scaled_residuals(model, refit = TRUE), "`refit` does not apply")
})
