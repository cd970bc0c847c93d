sleep <- lme4::sleepstudy

test_that("it is lmerTest's fit, at our optimum", {
  formulas <- list(
    Reaction ~ Days + (Days | Subject),
    Reaction ~ Days + (Days || Subject),
    Reaction ~ Days + (1 | Days) + (1 | Subject)
  )
  for (formula in formulas) {
    for (reml in c(TRUE, FALSE)) {
      model <- bm_fit(sleep, formula, reml = reml, taxon = FALSE)
      fit <- bm_as_lmer(model)
      theirs <- suppressMessages(lmerTest::lmer(formula, sleep, REML = reml))
      expect_s4_class(fit, "lmerModLmerTest")
      expect_equal(fixef(fit), fixef(model), tolerance = 1e-10)
      expect_equal(sigma(fit), sigma(model), tolerance = 1e-10)
      expect_equal(coef(summary(fit)), coef(summary(theirs)), tolerance = 1e-3)
      expect_close(logLik(fit), logLik(theirs))
    }
  }
})

test_that("nested groups, odd names and singular fits are converted", {
  nested <- bm_as_lmer(bm_fit(lme4::Pastes, strength ~ 1 + (1 | batch / cask), taxon = FALSE))
  expect_equal(ranef(nested), ranef(lme4::lmer(strength ~ 1 + (1 | batch / cask), lme4::Pastes)), tolerance = 1e-3)

  odd <- stats::setNames(sleep, c("time (ms)", "day no", "the subject"))
  model <- bm_fit(odd, `time (ms)` ~ `day no` + (`day no` | `the subject`))
  expect_close(fixef(bm_as_lmer(model)), fixef(model))

  singular <- bm_as_lmer(bm_fit(lme4::Dyestuff2, Yield ~ 1 + (1 | Batch)))
  expect_true(lme4::isSingular(singular))
})

test_that("a line is an lm, and separate lines are a list of them", {
  pair <- twins()$line
  expect_equal(coef(summary(bm_as_lmer(pair$ours))), coef(summary(pair$theirs)))
  expect_equal(residuals(bm_as_lmer(pair$ours)), residuals(pair$theirs))

  lines <- bm_as_lmer(bm_fit(plants(), uptake ~ conc, by = "Type"))
  expect_named(lines, c("Quebec", "Mississippi"))
  expect_equal(vcov(lines$Quebec), vcov(lm(uptake ~ conc, plants(), subset = Type == "Quebec")))
})

test_that("the default model keeps its estimates, and gets no tests that are not ours", {
  model <- bm_fit(example_specimens())
  fit <- bm_as_lmer(model)
  expect_identical(class(fit)[[1]], "lmerMod")
  expect_close(as.matrix(vcov(fit)), vcov(model))
  expect_close(fitted(fit), stats::na.omit(fitted(model)))
})

test_that("what lme4 cannot fit is refused", {
  expect_input_error(bm_as_lmer(bm_fit(sleep, Reaction ~ Days, robust = TRUE)), "not a robust, batched or censored one")
})

test_that("whatever fits it again searches as usual", {
  formula <- Reaction ~ Days + (Days | Subject)
  pair <- list(ours = bm_as_lmer(bm_fit(sleep, formula)), theirs = lmerTest::lmer(formula, sleep))
  expect_alike(pair, lmerTest::ranova, tolerance = 1e-3)
  expect_alike(pair, function(fit) VarCorr(update(fit, . ~ . - Days)), tolerance = 1e-3)
  expect_alike(pair, function(fit) VarCorr(lme4::refit(fit, sqrt(sleep$Reaction))), tolerance = 1e-2)
})

test_that("two converted models can be compared", {
  formulas <- list(Reaction ~ Days + (1 | Subject), Reaction ~ Days + (Days | Subject))
  pair <- list(
    ours = lapply(formulas, function(formula) bm_as_lmer(bm_fit(sleep, formula))),
    theirs = lapply(formulas, function(formula) lmerTest::lmer(formula, sleep))
  )
  expect_alike(pair, function(fits) anova(fits[[1]], fits[[2]]))
})

test_that("it holds its own data, and needs neither this session nor this package", {
  inside <- function(formula) {
    gone <- plants()
    bm_as_lmer(restored(bm_fit(gone, formula, weights = "w")))
  }
  fits <- list(inside(uptake ~ log(conc) + Type), inside(uptake ~ log(conc) + Type + (1 | Plant)))
  path <- tempfile(fileext = ".rds")
  saveRDS(fits, path)
  said <- in_new_r(c(
    "unloadNamespace('pybiomass')",
    "invisible(loadNamespace('lmerTest'))",
    sprintf("for (fit in readRDS(%s)) {", deparse(path)),
    "  cat(nobs(update(fit, . ~ . - Type)), nrow(summary(emmeans::emmeans(fit, 'Type'))), '')",
    "}",
    "cat(isNamespaceLoaded('pybiomass'))"
  ))
  expect_said(said, "83 2 83 2 FALSE")
})
