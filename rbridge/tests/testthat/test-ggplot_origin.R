skip_if_not_installed("ggplot2", "3.5.0")
skip_if(getRversion() < "4.3")

test_that("plotnine's layers give the plotnine figure", {
  gg <- bm_plotnine()
  figure <- bm_plot_masses(example_specimens())
  invisible(gc())
  restyled <- figure + gg$labs(title = "restyled") + gg$theme_minimal()
  expect_s3_class(restyled, "bm_figure")
  expect_identical(restyled$plot$labels$title, "restyled")
  expect_input_error(restyled + ggplot2::theme_bw(), "Only plotnine's own layers")
})

test_that("they are refused where that would undo a change", {
  theme <- bm_plotnine()$theme_minimal()
  figure <- bm_plot_masses(example_specimens())
  expect_input_error(figure + ggplot2::labs(title = "kept") + theme, "has been changed or saved")
  expect_input_error(unserialize(serialize(figure, NULL)) + theme, "has been changed or saved")
  figure$data <- figure$data[1:5, ]
  expect_input_error(figure + theme, "has been changed or saved")
})

test_that("the plotnine figure is let go with the ggplot", {
  key <- attr(bm_plot_masses(example_specimens()), "bm_ticket")$key
  invisible(gc())
  expect_null(origins[[key]])
})
