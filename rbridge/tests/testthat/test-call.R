test_that("errors are classed, in R's terms, with no traceback", {
  specimens <- example_specimens()
  expect_error(bm_fit(specimens, log(mass_mg) ~ lenght), "no column 'lenght'", class = "pybiomass_input_error")
  expect_error(bm_fit(specimens[1, ], area_px ~ n_frames), "Too few rows", class = "pybiomass_fit_error")
  expect_error(bm_fit(specimens, reml = "yes"), "one of TRUE, FALSE; not 'yes'", class = "pybiomass_error")
  expect_error(bm_fit(specimens, robust = NA), "`robust` cannot be NA", class = "pybiomass_error")
  expect_error(bm_fit(), "`data` is needed", class = "pybiomass_error")
  error <- tryCatch(bm_measure(bm_example()$folder), error = identity)
  expect_match(conditionMessage(error), "Use `bm_read_frames()`", fixed = TRUE)
  expect_no_match(conditionMessage(error), "Traceback|py_last_error")
})

test_that("warnings are classed, each time", {
  weights <- data.frame(specimen = c("sim0001", "nobody"), mass_mg = 1)
  for (time in 1:2) {
    expect_warning(bm_summarize(bm_example()$frames, weights), "nobody", class = "pybiomass_warning")
  }
})

test_that("progress shows, and an interrupt stops the work and leaves R usable", {
  skip_on_os("windows")
  said <- in_new_r(c(
    "frames <- bm_example(15, images = TRUE)$frames",
    "many <- frames[rep(seq_len(nrow(frames)), 3000), c('path', 'specimen')]",
    "system(sprintf('sh -c \"sleep 6; kill -INT %d\"', Sys.getpid()), wait = FALSE)",
    "cat(tryCatch(nrow(bm_measure(many, workers = 2)), interrupt = function(signal) '\\nstopped'), '')",
    "cat(nrow(bm_measure(many[1:5, ])), 'after')"
  ))
  expect_match(said, "Measuring", all = FALSE)
  expect_match(said, "stopped 5 after", all = FALSE)
})

test_that("a further argument must have a name, once", {
  specimens <- example_specimens()
  expect_input_error(bm_classifier_curve(specimens, "taxon", NULL, 5, 0, NULL, "cnn"), "must have a name")
  expect_input_error(bm_cross_validate(specimens, robust = TRUE, robust = FALSE), "`robust` is given more than once")
  expect_input_error(bm_fit(specimens, no_such_option = FALSE), "no_such_option")
})
