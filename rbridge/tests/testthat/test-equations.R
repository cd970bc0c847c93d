test_that("the shipped equations give estimates, say which they are, and survive saveRDS", {
  animals <- data.frame(taxon = factor(c("Deleatidium sp.", "Cloeon dipterum")), length_mm = 5)
  file <- tempfile(fileext = ".rds")
  saveRDS(bm_from_equations(without = c("Benke", "Telles"), ash_share = 0.1), file)
  model <- readRDS(file)

  estimates <- predict(model, animals)
  expect_equal(estimates$equation_taxon, c("Deleatidium", "Baetidae"))
  expect_equal(estimates$pred_median[1], 0.9 * exp(-5.38) * 5^3.0555, tolerance = 1e-3)
  expect_equal(bm_totals(model, animals, by = "taxon")$biomass_mg, rev(estimates$pred_mean))
  expect_false(any(grepl("Benke", tidy(model)$source)))
  expect_output(print(model), "provisional")
})
