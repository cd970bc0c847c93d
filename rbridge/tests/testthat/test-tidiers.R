test_that("a line's tables have lm's values, under broom's names", {
  specimens <- example_specimens()
  formula <- log10(mass_mg) ~ log(area_px) + taxon
  ours <- bm_fit(specimens, formula)
  theirs <- lm(formula, specimens, na.action = na.exclude)
  expect_equal(tidy(ours)$p.value, unname(coef(summary(theirs))[, "Pr(>|t|)"]))
  expect_equal(tidy(ours, conf.level = 0.8)$conf.low, unname(confint(theirs, level = 0.8)[, 1]))
  expect_equal(glance(ours)$r.squared, summary(theirs)$r.squared)
  expect_equal(augment(ours)$.cooksd, unname(cooks.distance(theirs)))
  expect_equal(augment(ours, specimens)$.fitted, unname(predict(theirs, specimens)))
})

test_that("intervals can be left out, and cannot be asked of a table that has none", {
  model <- bm_fit(example_specimens(), mixed_formula)
  expect_identical(setdiff(names(tidy(model)), names(tidy(model, conf.int = FALSE))), c("conf.low", "conf.high"))
  expect_input_error(tidy(model, conf.int = FALSE, conf.level = 0.8), "`conf.level` does not apply")
  expect_input_error(tidy(model, "ran_pars", conf.level = 0.8), "`conf.level` does not apply")
  expect_input_error(tidy(model, "ran_pars", conf.int = TRUE), "`conf.int` does not apply")
})

test_that("augment takes predict's arguments only with new rows", {
  specimens <- example_specimens()
  model <- bm_fit(specimens)
  expect_identical(augment(model, specimens, level = 0.5)$pred_upper, predict(model, specimens, 0.5)$pred_upper)
  expect_input_error(augment(model, level = 0.5), "`level` does not apply to augment()")
  expect_input_error(augment(model, specimens, se_fit = TRUE), "`se_fit` does not apply to augment()")
})
