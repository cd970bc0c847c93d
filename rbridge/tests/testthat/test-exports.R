test_that("two exports with the same names give twice the animals", {
  root <- tempfile()
  bm_simulate(file.path(root, "may"), 4, images = FALSE, faults = FALSE, seed = 1)
  bm_simulate(file.path(root, "june"), 4, images = FALSE, faults = FALSE, seed = 2)
  may <- bm_read_frames(file.path(root, "may"))
  june <- bm_read_frames(file.path(root, "june"))

  expect_warning(stacked <- bm_summarize(rbind(may, june)), "used in several exports")
  expect_equal(stacked$specimen, paste0(rep(c("may", "june"), each = 4), "/sim000", 1:4))
  expect_equal(stacked$export, rep(c("may", "june"), each = 4))
  expect_equal(stacked$area_px, c(bm_summarize(may)$area_px, bm_summarize(june)$area_px))

  expect_warning(together <- bm_read_frames(root), "used in several exports")
  expect_setequal(bm_summarize(together)$specimen, stacked$specimen)

  file <- tempfile(fileext = ".csv")
  utils::write.csv(rbind(may, june), file, row.names = FALSE)
  expect_warning(read_back <- bm_summarize(utils::read.csv(file)), "used in several exports")
  expect_equal(read_back$area_px, stacked$area_px)
})
