test_that("the examples have as many rows as were asked for, and leave R's generator alone", {
  set.seed(1)
  state <- .Random.seed
  expect_identical(nrow(bm_example(15)$specimens), 15L)
  expect_identical(nrow(bm_example_pasture(7)), 7L)
  expect_identical(.Random.seed, state)
})

test_that("their arguments are checked", {
  expect_input_error(bm_example(images = "yes"), "`images` must be TRUE or FALSE")
  expect_input_error(bm_example_pasture(2.5), "`quadrats` must be a whole number")
})
