test_that("the Python package comes from the same place as this one", {
  source <- function(...) pybiomass:::python_source(list(...), NULL, NULL)
  expect_identical(
    source(RemoteType = "xgit", RemoteUrl = "git@example.org:lab/pybiomass.git", RemoteSha = "abc"),
    "git+ssh://git@example.org/lab/pybiomass.git@abc"
  )
  expect_identical(
    source(RemoteType = "github", RemoteUsername = "lab", RemoteRepo = "pybiomass", RemoteSha = "abc"),
    "git+https://github.com/lab/pybiomass@abc"
  )
  expect_null(source(RemoteType = "xgit", RemoteUrl = tempfile("moved"), RemoteSha = "abc"))
  clone <- file.path(tempfile(), "my #1 clone")
  dir.create(file.path(clone, "pybiomass"), recursive = TRUE)
  file.create(file.path(clone, "pybiomass", "__init__.py"))
  local <- source(RemoteType = "local", RemoteUrl = file.path(clone, "rbridge"), RemoteSha = "0.1.0")
  expect_match(local, "^file:///.*/my%20%231%20clone$")
})
