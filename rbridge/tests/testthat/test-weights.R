test_that("case weights give lm's and lmer's fits", {
  specimens <- weighted_specimens()
  pairs <- list(
    list(bm_fit(specimens, line_formula, weights = w), lm(line_formula, specimens, weights = w)),
    list(bm_fit(specimens, mixed_formula, weights = w), lme4::lmer(mixed_formula, specimens, weights = w))
  )
  for (pair in pairs) {
    ours <- pair[[1]]
    theirs <- pair[[2]]
    expect_close(tidy(ours)$estimate, coef(summary(theirs))[, "Estimate"])
    expect_close(tidy(ours)$std.error, coef(summary(theirs))[, "Std. Error"])
    expect_close(logLik(ours), logLik(theirs))
    expect_close(na.omit(weights(ours)), weights(theirs))
  }
})

test_that("they can be a name, a vector or an expression, and the table comes first as in lm", {
  specimens <- weighted_specimens()
  expected <- coef(lm(line_formula, specimens, weights = w))
  w <- rep(1, nrow(specimens))
  name <- "w"
  power <- 0.5
  expect_equal(coef(bm_fit(specimens, line_formula, weights = "w")), expected)
  expect_equal(coef(bm_fit(specimens, line_formula, weights = name)), expected)
  expect_equal(coef(bm_fit(specimens, line_formula, weights = ~w)), expected)
  expect_equal(coef(bm_fit(specimens, line_formula, weights = specimens[, "w"])), expected)
  expect_equal(coef(bm_fit(specimens, line_formula, weights = (w^2)^power)), expected)
  expect_identical(glance(bm_fit(specimens, line_formula, weights = w))$weights, "w")
})

test_that("they reach the fit through the dots of another function", {
  specimens <- weighted_specimens()
  expected <- bm_cross_validate(specimens, line_formula, weights = "w")$pred_median
  expect_false(isTRUE(all.equal(bm_cross_validate(specimens, line_formula)$pred_median, expected)))
  expect_equal(bm_cross_validate(specimens, line_formula, weights = 2 * w)$pred_median, expected)
  by_lapply <- lapply(list(specimens), bm_cross_validate, line_formula, weights = specimens$w)
  expect_equal(by_lapply[[1]]$pred_median, expected)
})

test_that("a row with a weight of zero, or none, is left out with a warning", {
  specimens <- weighted_specimens()
  counts <- specimens$n_frames
  counts[which(!is.na(specimens$mass_mg))[1:2]] <- c(NA, 0L)
  expect_warning(ours <- bm_fit(specimens, line_formula, weights = counts), "2 rows", class = "pybiomass_warning")
  theirs <- lm(log(mass_mg) ~ log(area_px), specimens, weights = counts)
  expect_equal(coef(ours), coef(theirs))
  expect_equal(nobs(ours), nobs(theirs))
  expect_lt(max(abs(bm_crosscheck(ours)$difference)), 1e-8)
})

test_that("anything else is refused", {
  specimens <- weighted_specimens()
  for (given in list(1:3, specimens$w > 1, -specimens$w, factor(specimens$w), specimens["w"], "no such column")) {
    expect_input_error(bm_fit(specimens, line_formula, weights = given), "`weights`")
  }
})
