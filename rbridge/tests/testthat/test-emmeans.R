pairs <- twins()

test_that("means and slopes are those of lm and lmerTest", {
  for (pair in pairs) {
    ours <- pair$ours
    df <- function(model) if (identical(model, ours)) list() else list(lmer.df = "satterthwaite")
    ask <- function(what, ...) function(model) do.call(what, c(list(model, ...), df(model)))
    expect_alike(pair, ask(emmeans::emmeans, ~ Type | Treatment, type = "response"))
    expect_alike(pair, ask(emmeans::emmeans, ~Treatment, type = "response", weights = "cells"))
    expect_alike(pair, function(model) ask(emmeans::emmeans, pairwise ~ Treatment, type = "response")(model)$contrasts)
    expect_alike(pair, ask(emmeans::emtrends, ~Type, var = "log(conc)"))
    expect_alike(pair, ask(emmeans::emtrends, ~Type, var = "conc", regrid = "response"))
    expect_alike(pair, ask(emmeans::joint_tests))
  }
})

test_that("other degrees of freedom can be chosen", {
  means <- emmeans::emmeans(pairs$mixed$ours, ~Treatment, lmer.df = "asymptotic")
  expect_identical(summary(means)$df, c(Inf, Inf))
})

test_that("a saved model needs no table", {
  pair <- list(ours = restored(pairs$line$ours), theirs = pairs$line$theirs)
  expect_alike(pair, function(model) emmeans::emmeans(model, ~Treatment))
})

test_that("a refusal reaches the user", {
  expect_error(emmeans::emmeans(bm_fit(example_specimens()), ~1), "Only a model without priors")
})
