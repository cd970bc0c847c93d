pairs <- twins()

test_that("the indices are those of lm and lmerTest", {
  for (pair in pairs) {
    expect_alike(pair, function(model) unlist(performance::r2(model)[1:2]))
    expect_alike(pair, function(model) suppressWarnings(performance::model_performance(model)))
    expect_alike(pair, performance::rmse)
    expect_alike(pair, performance::check_collinearity)
  }
  expect_alike(pairs$mixed, performance::icc)
  expect_true(performance::check_convergence(pairs$mixed$ours))
})

test_that("check_model() has the same panels", {
  for (pair in pairs) {
    ours <- performance::check_model(pair$ours)
    theirs <- performance::check_model(pair$theirs)
    expect_named(ours, names(theirs))
    expect_close(ours$NCV, theirs$NCV)
    expect_close(ours$HOMOGENEITY, theirs$HOMOGENEITY)
  }
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_s3_class(suppressMessages(suppressWarnings(plot(ours))), "ggplot")
})

test_that("a singular fit is called singular", {
  flat <- transform(lme4::Dyestuff2, limit = seq_along(Yield) == 1)
  expect_true(performance::check_singularity(bm_fit(flat, Yield ~ 1 + (1 | Batch))))
  expect_true(performance::check_singularity(bm_fit(flat, Yield ~ 1 + (1 | Batch), censored = "limit")))
  expect_false(performance::check_singularity(pairs$mixed$ours))
  expect_false(performance::check_singularity(pairs$line$ours))
  expect_false(performance::check_singularity(bm_fit(example_specimens())))
})
