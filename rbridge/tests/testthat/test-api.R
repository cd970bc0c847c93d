test_that("totals take the data or the model first, and suit vegan", {
  specimens <- example_specimens()
  model <- bm_fit(specimens)
  totals <- bm_totals(model, specimens, by = c("sample", "taxon"))
  expect_identical(specimens |> bm_totals(model, by = ~ sample + taxon), totals)
  matrix <- bm_biomass_matrix(model, specimens)
  expect_equal(sum(matrix), sum(totals$biomass_mg))
  expect_named(vegan::diversity(matrix), paste0("S", 1:4))
})

test_that("sample means take a factor's level, a date or a named column as the reference", {
  specimens <- example_specimens()
  model <- bm_fit(specimens)
  samples <- data.frame(
    sample = paste0("S", 1:4), area_m2 = 0.1,
    site = factor(c("Up", "Up", "Down", "Down"), levels = c("Up", "Down", "Unvisited")),
    date = as.Date(c("2024-05-01", "2024-06-01"))
  )
  sites <- specimens |> bm_sample_means(model, samples, by = ~site, reference = "Up")
  expect_identical(as.character(sites$site), c("Up", "Down"))
  expect_equal(sites$ratio, sites$mean_mg_m2 / sites$mean_mg_m2[[1]])
  expect_identical(is.na(sites$p_value), c(TRUE, FALSE))
  expect_identical(bm_sample_means(model, specimens, samples, "site", reference = list(site = "Up")), sites)

  dates <- bm_sample_means(model, specimens, samples, by = "date", reference = as.Date("2024-06-01"))
  expect_identical(dates$date[dates$ratio == 1], as.Date("2024-06-01"))
  expect_identical(bm_sample_means(model, specimens, samples, by = "date", reference = "2024-06-01"), dates)
})

test_that("the lake invertebrates give the reference values", {
  folder <- Sys.getenv("PYBIOMASS_TEST_DATA")
  skip_if(folder == "", "PYBIOMASS_TEST_DATA does not name the folder of real data")
  lake <- read.csv(file.path(folder, "lake-invertebrates", "length_mass_data_archive.csv"), stringsAsFactors = TRUE)
  model <- lake |>
    subset(no_ind == 1 & BD == "BL" & M_type == "DM") |>
    bm_fit(log(M_ind) ~ log(length_ind) + (log(length_ind) | Taxon))
  expect_equal(c(logLik(model), sigma(model)), c(-386.70267, 0.449836), tolerance = 1e-7)
  expect_equal(tidy(model)$estimate, c(-5.773534, 2.515013), tolerance = 1e-5)
  expect_equal(tidy(model)$std.error, c(0.259139, 0.104593), tolerance = 1e-4)
  expect_equal(tidy(model)$df, c(24.19, 11.69), tolerance = 1e-3)
})
