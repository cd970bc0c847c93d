test_that("every method that takes ... refuses an argument there by name", {
  model <- bm_fit(example_specimens())
  pasture <- bm_fit_pasture(bm_example_pasture())
  objects <- list(
    bm_model = model,
    bm_stored = pasture,
    bm_pasture = pasture,
    bm_classifier = structure(list(), class = c("bm_classifier", "bm_stored")), # it is refused before it is used
    bm_figure = bm_plot(model),
    summary.bm_model = summary(model),
    summary.bm_stored = summary(pasture)
  )
  namespace <- asNamespace("pybiomass")
  registered <- getNamespaceInfo(namespace, "S3methods")
  # These hand their arguments on: update() to bm_fit(), and the others to the package's own method.
  packages <- c("emmeans", "ggeffects", "insight", "lme4", "marginaleffects", "performance")
  registered <- registered[!registered[, 4] %in% packages & registered[, 1] != "update", ]
  expect_gt(nrow(registered), 50)
  for (row in seq_len(nrow(registered))) {
    class <- registered[[row, 2]]
    name <- paste(registered[[row, 1]], class, sep = ".")
    method <- namespace[[name]]
    always_refuses <- "refuse_model" %in% all.names(body(method))
    if ("..." %in% names(formals(method)) && !always_refuses) {
      expect_error(method(objects[[class]], odd = 1), "`odd` does not apply", label = name)
    }
  }
})

test_that("the arguments of lm's and lme4's methods are refused, without being evaluated", {
  model <- bm_fit(example_specimens())
  expect_input_error(
    predict(model, se.fit = TRUE, newparams = no_such_thing),
    "`se.fit` and `newparams` do not apply to predict() in pybiomass."
  )
  expect_input_error(fitted(model, "link"), "`\"link\"` does not apply to fitted()")
})

test_that("what base R itself passes is let through", {
  model <- bm_fit(example_specimens(), line_formula)
  expect_identical(nobs(model, use.fallback = TRUE), nobs(model))
  expect_identical(as.formula(model), formula(model))
})

test_that("another package's model is refused", {
  expect_input_error(bm_diagnose(lm(dist ~ speed, cars)), "Expected a pybiomass model, not a lm.")
})
