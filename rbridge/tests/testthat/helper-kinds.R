# A small model of every kind, all of the same simulated animals.

# 24 drawn ellipses, as a table of specimens that also serves as their frames, and as quadrats.
ellipses <- function() {
  n <- 0:23
  width <- 20 + (n * 7) %% 30
  height <- 14 + (n * 5) %% 17
  area <- pi / 4 * width * height
  speed <- 300 + 100 * cos(2 * n)
  paths <- tempfile(rep("ellipse", length(n)), fileext = ".png")
  for (i in seq_along(n)) {
    inside <- outer((-47:48) / height[i], (-47:48) / width[i], function(y, x) x^2 + y^2 < 1 / 4)
    png::writePNG(0.2 + inside * (0.3 + 0.2 * n[i] %% 3), paths[i])
  }
  data.frame(
    specimen = as.character(n), path = paths, taxon = c("a", "b", "c"), area_px = area, speed_px_s = speed,
    mass_mg = area^1.3 * sqrt(speed) * (1 + n %% 3) * (1 + 0.1 * sin(n)) / 2e5, w = 1 + n %% 4, limit = n < 3
  )
}

# The kinds that need a network, or time to train, are the Python package's stored test files.
stored_models_folder <- function() {
  testthat::test_path("..", "..", "..", "tests", "models", "format-1")
}

# Each is a function, so that a model is made only by the test that uses it.
model_makers <- function(animals) {
  line <- log(mass_mg) ~ log(area_px)
  mixed <- log(mass_mg) ~ log(area_px) + (1 | taxon)
  equations <- data.frame(taxon = c("a", "b", "c"), a = -9, b = 1.3, log_base = "e", predictor = "area_px")
  equations$residual_sd <- 0.2
  stored <- function(kind) {
    testthat::skip_if_not(dir.exists(stored_models_folder()), "the stored models are only in a clone")
    bm_load(file.path(stored_models_folder(), paste0(kind, ".pbm")), device = "cpu")
  }
  list(
    default_mixed = function() bm_fit(animals),
    default_ols = function() bm_fit(animals, method = "ols"),
    lines = function() bm_fit(animals, method = "ols", by = "taxon"),
    formula_ols = function() bm_fit(animals, line),
    formula_mixed = function() bm_fit(animals, mixed),
    weighted = function() bm_fit(animals, mixed, weights = "w"),
    robust = function() bm_fit(animals, line, robust = TRUE),
    censored = function() bm_fit(animals, mixed, censored = "limit"),
    equations = function() bm_from_equations(equations),
    recalibrated = function() bm_recalibrate(bm_fit(animals), animals[1:6, ]),
    shifted_equations = function() bm_recalibrate(bm_from_equations(equations), animals[1:6, ]),
    deep = function() stored("deep"),
    cnn = function() stored("cnn"),
    onnx = function() stored("onnx"),
    classifier = function() stored("classifier"),
    pasture = function() stored("pasture")
  )
}
