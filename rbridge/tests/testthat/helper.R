options(pybiomass.progress = FALSE)

example_specimens <- function() bm_example()$specimens

# Runs R code in a new process, and returns what it printed.
in_new_r <- function(code, env = character()) {
  script <- tempfile(fileext = ".R")
  writeLines(c("library(pybiomass)", code), script)
  env <- c(env, paste0("R_LIBS=", shQuote(paste(.libPaths(), collapse = .Platform$path.sep))), "R_TESTS=")
  suppressWarnings(system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE, stderr = TRUE, env = env))
}
