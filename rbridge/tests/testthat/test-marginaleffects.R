test_that("predictions, slopes and comparisons are those of lm and lmerTest", {
  previous <- options(marginaleffects_safe = FALSE)
  on.exit(options(previous))
  for (pair in twins()) {
    # Its standard errors come from numerical derivatives.
    expect_same_estimates <- function(ask) {
      expect_alike(pair, function(model) ask(model)[c("estimate", "std.error")], tolerance = 1e-3)
    }
    expect_same_estimates(function(model) marginaleffects::predictions(model))
    expect_same_estimates(function(model) {
      marginaleffects::predictions(model, newdata = marginaleffects::datagrid(conc = c(100, 500)))
    })
    expect_same_estimates(function(model) marginaleffects::avg_slopes(model, variables = "conc", by = "Type"))
    expect_same_estimates(function(model) marginaleffects::comparisons(model, variables = "Treatment"))
    expect_same_estimates(function(model) marginaleffects::hypotheses(model, "b2 = b3"))
  }
})

test_that("a refusal reaches the user", {
  expect_input_error(marginaleffects::slopes(bm_fit(example_specimens())), "Only a model without priors")
})
