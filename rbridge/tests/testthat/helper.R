options(pybiomass.progress = FALSE)

# The first of each `count` cases, or with PYBIOMASS_TEST_SLOW all of them.
one_in <- function(count, cases) {
  if (nzchar(Sys.getenv("PYBIOMASS_TEST_SLOW"))) cases else cases[seq(1, length(cases), count)]
}

example_specimens <- function() bm_example()$specimens

# Without the one that is empty.
example_samples <- function() {
  samples <- utils::read.csv(file.path(bm_example()$folder, "samples.csv"))
  samples[samples$sample %in% example_specimens()$sample, ]
}

expect_input_error <- function(object, regexp) {
  testthat::expect_error({{ object }}, regexp, fixed = TRUE, class = "pybiomass_input_error")
}

# Runs R code in a new process, and returns what it printed.
in_new_r <- function(code, env = character(), libraries = .libPaths()) {
  script <- tempfile(fileext = ".R")
  writeLines(c("library(pybiomass)", code), script)
  libraries <- paste(libraries, collapse = .Platform$path.sep)
  env <- c(env, paste0("R_LIBS=", shQuote(libraries)), "R_TESTS=")
  suppressWarnings(system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE, stderr = TRUE, env = env))
}

# The example's animals, with case weights `w` that span a hundredfold.
weighted_specimens <- function() {
  specimens <- example_specimens()
  specimens$w <- 10^sin(seq_len(nrow(specimens)))
  specimens
}

line_formula <- log(mass_mg) ~ log(area_px)
mixed_formula <- log(mass_mg) ~ log(area_px) + (1 | taxon)

# Within the tolerance of lme4's optimizer, and whatever the names.
expect_close <- function(ours, theirs) {
  testthat::expect_equal(ours, theirs, tolerance = 1e-4, ignore_attr = TRUE)
}
