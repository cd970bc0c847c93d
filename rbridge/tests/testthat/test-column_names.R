keys_of <- function(totals) names(totals)[seq_len(match("n", names(totals)) - 1)]

test_that("columns need no quotes, even where a function or a variable has their name", {
  specimens <- example_specimens()
  model <- bm_fit(specimens)
  sheet <- tempfile(fileext = ".csv")
  bm_write_table(example_samples(), sheet)
  taxon <- c("Asellus", "Baetis")
  expect_identical(keys_of(bm_totals(model, specimens, by = taxon)), "taxon")
  expect_identical(keys_of(bm_totals(specimens, model, sample)), "sample")
  expect_identical(keys_of(bm_totals(model, specimens, by = c(site, "taxon"), samples = sheet)), c("site", "taxon"))
  expect_identical(glance(bm_fit(specimens, split = sample))$split, "sample")
  expect_identical(
    bm_cross_validate(specimens, method = "ols", by = taxon),
    bm_cross_validate(specimens, method = "ols", by = "taxon")
  )
})

test_that("a variable that holds names is still used", {
  specimens <- example_specimens()
  model <- bm_fit(specimens)
  summed <- function(taxon) keys_of(bm_totals(model, specimens, by = taxon))
  expect_identical(summed("sample"), "sample")
  expect_identical(summed(NULL), character())
  expect_input_error(summed("sampel"), "no column 'sampel'")
  totals <- lapply(c("sample", "taxon"), bm_totals, model = model, specimens = specimens)
  expect_identical(lapply(totals, keys_of), list("sample", "taxon"))
  place <- "sample"
  expect_identical(keys_of(bm_totals(model, specimens, by = c(place, taxon))), c("sample", "taxon"))
})

test_that("anything else gets a message that says what to write", {
  specimens <- example_specimens()
  model <- bm_fit(specimens)
  expect_input_error(bm_totals(model, specimens, by = taxa), "no column 'taxa'. Did you mean 'taxon'?")
  expect_input_error(bm_totals(model, specimens, by = area_px > 5), "Write columns' names, as in by = \"site\"")
})
