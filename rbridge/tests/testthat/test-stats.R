test_that("the accessors agree with lme4", {
  specimens <- example_specimens()
  formula <- log(mass_mg) ~ log(area_px) + (1 | taxon)
  ours <- bm_fit(transform(specimens, taxon = factor(taxon)), formula)
  theirs <- lme4::lmer(formula, specimens, na.action = na.exclude)
  same <- function(a, b) expect_equal(a, b, tolerance = 1e-4, ignore_attr = TRUE)
  expect_named(fixef(ours), names(fixef(theirs)))
  same(fixef(ours), fixef(theirs))
  same(ranef(ours)$taxon, ranef(theirs)$taxon)
  expect_equal(coef(ours)$taxon, coef(theirs)$taxon, tolerance = 1e-4)
  same(vcov(ours), as.matrix(vcov(theirs)))
  same(fitted(ours), fitted(theirs))
  same(residuals(ours), residuals(theirs))
  same(c(logLik(ours), AIC(ours), BIC(ours), nobs(ours), sigma(ours)),
       c(logLik(theirs), AIC(theirs), BIC(theirs), nobs(theirs), sigma(theirs)))
  line <- log(mass_mg) ~ log(area_px)
  same(anova(bm_fit(specimens, line), ours)$Chisq, suppressMessages(anova(theirs, lm(line, specimens)))$Chisq)
  expect_lt(max(abs(bm_crosscheck(ours)$difference)), 1e-4)
})

test_that("a line agrees with lm, under broom's names", {
  specimens <- transform(example_specimens(), Spec.wgt = mass_mg)
  ours <- bm_fit(specimens, log(Spec.wgt) ~ log(area_px) + taxon)
  theirs <- lm(log(Spec.wgt) ~ log(area_px) + taxon, specimens, na.action = na.exclude)
  expect_equal(coef(ours), coef(theirs))
  expect_equal(confint(ours, level = 0.9), confint(theirs, level = 0.9))
  expect_equal(anova(ours)$`F value`, drop1(theirs, test = "F")$`F value`[-1])
  expect_equal(tidy(ours)$p.value, unname(coef(summary(theirs))[, 4]))
  expect_equal(glance(ours)$r.squared, summary(theirs)$r.squared)
  expect_equal(augment(ours)$.cooksd, unname(cooks.distance(theirs)))
  expect_equal(augment(ours, specimens)$.fitted, unname(predict(theirs, specimens)))
  expect_equal(predict(ours, specimens)$pred_upper, unname(exp(predict(theirs, specimens, interval = "pred")[, 3])))
})

test_that("separate lines are named by taxon", {
  model <- bm_fit(example_specimens(), method = "ols", by = "taxon", speed = FALSE)
  expect_identical(dim(coef(model)), c(5L, 2L))
  expect_equal(unname(sqrt(diag(vcov(model)))), tidy(model)$std.error)
  expect_identical(vcov(model)["Araneae:(Intercept)", "Diptera:(Intercept)"], 0)
  expect_lt(max(abs(bm_crosscheck(model)$difference)), 1e-8)
})

test_that("simulate follows set.seed, and DHARMa takes the model", {
  model <- bm_fit(example_specimens())
  draw <- function() {
    set.seed(1)
    simulate(model, 3)
  }
  expect_identical(draw(), draw())
  residuals <- suppressWarnings(DHARMa::simulateResiduals(model, conditional = TRUE))
  expect_length(residuals$scaledResiduals, nobs(model))
  expect_gt(DHARMa::testUniformity(residuals, plot = FALSE)$p.value, 0.01)
})

test_that("the lake invertebrates give the reference values", {
  folder <- Sys.getenv("PYBIOMASS_TEST_DATA")
  skip_if(folder == "", "PYBIOMASS_TEST_DATA does not name the folder of real data")
  lake <- read.csv(file.path(folder, "lake-invertebrates", "length_mass_data_archive.csv"), stringsAsFactors = TRUE)
  model <- lake |>
    subset(no_ind == 1 & BD == "BL" & M_type == "DM") |>
    bm_fit(log(M_ind) ~ log(length_ind) + (log(length_ind) | Taxon))
  expect_equal(c(logLik(model), sigma(model)), c(-386.70267, 0.449836), tolerance = 1e-7)
  expect_equal(tidy(model)$estimate, c(-5.773534, 2.515013), tolerance = 1e-5)
  expect_equal(tidy(model)$std.error, c(0.259139, 0.104593), tolerance = 1e-4)
  expect_equal(tidy(model)$df, c(24.19, 11.69), tolerance = 1e-3)
})
