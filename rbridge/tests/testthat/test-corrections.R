test_that("corrections come as a data frame, with NA where nothing changes", {
  frames <- data.frame(specimen = c("a", "b", "c"), taxon = factor("Diptera"), area_px = c(100, 200, 300))
  corrections <- data.frame(
    specimen = c("a", "b", "c"),
    exclude = c(TRUE, NA, NA),
    taxon = factor(c(NA, "Acari", NA)),
    sample = NA,
    area_px = c(NA, NA, 400L),
    reason = "seen"
  )
  specimens <- suppressMessages(bm_summarize(frames, corrections = corrections))
  expect_equal(specimens$specimen, c("b", "c"))
  expect_equal(as.character(specimens$taxon), c("Acari", "Diptera"))
  expect_equal(specimens$area_px, c(200, 400))
  expect_error(bm_summarize(frames, corrections = 3), "must be a path, a data frame or NULL")
})
