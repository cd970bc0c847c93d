test_that("settings take effect after Python has started, and so does removing them", {
  frames <- bm_example(15, images = TRUE)$frames[1:4, ]
  with_variables <- pybiomass:::with_variables
  expect_identical(nrow(bm_rank_frames(frames)), 4L)
  with_variables(
    c(PYBIOMASS_WEIGHTS = tempfile()),
    expect_input_error(bm_rank_frames(frames), "`PYBIOMASS_WEIGHTS` must be a folder")
  )
  with_variables(
    c(HF_HUB_CACHE = tempfile(), HF_HUB_OFFLINE = "1"),
    expect_input_error(bm_rank_frames(frames), "could not be downloaded")
  )
  expect_identical(nrow(bm_rank_frames(frames)), 4L)
})

test_that("a setting that is not ASCII crosses unchanged", {
  home <- new_home()
  dir.create(home, recursive = TRUE)
  pybiomass:::with_variables(c(PYBIOMASS_TEST_FOLDER = home), {
    pybiomass:::send_settings()
    expect_true(reticulate::py_eval("(os := __import__('os')).path.isdir(os.environ['PYBIOMASS_TEST_FOLDER'])"))
    expect_true(dir.exists(Sys.getenv("PYBIOMASS_TEST_FOLDER")))
  })
})
