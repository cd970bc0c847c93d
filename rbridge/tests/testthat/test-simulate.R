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
