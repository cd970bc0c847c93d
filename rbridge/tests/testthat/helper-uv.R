# The environment of a user who has chosen no Python. Their uv downloads nothing: it provides the tests' own Python, and
# writes what it was asked for to the file `asked` in their `home`.
as_new_user <- function(home) {
  testthat::skip_on_os("windows")
  pybiomass:::python()
  dir.create(home, recursive = TRUE, showWarnings = FALSE)
  offer <- '{"version": "3.%d.1", "version_parts": {"major": 3, "minor": %d, "patch": 1}, "path": null, "symlink": null,
    "url": "none", "variant": "default", "implementation": "cpython"}'
  uv <- file.path(home, "uv")
  writeLines(c(
    "#!/usr/bin/env bash",
    sprintf("[ \"$1\" != python ] || echo '[%s]'", paste(sprintf(offer, 13:16, 13:16), collapse = ",")),
    "[ \"$1\" = tool ] || exit 0",
    "echo \"PYTHONUTF8=$PYTHONUTF8 $*\" > \"$HOME/asked\"",
    sprintf("printf %%s %s > \"${!#}\"", shQuote(reticulate::py_exe()))
  ), uv)
  Sys.chmod(uv, "755")
  unset <- c("RETICULATE_PYTHON", "VIRTUAL_ENV", "WORKON_HOME", "PYTHONUTF8")
  c("env", paste("-u", unset), paste0("HOME=", shQuote(home)), paste0("RETICULATE_UV=", shQuote(uv)), "LC_ALL=C.UTF-8")
}

# A home folder whose name has an accent and a space, as bytes so that any locale can make it.
new_home <- function() {
  file.path(tempfile(), rawToChar(charToRaw("S\u00f8ren K")), fsep = "/")
}

# Makes a virtual environment with nothing in it, and returns its Python.
empty_python <- function(folder) {
  system2(reticulate::py_exe(), c("-m", "venv", "--without-pip", shQuote(folder)))
  file.path(folder, "bin", "python")
}

first_call <- c(
  "tryCatch(",
  "  cat(pybiomass:::call_python('identity', list(x = 'works')), '\\n'),",
  "  pybiomass_setup_error = function(error) cat(conditionMessage(error))",
  ")"
)

expect_said <- function(said, text) {
  testthat::expect_match(said, text, fixed = TRUE, all = FALSE)
}
