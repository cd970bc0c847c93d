test_that("loading the package starts no Python", {
  expect_identical(in_new_r("cat(reticulate::py_available())"), "FALSE")
})

test_that("the Python package comes from the same place as this one", {
  source <- function(...) pybiomass:::python_source(list(...), NULL)
  expect_identical(
    source(RemoteType = "xgit", RemoteUrl = "git@example.org:lab/pybiomass.git", RemoteSha = "abc"),
    "git+ssh://git@example.org/lab/pybiomass.git@abc"
  )
  expect_identical(
    source(RemoteType = "github", RemoteUsername = "lab", RemoteRepo = "pybiomass", RemoteSha = "abc"),
    "git+https://github.com/lab/pybiomass@abc"
  )
  clone <- file.path(tempfile(), "my #1 clone")
  dir.create(file.path(clone, "pybiomass"), recursive = TRUE)
  file.create(file.path(clone, "pybiomass", "__init__.py"))
  local <- source(RemoteType = "local", RemoteUrl = file.path(clone, "rbridge"), RemoteSha = "0.1.0")
  expect_match(local, "^file:///.*/my%20%231%20clone$")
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
