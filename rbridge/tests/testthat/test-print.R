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
