test_that("a wrong argument is refused in R's terms, and never as an internal error", {
  skip_if_not(dir.exists(stored_models_folder()), "the stored models are only in a clone")
  calls <- sound_calls()
  take_no_data <- c("bm_doctor", "bm_plotnine", "bm_use")
  exported <- grep("^bm_", getNamespaceExports("pybiomass"), value = TRUE)
  expect_in(setdiff(exported, take_no_data), names(calls))

  calls <- with_every_method(calls)
  misuses <- unlist(Map(misuses_of, names(calls), calls, list(wrong_values(calls))), recursive = FALSE)
  is_chosen <- vapply(misuses, function(misuse) is_in_sample(misuse$label), logical(1))
  chosen <- if (nzchar(Sys.getenv("PYBIOMASS_TEST_MISUSES"))) misuses else misuses[is_chosen]

  withr::local_dir(withr::local_tempdir())
  withr::local_pdf(NULL)
  bm_save(calls$bm_plot$model, "saved.pbm")
  expect_identical(unname(unlist(lapply(chosen, fault_in))), NULL)
})

test_that("a column of the wrong type, or one that is there twice, is named", {
  specimens <- example_specimens()
  model <- bm_fit(specimens)
  twice <- cbind(specimens, specimens["specimen"])
  expect_input_error(bm_totals(model, twice), "more than one column named 'specimen'")
  expect_input_error(bm_biomass_matrix(model, cbind(specimens, specimens["taxon"])), "more than one column named")
  expect_input_error(bm_read_frames(data.frame(specimen = "a", area_px = "big")), "'area_px' must hold numbers")
  quadrats <- data.frame(component = "total", observed = "n/a", pred_mean = 1)
  expect_input_error(bm_pasture_metrics(quadrats), "'observed' must hold numbers")
  expect_input_error(bm_silhouettes(data.frame(domain = "a", taxon = "b", x = NA, y = 1)), "a finite `x` and `y`")
  expect_input_error(predict(model, per_frame = specimens), "`per_frame` must be TRUE or FALSE, not a data frame")
})
