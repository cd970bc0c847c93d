test_that("models come one by one or in a list, and those with no name are numbered", {
  line <- bm_fit(example_specimens(), line_formula)
  mixed <- bm_fit(example_specimens(), mixed_formula)
  ranked <- bm_compare_models(line, by_taxon = mixed, folds = 0)
  expect_identical(ranked$model, c("by_taxon", "model 1"))
  expect_identical(bm_compare_models(list(line, by_taxon = mixed), folds = 0), ranked)
  expect_input_error(bm_compare_models(line, mixed, fold = 3), "`fold` does not apply")
})
