# The models of helper-models.R, against lm and lmerTest.

skip_if_not_installed("lmerTest")

tolerances <- list(lm = 1e-7, lmer = 5e-3) # lmer's own search stops short of the optimum by about this much
tables <- model_tables()

expect_same_coefficients <- function(ours, theirs, tolerance) {
  expected <- stats::coef(summary(theirs))
  found <- tidy(ours)
  testthat::expect_identical(found$term, rownames(expected))
  testthat::expect_equal(found$estimate, unname(expected[, "Estimate"]), tolerance = tolerance)
  testthat::expect_equal(found$std.error, unname(expected[, "Std. Error"]), tolerance = tolerance)
  df <- if (inherits(theirs, "lm")) rep(theirs$df.residual, nrow(expected)) else unname(expected[, "df"])
  testthat::expect_equal(found$df, df, tolerance = 4 * tolerance)
  testthat::expect_equal(as.numeric(logLik(ours)), as.numeric(logLik(theirs)), tolerance = 1e-6)
  testthat::expect_equal(attr(logLik(ours), "df"), attr(logLik(theirs), "df"))
  testthat::expect_equal(nobs(ours), nobs(theirs))
}

# Some of the rows, with a basis that has been through a file.
expect_same_predictions <- function(ours, theirs, table, tolerance) {
  testthat::expect_equal(as.vector(stats::na.omit(fitted(ours))), as.vector(fitted(theirs)), tolerance = tolerance)
  path <- tempfile(fileext = ".pbm")
  bm_save(ours, path)
  rows <- utils::head(names(fitted(theirs)), 5)
  found <- suppressWarnings(augment(bm_load(path), newdata = table[rows, ]))$.fitted
  testthat::expect_equal(found, as.vector(fitted(theirs)[rows]), tolerance = tolerance)
}

# nolint start: object_usage_linter. It does not see the helper files.
expect_same_model <- function(call) {
  fits <- fitted_by_both(call, tables)
  tolerance <- tolerances[[as.character(call[[1]])]]
  expect_same_coefficients(fits$ours, fits$theirs, tolerance)
  expect_same_table(anova(fits$ours), suppressMessages(anova(fits$theirs)), tolerance = 4 * tolerance)
  expect_same_predictions(fits$ours, fits$theirs, eval(call[[3]], tables), tolerance)
  if (call[[1]] == "lmer") {
    testthat::expect_equal(ranef(fits$ours), ranef(fits$theirs), tolerance = tolerance)
  }
}
# nolint end

for (call in c(one_in(2, ols_models), one_in(3, mixed_models))) {
  test_that(deparse1(call), expect_same_model(call))
}

for (call in models_under_options) {
  test_that(paste(deparse1(call), "under other contrasts"), {
    previous <- options(contrasts = c("contr.sum", "contr.helmert"))
    on.exit(options(previous))
    expect_same_model(call)
  })
}

test_that("a spline goes on as a straight line beyond the fitted range, as R's does", {
  beyond <- data.frame(hp = c(10, 200, 500))
  formula <- mpg ~ splines::ns(hp, 3)
  found <- predict(bm_fit(mtcars, formula), beyond)
  expect_equal(found$pred_median, unname(predict(lm(formula, mtcars), beyond)))
  expect_identical(found$flag_extrapolated, c(TRUE, FALSE, TRUE))
})

test_that("an aliased column is named, and so is a row that would need it", {
  expect_warning(model <- bm_fit(tables$breaks_gap, breaks ~ wool * tension), "woolB:tensionH")
  expect_identical(predict(model, warpbreaks[c(1, 10), ])$flag_extrapolated, c(TRUE, FALSE))
})

test_that("the formula may come first, and `subset` may be a column or a vector", {
  cars <- transform(mtcars, heavy = wt > 3)
  expected <- coef(lm(mpg ~ wt, cars, subset = heavy))
  expect_equal(coef(bm_fit(mpg ~ wt, cars, subset = heavy)), expected)
  expect_equal(coef(bm_fit(cars, mpg ~ wt, subset = cars$heavy)), expected)
  expect_equal(coef(bm_fit(cars, mpg ~ wt, subset = which(heavy))), expected)
  expect_error(bm_fit(cars, mpg ~ wt, subset = c(1, 1, 2)), "different rows", class = "pybiomass_error")
})

test_that("an argument that only lm or lmer has gets advice", {
  expect_error(bm_fit(mtcars, mpg ~ wt, offset = hp / 50), "offset\\(z\\)", class = "pybiomass_error")
  expect_error(bm_fit(mtcars, mpg ~ wt, na.action = na.pass), "na.omit or na.exclude", class = "pybiomass_error")
})
