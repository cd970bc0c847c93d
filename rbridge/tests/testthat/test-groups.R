skip_if_not_installed("dplyr")

grouped <- function(table, ...) dplyr::group_by(table, ...)

test_that("groups are the `by` of every sum", {
  specimens <- example_specimens()
  samples <- example_samples()
  model <- bm_fit(specimens)
  by_taxon <- grouped(specimens, taxon)
  expect_identical(bm_totals(by_taxon, model), bm_totals(model, specimens, by = "taxon"))
  expect_identical(bm_total_draws(model, by_taxon, draws = 3), bm_total_draws(model, specimens, "taxon", draws = 3))
  expect_identical(
    suppressWarnings(bm_sample_means(by_taxon, model, grouped(samples, site))),
    suppressWarnings(bm_sample_means(model, specimens, samples, by = c("taxon", "site")))
  )
  page <- bm_report(grouped(specimens, n_cameras), model, tempfile(fileext = ".html"))
  expect_match(readLines(page, warn = FALSE), "Totals by n_cameras", all = FALSE)
})

test_that("`by` adds to the groups", {
  specimens <- example_specimens()
  model <- bm_fit(specimens)
  both <- bm_totals(model, specimens, by = c("sample", "taxon"))
  expect_identical(bm_totals(grouped(specimens, sample), model, by = taxon), both)
  expect_identical(bm_totals(grouped(specimens, sample), model, by = ~ sample + taxon), both)
})

test_that("groups name a matrix's rows, unless they are its columns", {
  specimens <- transform(example_specimens(), half = c("a", "b"))
  model <- bm_fit(specimens)
  by_half <- bm_biomass_matrix(model, specimens, rows = "half")
  expect_identical(bm_biomass_matrix(grouped(specimens, half), model), by_half)
  expect_identical(bm_biomass_matrix(grouped(specimens, half, taxon), model), by_half)
  expect_identical(bm_biomass_matrix(grouped(specimens, taxon), model), bm_biomass_matrix(model, specimens))
})

test_that("a fit says that it takes the group as `by`, and refuses two", {
  specimens <- example_specimens()
  expect_message(model <- bm_fit(grouped(specimens, taxon), method = "ols"), 'by = "taxon" is used')
  expect_identical(tidy(model), tidy(bm_fit(specimens, method = "ols", by = "taxon")))
  expect_input_error(bm_fit(grouped(specimens, taxon, sample)), "there are 'taxon', 'sample'")
  expect_input_error(bm_fit(grouped(specimens, taxon), by = "sample"), "there are 'taxon', 'sample'")
  expect_message(scores <- bm_evaluate(grouped(specimens, sample), folds = 2, draws = 0), 'by = "sample"')
  expect_contains(scores$scheme, "sample left out")
})

test_that("a group that the formula names leaves the model as it is written", {
  specimens <- example_specimens()
  for (formula in list(mixed_formula, "log(mass_mg) ~ log(area_px) * taxon")) {
    expect_message(model <- bm_fit(grouped(specimens, taxon), formula), "are in the formula")
    expect_identical(tidy(model), tidy(bm_fit(specimens, formula)))
  }
})

test_that("update keeps the `by` that came from groups, even where their table is gone", {
  fit_own <- function(own_table) suppressMessages(bm_fit(own_table, line_formula))
  model <- fit_own(grouped(example_specimens(), taxon))
  expect_identical(tidy(update(model)), tidy(model))
})

test_that("held-out rows stay grouped, and are scored by group in place of the default", {
  expect_message(held_out <- bm_cross_validate(grouped(example_specimens(), sample)), 'by = "sample"')
  expect_identical(dplyr::group_vars(held_out), "sample")
  plain <- as.data.frame(held_out)
  expect_identical(bm_metrics(held_out, draws = 0), bm_metrics(plain, "sample", draws = 0))
  expect_identical(bm_compare_groups(held_out, draws = 9), bm_compare_groups(plain, "sample", draws = 9))
})

test_that("groups that cannot be used are refused, and those that make no difference are mentioned", {
  specimens <- example_specimens()
  model <- bm_fit(specimens)
  expect_input_error(bm_recalibrate(model, grouped(specimens, taxon)), "`specimens` is grouped")
  expect_input_error(bm_totals(dplyr::rowwise(specimens), model), "`specimens` is rowwise()")
  expect_message(estimates <- predict(model, grouped(specimens, taxon)), "groups \\('taxon'\\) make no difference")
  expect_identical(estimates, predict(model, specimens))
})
