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

test_that("each of DHARMa's arguments keeps the random effects", {
  model <- bm_fit(example_specimens(), mixed_formula)
  spread <- function(...) mean(apply(DHARMa::getSimulations(model, 500, ...), 1, sd))
  set.seed(1)
  expect_equal(spread(conditional = TRUE), sigma(model), tolerance = 0.05)
  expect_equal(spread(simulateREs = "conditional"), sigma(model), tolerance = 0.05)
  expect_equal(spread(re.form = NULL), sigma(model), tolerance = 0.05)
  expect_gt(spread(), 1.5 * sigma(model))
  expect_gt(spread(re.form = NA), 1.5 * sigma(model))
  expect_input_error(spread(conditional = TRUE, simulateREs = "unconditional"), "`conditional` does not apply")
})

test_that("a refit is lme4's", {
  ours <- bm_fit(example_specimens(), mixed_formula)
  response <- DHARMa::getSimulations(ours, 2, type = "refit")[[1]]
  theirs <- lme4::lmer(y ~ log(area_px) + (1 | taxon), data.frame(model.frame(ours), y = response))
  expect_close(fixef(DHARMa::getRefit(ours, response)), fixef(theirs))
})

test_that("DHARMa refits a formula or the default model", {
  for (model in list(bm_fit(example_specimens(), mixed_formula), bm_fit(example_specimens()))) {
    residuals <- scaled_residuals(model, n = 5, refit = TRUE, re.form = NULL)
    expect_false(anyNA(residuals$refittedPearsonResiduals))
    expect_equal(sd(residuals$refittedResiduals), sd(residuals$fittedResiduals), tolerance = 0.2)
  }
})
