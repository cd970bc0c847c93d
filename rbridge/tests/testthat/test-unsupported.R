test_that("a model that is not of mass says what it has instead", {
  model <- bm_fit_pasture(bm_example_pasture())
  expect_input_error(coef(model), "(pasture) has no coef(). It has predict(), tidy() and glance().")
  expect_input_error(family(model), "(pasture) has no family()")
})
