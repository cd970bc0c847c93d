test_that("the matrix is aligned with a shuffled sheet, so that vegan tests what was meant", {
  skip_if_not_installed("vegan")
  withr::local_seed(1)
  samples <- data.frame(sample = paste0("S", 1:12), site = rep(c("up", "down"), each = 6), area_m2 = 0.1)
  samples$fraction <- c(1, 0.5, 0.25)
  animals <- data.frame(sample = rep(samples$sample, 20), area_px = rlnorm(240, 8, 0.4))
  is_up <- animals$sample %in% samples$sample[samples$site == "up"]
  animals$taxon <- ifelse(runif(240) < ifelse(is_up, 0.7, 0.2), "mayfly", c("worm", "midge", "worm", "snail", "midge"))
  animals$mass_mg <- animals$area_px^1.4 * rlnorm(240, -11, 0.2)
  model <- bm_fit(animals, line_formula)
  shuffled <- samples[sample(12), ]
  by_hand <- tapply(animals$mass_mg, animals[c("sample", "taxon")], sum, default = 0)[shuffled$sample, ]
  by_hand <- by_hand / shuffled$fraction / shuffled$area_m2
  expected <- vegan::adonis2(by_hand ~ site, shuffled, permutations = 0)

  for (sheet in list(shuffled, transform(shuffled, sample = factor(sample), site = factor(site)))) {
    biomass <- bm_biomass_matrix(model, animals, samples = sheet)
    expect_identical(rownames(biomass), shuffled$sample)
    expect_equal(as.matrix(biomass), by_hand, ignore_attr = TRUE)
    expect_equal(vegan::adonis2(biomass ~ site, sheet, permutations = 0)$F, expected$F)
  }
})

test_that("several keys name the rows, and are kept with their levels and dates", {
  specimens <- example_specimens()
  samples <- example_samples()
  samples$site <- ordered(samples$site, rev(sort(unique(samples$site))))
  samples$date <- as.Date("2024-05-01") - seq_len(nrow(samples))
  model <- bm_fit(specimens)
  biomass <- bm_biomass_matrix(model, specimens, rows = c(site, date), samples = samples)
  expect_identical(rownames(biomass), paste(samples$site, samples$date, sep = "_"))
  expect_equal(attr(biomass, "keys"), samples[c("site", "date")], ignore_attr = "row.names")

  totals <- bm_totals(model, specimens, by = c(site, date), samples = samples)
  expect_identical(totals$site, sort(samples$site))
  expect_s3_class(totals$date, "Date")
})
