test_that("loading the package starts no Python", {
  expect_identical(in_new_r("cat(reticulate::py_available())"), "FALSE")
})

test_that("a chosen Python that lacks the package is left alone, with the command that mends it", {
  skip_on_os("windows")
  bm_doctor()
  empty <- tempfile()
  system2(reticulate::py_exe(), c("-m", "venv", "--without-pip", empty))
  said <- in_new_r(c(
    "options(pybiomass.source = 'git+https://example.org/pybiomass@abc')",
    "tryCatch(bm_doctor(), pybiomass_setup_error = function(error) cat(conditionMessage(error)))"
  ), paste0("RETICULATE_PYTHON=", file.path(empty, "bin", "python")))
  command <- "-m pip install \"pybiomass[cpu]@git+https://example.org/pybiomass@abc\""
  expect_match(said, command, fixed = TRUE, all = FALSE)
})

test_that("the extras cannot change once Python has started", {
  example_specimens()
  expect_identical(bm_use("cpu"), "cpu")
  expect_error(bm_use("cpu", train = TRUE), "Restart R", class = "pybiomass_setup_error")
  expect_input_error(bm_use("tpu"), "`runtime` must be one of")
})
