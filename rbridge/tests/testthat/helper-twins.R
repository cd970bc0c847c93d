# R's CO2 data, with one response missing and case weights, so that the design is not balanced.
plants <- function() {
  plants <- as.data.frame(as.list(datasets::CO2))
  plants$Plant <- factor(plants$Plant, ordered = FALSE)
  plants$w <- 1 + seq_len(nrow(plants)) %% 3
  plants$uptake[5] <- NA
  plants
}

# A weighted line and a weighted mixed model, each as `ours` and as `theirs`, which lm or lmerTest fitted.
twins <- function() {
  data <- plants()
  line <- log(uptake) ~ log(conc) * Type + Treatment
  mixed <- log(uptake) ~ log(conc) * Type + Treatment + (1 | Plant)
  # nolint start: object_usage_linter. `w` is a column.
  list(
    line = list(ours = bm_fit(data, line, weights = w), theirs = stats::lm(line, data, weights = w)),
    mixed = list(ours = bm_fit(data, mixed, weights = w), theirs = lmerTest::lmer(mixed, data, weights = w))
  )
  # nolint end
}

numbers_in <- function(result) {
  unlist(Filter(is.numeric, as.list(as.data.frame(result))))
}

# `ask` is given each of a pair of twins, and must find the same numbers.
expect_alike <- function(pair, ask, tolerance = 1e-4) {
  answer <- function(model) numbers_in(suppressMessages(ask(model)))
  theirs <- answer(pair$theirs)
  testthat::expect_gt(length(theirs), 0)
  testthat::expect_equal(answer(pair$ours), theirs, tolerance = tolerance)
}

# As after a restart: Python has no model in memory for it, and R no conversion of it.
restored <- function(model) {
  path <- tempfile(fileext = ".rds")
  saveRDS(model, path)
  model <- readRDS(path)
  model$key <- tempfile()
  model
}
