# Every kind of model against every method. A cell is + for a sensible answer, and . for an error that says why not.
#
# The columns are the kinds in helper-kinds.R, in this order.
kinds <- c(
  dm = "default_mixed", do = "default_ols", li = "lines", fo = "formula_ols", fm = "formula_mixed", we = "weighted",
  ro = "robust", ce = "censored", eq = "equations", re = "recalibrated", se = "shifted_equations", de = "deep",
  cn = "cnn", on = "onnx", cl = "classifier", pa = "pasture"
)
expected <- utils::read.table(header = TRUE, colClasses = "character", text = "
                 dm do li fo fm we ro ce eq re se de cn on cl pa
  print           +  +  +  +  +  +  +  +  +  +  +  +  +  +  +  +
  summary         +  +  +  +  +  +  +  +  +  +  +  +  +  +  +  +
  coef            +  +  +  +  +  +  +  +  +  +  +  +  +  .  .  .
  fixef           +  +  +  +  +  +  +  +  .  +  +  +  +  .  .  .
  ranef           +  .  .  .  +  +  .  +  .  .  .  +  +  .  .  .
  confint         +  +  +  +  +  +  +  +  .  +  +  +  +  .  .  .
  vcov            +  +  +  +  +  +  +  +  .  +  +  +  +  .  .  .
  predict         +  +  +  +  +  +  +  +  +  +  +  +  +  +  +  +
  predict_own     +  +  +  +  +  +  +  +  .  .  .  +  +  .  .  .
  fitted          +  +  +  +  +  +  +  +  .  +  +  +  +  .  .  .
  residuals       +  +  +  +  +  +  +  +  .  +  +  +  +  .  .  .
  weights         +  +  +  +  +  +  +  +  +  +  +  +  +  +  .  .
  logLik          +  +  +  +  +  +  .  .  .  .  .  .  .  .  .  .
  AIC             +  +  +  +  +  +  .  .  .  .  .  .  .  .  .  .
  BIC             +  +  +  +  +  +  .  .  .  .  .  .  .  .  .  .
  nobs            +  +  +  +  +  +  +  +  +  +  +  +  +  +  +  +
  sigma           +  +  +  +  +  +  +  +  .  +  +  +  +  .  .  .
  formula         +  +  +  +  +  +  +  +  .  +  .  +  +  .  .  .
  model.frame     +  +  +  +  +  +  +  +  .  .  .  .  .  .  .  .
  anova           +  +  +  +  +  +  +  +  .  .  .  +  +  .  .  .
  anova_of_two    +  +  +  +  +  +  .  .  .  .  .  .  .  .  .  .
  simulate        +  +  +  +  +  +  +  +  .  .  .  .  .  .  .  .
  DHARMa          +  +  +  +  +  +  +  +  .  .  .  .  .  .  .  .
  plot            +  +  +  +  +  +  +  +  .  +  +  +  +  .  .  .
  tidy            +  +  +  +  +  +  +  +  +  +  +  +  +  +  +  +
  glance          +  +  +  +  +  +  +  +  +  +  +  +  +  +  +  +
  augment         +  +  +  +  +  +  +  +  .  +  +  +  +  .  .  .
  augment_new     +  +  +  +  +  +  +  +  +  +  +  +  +  +  .  .
  bm_diagnose     +  +  +  +  +  +  +  +  .  +  +  +  +  .  .  .
  bm_bootstrap    +  +  +  +  +  +  .  .  .  .  .  .  .  .  .  .
  bm_crosscheck   +  +  +  +  +  +  .  .  .  .  .  .  .  .  .  .
  bm_totals       +  +  +  +  +  +  +  +  +  +  +  +  +  +  .  .
  bm_save         +  +  +  +  +  +  +  +  +  +  +  +  +  +  +  +
  saveRDS         +  +  +  +  +  +  +  +  +  +  +  +  +  +  +  +
")

animals <- ellipses()

all_finite <- function(x) {
  x <- unlist(x)
  is.numeric(x) && length(x) > 0 && all(is.finite(x))
}

has_rows <- function(table) {
  is.data.frame(table) && nrow(table) > 0
}

prints_well <- function(x) {
  lines <- utils::capture.output(print(x))
  length(lines) > 1 && !any(grepl("NULL|character\\(0\\)|<0 rows>|\\$bytes", lines))
}

has_estimates <- function(table) {
  all_finite(table[names(table) %in% c("pred_median", "pred_mean", "pred_lower", "pred_upper", "confidence")])
}

# The frames table, for the kinds that take one.
frames_for <- function(model) {
  if (glance(model)$method %in% c("deep", "cnn")) animals
}

# Each asks one thing of a model, and says whether the answer is sensible.
methods <- list(
  print = prints_well,
  summary = function(model) prints_well(summary(model)),
  coef = function(model) {
    coefficients <- coef(model)
    coefficients <- if (inherits(coefficients, "coef.mer")) coefficients[[1]] else as.data.frame(coefficients)
    all_finite(coefficients[colnames(coefficients) %in% c("a", "b")]) || all_finite(coefficients)
  },
  fixef = function(model) all_finite(fixef(model)) && identical(names(fixef(model)), rownames(vcov(model))),
  ranef = function(model) all_finite(ranef(model)),
  confint = function(model) {
    limits <- confint(model)
    all_finite(limits) && all(limits[, "2.5 %"] < fixef(model) & fixef(model) < limits[, "97.5 %"])
  },
  vcov = function(model) isSymmetric(vcov(model), tol = 1e-6) && all(diag(vcov(model)) > 0),
  predict = function(model) has_estimates(predict(model, transform(animals, image = specimen))),
  predict_own = function(model) {
    estimates <- if (inherits(model, "bm_model")) predict(model, frames = frames_for(model)) else predict(model)
    has_estimates(estimates) && identical(estimates$specimen, animals$specimen)
  },
  fitted = function(model) all_finite(stats::na.omit(fitted(model))),
  residuals = function(model) {
    observed <- fitted(model) + residuals(model)
    max(abs(observed - log(augment(model)$mass_mg)), na.rm = TRUE) < 1e-8 && !all(is.na(observed))
  },
  weights = function(model) is.null(weights(model)) || identical(weights(model), animals$w),
  logLik = function(model) all_finite(c(logLik(model), attr(logLik(model), "df"))),
  AIC = function(model) isTRUE(all.equal(AIC(model), glance(model)$AIC)),
  BIC = function(model) isTRUE(all.equal(BIC(model), glance(model)$BIC)),
  nobs = function(model) nobs(model) %in% c(0, 6, 24),
  sigma = function(model) sigma(model) > 0,
  formula = function(model) identical(formula(model)[[2]], quote(log(mass_mg))),
  model.frame = function(model) {
    nrow(model.frame(model)) == nobs(model) && all(all.vars(formula(model)) %in% names(model.frame(model)))
  },
  anova = function(model) all_finite(anova(model)$`Sum Sq`),
  anova_of_two = function(model) {
    all_finite(suppressWarnings(anova(model, bm_fit(animals, log(mass_mg) ~ 1)))[1:2])
  },
  simulate = function(model) all_finite(simulate(model, 2)) && nrow(simulate(model)) == 24,
  DHARMa = function(model) {
    all_finite(suppressMessages(suppressWarnings(DHARMa::simulateResiduals(model, 20)))$scaledResiduals)
  },
  plot = function(model) {
    path <- tempfile(fileext = ".png")
    grDevices::png(path)
    tryCatch(plot(model, dpi = 30), finally = grDevices::dev.off())
    sd(png::readPNG(path)) > 0.01
  },
  tidy = function(model) has_rows(tidy(model)),
  glance = function(model) nrow(glance(model)) == 1 && !is.na(glance(model)$method),
  augment = function(model) has_rows(augment(model)[c(".fitted", ".resid")]),
  augment_new = function(model) {
    rows <- augment(model, animals)
    all_finite(rows$.fitted) && isTRUE(all.equal(rows$.fitted, log(rows$pred_median)))
  },
  bm_diagnose = function(model) has_rows(bm_diagnose(model)) && !anyNA(bm_diagnose(model)$message),
  bm_bootstrap = function(model) all_finite(stats::na.omit(bm_bootstrap(model, 5, seed = 1)$estimate)),
  bm_crosscheck = function(model) {
    figures <- suppressMessages(suppressWarnings(bm_crosscheck(model)))
    max(abs(figures$difference)) < 1e-2
  },
  bm_totals = function(model) bm_totals(model, animals, use_weights = FALSE, draws = 100)$biomass_mg > 0,
  bm_save = function(model) {
    path <- tempfile(fileext = ".pbm")
    bm_save(model, path)
    isTRUE(all.equal(tidy(bm_load(path, device = "cpu")), tidy(model)))
  },
  saveRDS = function(model) {
    path <- tempfile(fileext = ".rds")
    saveRDS(model, path)
    restored <- readRDS(path)
    restored$key <- tempfile() # so that Python has no model in memory for it, as after a restart
    isTRUE(all.equal(glance(restored), glance(model)))
  }
)

# An error says what the model lacks, or what it would take.
says_why <- "has no |no likelihood|not available for|Only a |`newdata`|needs? a mass model|must be a mass model"

# + or . as in the table above, or else what went wrong.
outcome <- function(method, model) {
  tryCatch(
    if (isTRUE(method(model))) "+" else "nonsense",
    pybiomass_input_error = function(error) if (grepl(says_why, error$message)) "." else error$message,
    error = conditionMessage
  )
}

makers <- model_makers(animals)

test_that("the grid has every kind and every method", {
  expect_identical(unname(kinds[names(expected)]), names(makers))
  expect_identical(rownames(expected), names(methods))
})

for (column in one_in(2, names(kinds))) {
  test_that(paste("each method answers or says why not:", kinds[[column]]), {
    model <- makers[[kinds[[column]]]]()
    found <- vapply(methods, outcome, character(1), model = model)
    expect_identical(found, stats::setNames(expected[[column]], rownames(expected)))
  })
}
