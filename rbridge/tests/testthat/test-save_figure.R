skip_if_not_installed("ggplot2", "3.5.0")

test_that("a restyled figure is saved with its changes, at its own size unless told otherwise", {
  figure <- bm_plot_totals(made_up_totals(sample = 1:20))
  black <- ggplot2::theme(panel.background = ggplot2::element_rect(fill = "black"))
  path <- tempfile(fileext = ".png")
  bm_save_figure(figure + black, path, dpi = 50)
  expect_identical(dim(png::readPNG(path))[1:2], c(235L, 300L))
  expect_lt(mean(png::readPNG(path)[, , 1]), 0.5)
  bm_save_figure(figure, path, width = 2, dpi = 50)
  expect_identical(dim(png::readPNG(path))[1:2], c(235L, 100L))
})

test_that("the suffix gives the format, and the name is taken as it stands", {
  figure <- bm_plot_masses(example_specimens())
  for (format in list(c(".PDF", "%PDF"), c(".svg", "<?xm"))) {
    path <- tempfile("95%d", fileext = format[[1]])
    expect_invisible(bm_save_figure(figure, path))
    expect_identical(rawToChar(readBin(path, "raw", 4)), format[[2]])
  }
  expect_input_error(bm_save_figure(figure, tempfile(fileext = ".doc")), ".png")
  expect_input_error(bm_save_figure(figure, tempfile(fileext = ".png"), width = 0), "`width`")
  expect_input_error(bm_save_figure(figure), "`path` is needed")
})

test_that("a figure that cannot be drawn leaves the old file as it was", {
  path <- tempfile(fileext = ".png")
  writeLines("old", path)
  expect_error(bm_save_figure(bm_plot_masses(example_specimens()) + ggplot2::facet_wrap(~absent), path), "absent")
  expect_identical(readLines(path), "old")
})
