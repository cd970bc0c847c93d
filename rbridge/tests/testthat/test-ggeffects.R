test_that("predictions are those of lm and lmerTest, on the response's scale", {
  for (pair in twins()) {
    expect_alike(pair, function(model) ggeffects::predict_response(model, c("conc", "Type")))
    expect_alike(pair, function(model) ggeffects::ggpredict(model, "conc", interval = "prediction"))
    expect_alike(pair, function(model) ggeffects::ggemmeans(model, "Treatment"))
    expect_alike(pair, function(model) ggeffects::ggaverage(model, "Treatment"))
  }
})

test_that("a refusal reaches the user", {
  expect_input_error(ggeffects::ggpredict(bm_fit(example_specimens()), "area_px"), "Only a model without priors")
})
