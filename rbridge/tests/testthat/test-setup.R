test_that("loading the package starts no Python", {
  expect_identical(in_new_r("cat(reticulate::py_available())"), "FALSE")
})

test_that("a chosen Python that lacks the package is left alone, with the command that mends it", {
  skip_on_os("windows")
  pybiomass:::python()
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

test_that("an old r-reticulate environment and RStudio's fallback are no choice", {
  home <- new_home()
  user <- as_new_user(home)
  old <- empty_python(file.path(home, ".virtualenvs", "r-reticulate"))
  code <- c(first_call, "cat('fallback kept:', nzchar(Sys.getenv('RETICULATE_PYTHON_FALLBACK')))")
  said <- in_new_r(code, c(user, paste0("RETICULATE_PYTHON_FALLBACK=", shQuote(old))))
  expect_said(said, "works")
  expect_said(said, "fallback kept: TRUE")
  expect_match(readLines(file.path(home, "asked")), "^PYTHONUTF8=1 .*--python 3.14.1 .*pybiomass\\[cpu\\]@file:///")
})

test_that("each real choice is followed, and named", {
  home <- new_home()
  user <- as_new_user(home)
  chosen <- file.path(home, ".virtualenvs", "r-reticulate")
  empty_python(chosen)
  expect_said(in_new_r(c("reticulate::use_virtualenv('r-reticulate')", first_call), user), "chosen by use_python()")
  expect_said(in_new_r(first_call, c(user, paste0("VIRTUAL_ENV=", shQuote(chosen)))), "chosen by VIRTUAL_ENV")
  expect_said(in_new_r(first_call, c(user, "RETICULATE_PYTHON_ENV=r-reticulate")), "chosen by RETICULATE_PYTHON_ENV")
  expect_false(file.exists(file.path(home, "asked")))
})

test_that("a library that cannot load is not called missing", {
  skip_on_os("windows")
  broken <- tempfile()
  dir.create(broken)
  writeLines("raise ImportError('DLL load failed while importing aggregations')", file.path(broken, "pandas.py"))
  said <- in_new_r(first_call, paste0("PYTHONPATH=", shQuote(paste(broken, Sys.getenv("PYTHONPATH"), sep = ":"))))
  expect_said(said, "DLL load failed while importing aggregations")
  expect_said(said, "Visual C++ runtime")
})

test_that("an extra that a Mac cannot have is refused before anything is downloaded", {
  check <- pybiomass:::check_available
  expect_error(check("train", "Darwin", "x86_64"), "Intel Macs", class = "pybiomass_setup_error")
  expect_error(check("gpu", "Darwin", "aarch64"), "no CUDA", class = "pybiomass_setup_error")
  expect_no_error(check(c("cpu", "train"), "Darwin", "aarch64"))
})

test_that("older Macs get the last Python for which they have ONNX Runtime", {
  provided <- function(sysname, release, processor) {
    pybiomass:::provided_python(c(sysname = sysname, release = release), processor)
  }
  expect_identical(provided("Darwin", "22.6.0", "aarch64"), ">=3.13,<3.14")
  expect_identical(provided("Darwin", "24.1.0", "x86_64"), ">=3.13,<3.14")
  expect_identical(provided("Darwin", "23.0.0", "aarch64"), ">=3.14,<3.15")
  expect_identical(provided("Windows", "10 x64", "x86_64"), ">=3.14,<3.15")
})
