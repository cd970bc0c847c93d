test_that("`sample_from` takes a pattern, a vector of sources or a sheet", {
  frames <- data.frame(specimen = c("S1_a", "S2_a"), area_px = 900, station = "Up", collection_date = "14/05/2024")
  samples <- function(source) suppressMessages(bm_summarize(frames, sample_from = source))$sample
  expect_identical(samples("{sample}_*"), c("S1", "S2"))
  expect_identical(samples(c("station", "date")), rep("Up_2024-05-14", 2))
  sheet <- data.frame(specimen = frames$specimen, sample = factor(c("B", "A"), c("B", "A")))
  expect_identical(samples(sheet), sheet$sample)
})

test_that("counted rows in the parts of a sample are summed", {
  weighed <- data.frame(length_mm = c(2, 3, 4, 6, 8), mass_mg = c(0.04, 0.13, 0.33, 1.1, 2.5))
  model <- suppressMessages(bm_fit(weighed))
  tallies <- data.frame(sample = "A", part = factor(c("coarse", "fine")), length_mm = c(7, 3), count = c(2L, 5L))
  sheet <- data.frame(sample = factor("A"), part = tallies$part, fraction = c(1, 0.25), area_m2 = 0.5)
  totals <- suppressMessages(bm_totals(model, tallies, by = sample, samples = sheet))
  expect_equal(totals$n_per_m2, (2 + 5 * 4) / 0.5)
  expect_equal(totals$biomass_mg_m2, sum(predict(model, tallies)$pred_mean * c(2, 20)) / 0.5)
})
