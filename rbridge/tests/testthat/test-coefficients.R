test_that("a mixed model's coefficients have lme4's values and shapes", {
  specimens <- transform(example_specimens(), taxon = factor(taxon))
  ours <- bm_fit(specimens, mixed_formula)
  theirs <- lme4::lmer(mixed_formula, specimens)
  expect_equal(fixef(ours), fixef(theirs), tolerance = 1e-4)
  expect_equal(coef(ours)$taxon, coef(theirs)$taxon, tolerance = 1e-4)
  expect_close(ranef(ours)$taxon, ranef(theirs)$taxon)
  expect_close(vcov(ours), as.matrix(vcov(theirs)))
})

test_that("a line's coefficients are lm's", {
  formula <- log(mass_mg) ~ log(area_px) + taxon
  ours <- bm_fit(example_specimens(), formula)
  theirs <- lm(formula, example_specimens())
  expect_equal(coef(ours), coef(theirs))
  expect_equal(vcov(ours), vcov(theirs))
  expect_equal(confint(ours, level = 0.9), confint(theirs, level = 0.9))
  for (parm in list(2, -1, "log(area_px)")) {
    expect_equal(confint(ours, parm), confint(theirs, parm))
  }
})

test_that("confint refuses a term that the model lacks", {
  model <- bm_fit(example_specimens(), line_formula)
  for (parm in list(3, NA, "area_px")) {
    expect_input_error(confint(model, parm), "`parm` must be among the terms")
  }
})

test_that("separate lines are named by taxon", {
  model <- bm_fit(example_specimens(), method = "ols", by = "taxon", speed = FALSE)
  expect_identical(dim(coef(model)), c(5L, 2L))
  expect_equal(unname(sqrt(diag(vcov(model)))), tidy(model)$std.error)
  expect_identical(vcov(model)["Araneae:(Intercept)", "Diptera:(Intercept)"], 0)
})

test_that("ranef and coef are lme4's objects, with its conditional variances", {
  rows <- experiment()
  for (formula in c(y ~ x + (x | g) + (1 | h), y ~ a + (x || g), y ~ x + (1 | g / plot), y ~ 1 + (1 | h) + (x | g))) {
    ours <- our_fit(formula, rows, weights = rows$w)
    theirs <- lmer_fit(formula, rows, weights = rows$w)
    expect_equal(ranef(ours), ranef(theirs), tolerance = 1e-4)
    expect_equal(ranef(ours, condVar = FALSE), ranef(theirs, condVar = FALSE), tolerance = 1e-4)
    expect_equal(coef(ours), coef(theirs), tolerance = 1e-4)
    expect_equal(as.data.frame(ranef(ours)), as.data.frame(ranef(theirs)), tolerance = 1e-4)
    expect_close(tidy(ours, "ran_vals")$std.error, as.data.frame(ranef(theirs))$condsd)
  }
  expect_s3_class(lattice::dotplot(ranef(ours))$g, "trellis")
})

test_that("a line's aliased coefficients are missing, as lm's are", {
  rows <- experiment()
  ours <- our_fit(y ~ a + copy + x, rows)
  theirs <- lm(y ~ a + copy + x, rows)
  for (accessor in c(coef, vcov, confint)) {
    expect_equal(accessor(ours), accessor(theirs))
  }
})
