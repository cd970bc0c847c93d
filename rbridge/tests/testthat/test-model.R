test_that("a model survives saveRDS and a new process", {
  specimens <- example_specimens()
  specimens$speed_px_s[1:3] <- NA
  model <- bm_fit(specimens)
  paths <- replicate(2, tempfile())
  saveRDS(list(model, specimens), paths[1])
  in_new_r(sprintf("saveRDS(do.call(predict, readRDS(%s)), %s)", deparse(paths[1]), deparse(paths[2])))
  expect_identical(readRDS(paths[2]), predict(model, specimens))
})

test_that("a model file opens again, and prints", {
  model <- bm_fit(example_specimens())
  path <- tempfile()
  bm_save(model, path)
  expect_identical(tidy(bm_load(path)), tidy(model))
  expect_output(print(model), "mixed model")
  expect_output(print(summary(model)), "Variance components")
})

test_that("totals take the data or the model first, and suit vegan", {
  specimens <- example_specimens()
  model <- bm_fit(specimens)
  totals <- bm_totals(model, specimens, by = c("sample", "taxon"))
  expect_identical(specimens |> bm_totals(model, by = ~ sample + taxon), totals)
  matrix <- bm_biomass_matrix(model, specimens)
  expect_equal(sum(matrix), sum(totals$biomass_mg))
  expect_named(vegan::diversity(matrix), paste0("S", 1:4))
})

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
