# R's packages, on saved models whose formulas or arguments R must be told about in some special way.

# The packages and update() look for a table by its name.
tables <- list2env(as.list(model_tables()), environment())
flowers <- transform(iris[-(1:30), ], Species = as.character(Species))
machines_sum <- Machines
contrasts(machines_sum$Machine) <- contr.sum(3)

# Each is named by the predictor to ask about.
models <- alist(
  hp = lm(mpg ~ splines::ns(hp, 3) + scale(wt), mtcars, weights = carb, subset = cyl > 4),
  Girth = lm(log(Volume) ~ log(Girth) + offset(log(Height)), trees),
  tension = lm(breaks ~ wool * tension, breaks_own, contrasts = list(wool = "contr.sum")),
  tension = lm(breaks ~ as.numeric(tension), warpbreaks),
  Petal.Length = lm(Sepal.Length ~ Petal.Length + Species, flowers),
  Time = lmer(log(weight) ~ poly(Time, 2) + Diet + (1 | Chick), ChickWeight, subset = Time > 0),
  Days = lmer(Reaction ~ scale(Days) + offset(2 * Days) + (scale(Days) | Subject), sleep_uneven, weights = w),
  temperature = lmer(angle ~ recipe + temperature + (1 | recipe:replicate), cake, REML = FALSE),
  Machine = lmer(score ~ Machine + (Machine | Worker), machines_sum)
)

for (i in one_in(3, seq_along(models))) {
  test_that(deparse1(models[[i]]), {
    pair <- fitted_by_both(models[[i]], tables)
    pair$ours <- restored(pair$ours)
    predictor <- names(models)[[i]]
    alike <- function(ask) expect_alike(pair, function(model) suppressWarnings(ask(model)), tolerance = 5e-3)
    alike(function(model) emmeans::emmeans(model, predictor, type = "response", lmer.df = "satterthwaite"))
    alike(function(model) ggeffects::ggpredict(model, paste(predictor, "[all]")))
    alike(function(model) marginaleffects::predictions(model)[c("estimate", "std.error")])
    alike(function(model) unlist(performance::r2(model)[1:2]))
    alike(drop1)
    alike(model.matrix)
    alike(function(model) c(logLik(update(model))))
    expect_equal(cooks.distance(pair$ours), cooks.distance(pair$theirs), tolerance = 5e-3)

    checked <- bm_crosscheck(pair$ours)
    in_r <- with(checked[checked$quantity == "estimate", ], stats::setNames(r, term))
    expect_equal(in_r, coef(summary(pair$theirs))[, "Estimate"], tolerance = 1e-6)
  })
}

test_that("the contrasts are those of the fit, whatever the option says later", {
  previous <- options(contrasts = c("contr.sum", "contr.poly"))
  pair <- fitted_by_both(quote(lmer(score ~ Machine + (Machine | Worker), Machines)), tables)
  options(previous)
  expect_equal(fixef(bm_as_lmer(pair$ours)), fixef(pair$theirs), tolerance = 1e-6)
  expect_alike(pair, VarCorr, tolerance = 5e-3)
  expect_identical(bm_crosscheck(pair$ours)$term[1:3], c("(Intercept)", "Machine1", "Machine2"))
})

test_that("new rows are centred on the fitted mean, where lm would take their own", {
  model <- bm_fit(mtcars, mpg ~ I(wt - mean(wt)))
  expect_equal(predict(bm_as_lmer(model), mtcars[1:3, ]), fitted(lm(mpg ~ wt, mtcars))[1:3])
})
