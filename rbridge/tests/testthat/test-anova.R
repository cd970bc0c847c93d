test_that("each term is tested given all the others", {
  formula <- log(mass_mg) ~ log(area_px) + taxon
  ours <- anova(bm_fit(example_specimens(), formula))
  theirs <- drop1(lm(formula, example_specimens()), test = "F")[-1, ]
  expect_identical(rownames(ours), rownames(theirs))
  expect_equal(ours$`F value`, theirs$`F value`)
})

test_that("models are compared as lme4 compares them, under the names that they were given", {
  specimens <- example_specimens()
  line <- bm_fit(specimens, line_formula)
  ours <- anova(line, by_taxon = bm_fit(specimens, mixed_formula))
  theirs <- suppressMessages(anova(lme4::lmer(mixed_formula, specimens), lm(line_formula, specimens)))
  expect_identical(rownames(ours), c("line", "by_taxon"))
  for (column in c("npar", "AIC", "logLik", "Chisq")) {
    expect_close(ours[[column]], theirs[[column]])
  }
})

test_that("what is not one of our models is refused as it was written", {
  line <- bm_fit(example_specimens(), line_formula)
  expect_input_error(anova(line, line, refit = FALSE), "`refit` does not apply to anova()")
  expect_input_error(anova(line, lm(dist ~ speed, cars)), "`lm(dist ~ speed, cars)` does not apply")
})
