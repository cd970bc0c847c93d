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
    alike <- names(then$estimates)
    if (kind == "equations") { # whose intervals also allow for the error between studies
      expect_true(all(now$pred_lower < then$estimates$pred_lower, na.rm = TRUE))
      expect_true(all(now$pred_upper > then$estimates$pred_upper, na.rm = TRUE))
      alike <- setdiff(alike, c("pred_lower", "pred_upper"))
    }
    expect_equal(now[alike], then$estimates[alike], tolerance = 0.1, label = kind)
  }
})

limits <- c("pred_median", "pred_lower", "pred_upper")

test_that("a line's confidence band is lm's", {
  rows <- experiment()
  formula <- log(y) ~ x * a + offset(z / 10)
  ours <- predict(our_fit(formula, rows, weights = "w"), rows[1:9, ], interval = "conf", level = 0.9)
  theirs <- predict(lm(formula, rows, weights = w), rows[1:9, ], interval = "confidence", level = 0.9)
  expect_equal(as.matrix(ours[limits]), exp(theirs), ignore_attr = TRUE)
})

test_that("re.form keeps the effects that it keeps in lme4", {
  rows <- experiment()
  formula <- y ~ x + (x | g) + (1 | g:plot) + (1 | h)
  ours <- our_fit(formula, rows, weights = rows$w)
  theirs <- lmer_fit(formula, rows, weights = rows$w)
  for (re.form in list(NULL, NA, ~0, ~ (1 | h), ~ (x | g), ~ (1 | g), ~ (0 + x | g) + (1 | g:plot))) {
    expect_close(predict(ours, rows, re.form = re.form)$pred_median, predict(theirs, rows, re.form = re.form))
  }
  expect_close(predict(ours, re.form = NA)$pred_median, predict(theirs, re.form = NA))
  expect_input_error(predict(ours, re.form = ~ (1 | a)), "names the grouping 'a'")
  expect_input_error(predict(ours, re.form = ~ (x | h)), "effects of 'h' are '(Intercept)'")
  expect_input_error(predict(ours, re.form = TRUE), "`re.form` must be")
})

test_that("a mixed model's band is emmeans's for the population, and has the effects' joint error for a group", {
  rows <- experiment()
  formula <- y ~ x + c + (x | g) + (1 | h)
  ours <- our_fit(formula, rows, weights = rows$w)
  theirs <- lmer_fit(formula, rows, weights = rows$w)
  means <- summary(emmeans::emmeans(theirs, ~ x + c, at = list(x = c(0, 3, 6)), lmer.df = "satterthwaite"))
  band <- predict(ours, as.data.frame(means)[c("x", "c")], re.form = NA, interval = "confidence")
  expect_close(as.matrix(band[limits]), as.matrix(means[c("emmean", "lower.CL", "upper.CL")]))

  # So narrow a band is nearly the same for any degrees of freedom.
  band <- predict(ours, rows[1:9, ], interval = "confidence", level = 0.01)
  random <- as.matrix(lme4::getME(theirs, "Z") %*% lme4::getME(theirs, "Lambda"))
  both <- cbind(random, model.matrix(theirs))
  precision <- crossprod(both * sqrt(rows$w)) + diag(as.numeric(seq_len(ncol(both)) <= ncol(random)))
  errors <- sigma(theirs) * sqrt(diag(both %*% solve(precision, t(both))))[1:9]
  expect_equal((band$pred_upper - band$pred_median) / qnorm(0.505), errors, tolerance = 0.01, ignore_attr = TRUE)
})

test_that("new levels can be refused, in the groupings that are used", {
  model <- our_fit(y ~ x + (1 | g) + (1 | h), experiment())
  new <- data.frame(x = 1, g = "zz", h = "A")
  expect_input_error(predict(model, new, allow.new.levels = FALSE), "the new 'zz' in the grouping 'g'")
  expect_equal(predict(model, new, re.form = ~ (1 | h), allow.new.levels = FALSE)[limits], predict(model, new)[limits])
})
