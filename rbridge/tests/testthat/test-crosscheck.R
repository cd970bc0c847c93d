largest_difference <- function(model) {
  max(abs(bm_crosscheck(model)$difference))
}

test_that("lm and lmer find what we found", {
  specimens <- example_specimens()
  expect_lt(largest_difference(bm_fit(specimens, mixed_formula)), 1e-4)
  expect_lt(largest_difference(bm_fit(specimens, mixed_formula, reml = FALSE)), 1e-4)
  expect_lt(largest_difference(bm_fit(specimens, method = "ols", by = "taxon", speed = FALSE)), 1e-8)
})

test_that("at the default model's variances, lmer finds the rest of it", {
  specimens <- example_specimens()
  expect_lt(largest_difference(bm_fit(specimens)), 1e-6)
  expect_lt(largest_difference(bm_fit(specimens, taxon = FALSE, speed = FALSE)), 1e-6)
  awkward <- stats::setNames(specimens[c("taxon", "area_px", "mass_mg")], c("my taxon", "area (px)", "mass_mg"))
  awkward[["area (px)"]] <- 1000 * awkward[["area (px)"]]
  expect_lt(largest_difference(bm_fit(awkward, taxon = "my taxon", size = "area (px)")), 1e-6)
})

test_that("they are given the case weights", {
  specimens <- weighted_specimens()
  line <- bm_crosscheck(bm_fit(specimens, line_formula, weights = specimens$w))
  expect_close(line$r[1:2], coef(lm(line_formula, specimens, weights = w)))
  expect_lt(max(abs(line$difference)), 1e-8)

  mixed <- bm_crosscheck(bm_fit(specimens, mixed_formula, weights = "w"))
  expect_close(mixed$r[1:2], fixef(lme4::lmer(mixed_formula, specimens, weights = w)))
  expect_lt(max(abs(mixed$difference)), 1e-4)

  expect_lt(largest_difference(bm_fit(specimens, method = "ols", by = "taxon", speed = FALSE, weights = "w")), 1e-8)
})

test_that("a predictor that is named weights is not taken for them", {
  specimens <- transform(example_specimens(), weights = area_px)
  expect_lt(largest_difference(bm_fit(specimens, log(mass_mg) ~ log(weights) + (1 | taxon))), 1e-4)
})

test_that("the user's contrasts neither change the check nor are changed by it", {
  previous <- options(contrasts = c("contr.sum", "contr.poly"))
  on.exit(options(previous))
  expect_lt(largest_difference(bm_fit(example_specimens(), log(mass_mg) ~ log(area_px) + taxon)), 1e-8)
  expect_identical(getOption("contrasts"), c("contr.sum", "contr.poly"))
})
