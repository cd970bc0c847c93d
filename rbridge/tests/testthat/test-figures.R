test_that("figures reach the graphics device and knitr", {
  model <- bm_fit(example_specimens())
  path <- tempfile(fileext = ".png")
  grDevices::png(path)
  print(bm_plot(model) + bm_plotnine()$labs(title = "restyled"))
  grDevices::dev.off()
  expect_gt(sd(png::readPNG(path)), 0.03)
  folder <- tempfile()
  chunk <- c(sprintf("```{r, fig.path=%s}", deparse(paste0(folder, "/"))), "bm_plot(model)", "plot(model, 'qq')", "```")
  page <- knitr::knit(text = chunk, quiet = TRUE, envir = environment())
  expect_length(dir(folder), 2)
  expect_no_match(page, "plotnine")
})


test_that("a figure that was saved says that it must be drawn again", {
  restored <- unserialize(serialize(bm_plot_masses(example_specimens()), NULL))
  expect_input_error(bm_save_figure(restored, tempfile(fileext = ".png")), "Draw it again")
})
