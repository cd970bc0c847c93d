mixed <- uptake ~ log(conc) + (1 | Plant)

test_that("it gives one of our models, as lme4 would have fitted it", {
  data <- plants()
  ours <- bm_fit(data, mixed)
  theirs <- lme4::lmer(uptake ~ log(conc) + (1 | Plant), data)
  expect_same_update <- function(change) {
    updated <- change(ours)
    expect_s3_class(updated, "bm_model")
    expect_equal(fixef(updated), fixef(change(theirs)), tolerance = 1e-4)
    expect_close(logLik(updated), logLik(change(theirs)))
  }
  expect_same_update(function(model) update(model, . ~ . + Type))
  expect_same_update(function(model) update(model, log(.) ~ .))
  expect_same_update(function(model) update(model, data = data[data$conc > 100, ]))
  expect_same_update(function(model) update(model, REML = FALSE))
  expect_same_update(function(model) update(model, subset = conc > 100))
  expect_same_update(function(model) update(model, weights = w))
  expect_same_update(function(model) update(update(model, weights = 1 / conc, REML = FALSE), ~ . + Treatment))
})

test_that("an argument is changed under either spelling, and NULL takes it away", {
  model <- bm_fit(plants(), mixed, reml = FALSE, weights = w)
  expect_equal(logLik(update(model, REML = TRUE, weights = NULL)), logLik(bm_fit(plants(), mixed)))
})

test_that("where the table is gone, the model's own rows serve", {
  inside <- function(gone, by_reml) bm_fit(gone, mixed, weights = sqrt(gone$w), reml = by_reml, subset = conc > 100)
  model <- restored(inside(plants(), FALSE))
  theirs <- lme4::lmer(uptake ~ conc + (1 | Plant), plants(), weights = sqrt(w), REML = FALSE, subset = conc > 100)
  expect_close(logLik(update(model, . ~ conc + (1 | Plant))), logLik(theirs))
  expect_input_error(update(model, . ~ . + Type), "Type")
  expect_input_error(update(model, subset = conc > 50), "Give `data`")
})

test_that("another table of the same name is not taken for the model's", {
  data <- plants()
  model <- lapply(split(data, data$Type), function(data) bm_fit(data, mixed))$Quebec
  expect_message(updated <- update(model, reml = FALSE), "the model's own rows are used")
  expect_identical(nobs(updated), nobs(model))
})

test_that("a model from a file is updated with its own settings", {
  path <- tempfile(fileext = ".pbm")
  bm_save(bm_fit(plants(), mixed, reml = FALSE, weights = w), path)
  expected <- bm_fit(plants(), uptake ~ conc + (1 | Plant), reml = FALSE, weights = w)
  expect_equal(logLik(update(bm_load(path), . ~ conc + (1 | Plant))), logLik(expected))
})

test_that("the default model stays the default model", {
  specimens <- example_specimens()
  model <- bm_fit(specimens)
  expect_equal(tidy(update(model, speed = FALSE)), tidy(bm_fit(specimens, speed = FALSE)))
  expect_input_error(update(model, . ~ . + site), "Give a whole formula")
  expect_input_error(update(model, odd = 1), "odd")
})

test_that("the call keeps no table and no environment", {
  model <- do.call(bm_fit, list(cbind(plants(), secret = "unpublished"), mixed))
  expect_identical(getCall(model), quote(bm_fit(formula = uptake ~ log(conc) + (1 | Plant))))
})

test_that("REML, contrasts and a formula that came first are kept", {
  data <- plants()
  expect_equal(logLik(update(bm_fit(mixed, data, REML = FALSE))), logLik(bm_fit(data, mixed, reml = FALSE)))
  expect_named(coef(update(bm_fit(uptake ~ conc, data), . ~ . + Type)), c("(Intercept)", "conc", "TypeMississippi"))

  model <- bm_fit(warpbreaks, breaks ~ wool + tension, contrasts = list(tension = contr.treatment(3, base = 2)))
  expect_named(coef(update(model, . ~ . - wool)), c("(Intercept)", "tension1", "tension3"))
  expect_named(coef(update(model, . ~ . - tension)), c("(Intercept)", "woolB"))
})

test_that("a model's own rows keep their contrasts, but cannot give a basis that was made from more rows", {
  table <- model_tables()$breaks_own
  path <- tempfile(fileext = ".pbm")
  bm_save(bm_fit(table, breaks ~ wool + tension), path)
  expect_equal(coef(update(bm_load(path), . ~ . - wool)), coef(lm(breaks ~ tension, table)))

  bm_save(bm_fit(mtcars, mpg ~ splines::ns(hp, 3) + wt), path)
  expect_equal(coef(update(bm_load(path), . ~ . - wt)), coef(lm(mpg ~ splines::ns(hp, 3), mtcars)))
  bm_save(bm_fit(mtcars, mpg ~ splines::ns(hp, 3) + wt, subset = cyl > 4), path)
  expect_input_error(update(bm_load(path), . ~ . - wt), "was made from more rows")
})
