test_that("simulate and the bootstrap follow set.seed", {
  model <- bm_fit(example_specimens())
  for (method in c(simulate, bm_bootstrap)) {
    set.seed(1)
    first <- method(model, 3)
    second <- method(model, 3)
    set.seed(1)
    expect_identical(method(model, 3), first)
    expect_false(identical(second, first))
    expect_identical(method(model, 3, seed = 7), method(model, 3, seed = 7))
  }
})

test_that("re.form keeps some effects, and the others are drawn with their fitted variances", {
  rows <- experiment()
  formula <- y ~ x + (1 | g / plot) + (1 | h)
  ours <- our_fit(formula, rows, weights = rows$w)
  theirs <- lmer_fit(formula, rows, weights = rows$w)
  variances <- vapply(lme4::VarCorr(theirs), as.numeric, numeric(1))
  drawn <- list(NULL, c("g", "plot:g", "h"), "h", c("g", "plot:g"))
  kept <- list(NULL, NA, ~ (1 | g / plot), ~ (1 | h))
  for (case in seq_along(kept)) {
    simulated <- simulate(ours, 4000, seed = 1, re.form = kept[[case]])
    expected <- sum(variances[drawn[[case]]]) + sigma(theirs)^2 / rows$w
    expect_equal(rowMeans(simulated), predict(theirs, re.form = kept[[case]]), tolerance = 0.005, ignore_attr = TRUE)
    expect_equal(apply(simulated, 1, var), expected, tolerance = 0.05, ignore_attr = TRUE)
  }
  expect_input_error(simulate(ours, conditional = TRUE, re.form = NA), "`conditional` does not apply")
})
