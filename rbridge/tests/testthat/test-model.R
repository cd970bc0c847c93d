test_that("a model survives saveRDS and a new process", {
  specimens <- example_specimens()
  specimens$speed_px_s[1:3] <- NA
  model <- bm_fit(specimens)
  paths <- replicate(2, tempfile())
  saveRDS(list(model, specimens), paths[1])
  in_new_r(sprintf("saveRDS(do.call(predict, readRDS(%s)), %s)", deparse(paths[1]), deparse(paths[2])))
  expect_identical(readRDS(paths[2]), predict(model, specimens))
})

test_that("predict gives lm's estimates and intervals, in the response's own unit", {
  specimens <- transform(example_specimens(), Spec.wgt = mass_mg)
  formula <- log(Spec.wgt) ~ log(area_px) + taxon
  ours <- predict(bm_fit(specimens, formula), level = 0.9)
  theirs <- exp(predict(lm(formula, specimens), specimens, interval = "prediction", level = 0.9))
  expect_equal(as.matrix(ours[c("pred_median", "pred_lower", "pred_upper")]), theirs, ignore_attr = TRUE)
})

test_that("a model file opens again", {
  model <- bm_fit(example_specimens())
  path <- tempfile()
  bm_save(model, path)
  expect_identical(tidy(bm_load(path)), tidy(model))
})

test_that("models that release 0.1.0 kept with saveRDS predict what they did", {
  stored <- readRDS(test_path("fixtures", "models-0.1.0.rds"))
  expect_length(stored, 9)
  for (kind in names(stored)) {
    then <- stored[[kind]]
    now <- predict(then$model, then$newdata)
    expect_equal(now$pred_median, then$estimates$pred_median, tolerance = 1e-6, label = kind)
    # The scatter, and so the mean and the interval, are worked out when a model is opened.
    expect_equal(now[names(then$estimates)], then$estimates, tolerance = 0.1, label = kind)
  }
})
