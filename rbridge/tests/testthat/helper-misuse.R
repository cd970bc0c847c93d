# Every exported function and method, called wrongly. A sample is tried, or all with PYBIOMASS_TEST_MISUSES set.

# For each function, arguments with which it works, and quickly. Their paths are relative to the working directory.
# nolint start: object_usage_linter. The other helpers define these names.
sound_calls <- function() {
  animals <- ellipses()
  animals$sample <- c("s1", "s2", "s3", "s4")
  sheet <- data.frame(sample = c("s1", "s2", "s3", "s4"), site = c("up", "down"), fraction = 1, area_m2 = 0.1)
  example <- bm_example(15)
  model <- bm_fit(animals, mixed_formula)
  held_out <- bm_cross_validate(animals, line_formula)
  named <- data.frame(taxon = c("a", "a", "b"), pred_taxon = c("a", "b", "b"))
  embedding <- data.frame(domain = rep(c("a", "b"), each = 4), taxon = c("p", "q"), x = c(0, 5), y = 1:8 / 8)
  weights <- data.frame(specimen = c("sim0001", "sim0002"), mass_mg = 1)
  equations <- data.frame(taxon = c("a", "b", "c"), a = -9, b = 1.3, log_base = "e", predictor = "area_px")
  quadrats <- bm_example_pasture(48)
  pasture <- bm_fit_pasture(quadrats, post_process = FALSE)
  makers <- model_makers(animals)
  classifier <- makers$classifier()
  images <- animals[1:9, c("specimen", "path", "taxon")]
  network <- list(encoder = "resnet18", max_frames = 1)
  summed <- list(model = model, specimens = animals, samples = sheet)

  list(
    bm_adapt = list(model = classifier, frames = images),
    bm_as_lmer = list(model = model),
    bm_biomass_matrix = summed,
    bm_bootstrap = list(object = model, replicates = 3),
    bm_check_masses = list(frames = example$frames, masses = weights),
    bm_classification_metrics = list(held_out = named),
    bm_classifier_curve = c(list(frames = images, sizes = 2, repeats = 1), network),
    bm_compare_groups = list(held_out = held_out, draws = 5),
    bm_compare_models = list(a = model, b = bm_fit(animals, line_formula), folds = 2),
    bm_compare_regimes = c(list(source = images, target = animals[10:24, names(images)], repeats = 1), network),
    bm_configure = list(),
    bm_confusion_matrix = list(held_out = named),
    bm_cross_validate = list(data = animals, formula = line_formula, folds = 2, robust = FALSE),
    bm_cross_validate_classifier = c(list(frames = images, folds = 2), network),
    bm_cross_validate_pasture = list(quadrats = quadrats, folds = 2, post_process = FALSE),
    bm_crosscheck = list(model = model),
    bm_demo = list(out = "saved.pbm", specimens = 8),
    bm_diagnose = list(model = model),
    bm_draw_overlays = list(frames = images, folder = "new"),
    bm_embed_domains = list(classifier = classifier, source = images, target = images),
    bm_evaluate = list(specimens = animals[c("area_px", "mass_mg")], folds = 2, draws = 0),
    bm_example = list(specimens = 15),
    bm_example_pasture = list(),
    bm_fit = list(data = animals),
    bm_fit = list(data = animals, formula = mixed_formula),
    bm_fit_classifier = c(list(frames = images), network),
    bm_fit_pasture = list(quadrats = quadrats, post_process = FALSE),
    bm_from_equations = list(equations = equations),
    bm_from_onnx = list(path = "saved.pbm"),
    bm_grad_cam = list(classifier = classifier, frames = images, most = 1),
    bm_identify = list(classifier = classifier, specimens = animals[1:3, c("specimen", "area_px")], frames = images),
    bm_learning_curve = list(data = animals, formula = line_formula, sizes = 10, repeats = 1),
    bm_load = list(path = "saved.pbm"),
    bm_measure = list(source = images),
    bm_measure_pasture = list(quadrats = images[1:2, "path", drop = FALSE]),
    bm_metrics = list(held_out = held_out, draws = 2),
    bm_pasture_curve = list(quadrats = quadrats, sizes = 24, repeats = 1, post_process = FALSE),
    bm_pasture_metrics = list(held_out = bm_cross_validate_pasture(quadrats, post_process = FALSE)),
    bm_plan_weighing = list(specimens = transform(animals, mass_mg = NA_real_), n = 12),
    bm_plot = list(model = model),
    bm_plot_confusion = list(confusion = bm_confusion_matrix(named)),
    bm_plot_domains = list(embedding = embedding),
    bm_plot_groups = list(held_out = held_out),
    bm_plot_learning_curve = list(curve = bm_learning_curve(animals, line_formula, sizes = c(8, 12), repeats = 2)),
    bm_plot_masses = list(specimens = animals),
    bm_plot_models = list(evaluation = bm_evaluate(animals, folds = 2, draws = 2)),
    bm_plot_predictions = list(held_out = held_out),
    bm_plot_predictors = list(specimens = animals),
    bm_plot_totals = list(totals = bm_totals(model, animals, "taxon")),
    bm_plot_track = list(frames = example$frames, specimen = "sim0001"),
    bm_rank_frames = list(frames = images),
    bm_read_frames = list(source = example$frames),
    bm_read_pasture = list(source = data.frame(path = images$path, green_g = 31, dead_g = 12)),
    bm_read_table = list(path = file.path(example$folder, "samples.csv")),
    bm_recalibrate = list(model = model, specimens = transform(animals, area_px = 2 * area_px)),
    bm_render = list(meshes = "absent", folder = "new"),
    bm_report = c(summed, path = "new"),
    bm_run = list(export = "absent", out = "new"),
    bm_sample_means = c(summed, by = "site", draws = 5),
    bm_save = list(model = model, path = "new"),
    bm_save_figure = list(figure = bm_plot_masses(animals), path = "new.png", dpi = 20),
    bm_silhouettes = list(embedding = embedding),
    bm_simulate = list(folder = "new", specimens = 2, images = FALSE),
    bm_summarize = list(frames = example$frames, masses = weights),
    bm_total_draws = c(summed, by = "taxon", draws = 5),
    bm_totals = c(summed, by = "taxon", draws = 5),
    bm_tracks = list(frames = example$frames),
    bm_write_submission = list(predictions = predict(pasture, quadrats), path = "new.csv"),
    bm_write_table = list(table = animals, path = "new.csv"),
    predict.bm_model = list(object = model, newdata = animals),
    predict.bm_classifier = list(object = classifier, newdata = images),
    predict.bm_pasture = list(object = pasture, newdata = quadrats),
    augment.bm_model = list(x = model, newdata = animals)
  )
}
# nolint end

# The other methods of a mass model need nothing but the model.
with_every_method <- function(calls) {
  registered <- getNamespaceInfo("pybiomass", "S3methods")
  for (name in registered[registered[, 2] == "bm_model", 3]) {
    first_argument <- names(formals(our_function(name)))[[1]]
    calls <- c(calls, stats::setNames(list(stats::setNames(list(calls$bm_plot$model), first_argument)), name))
  }
  calls
}

our_function <- function(name) {
  get(name, asNamespace("pybiomass"))
}

wrong_values <- function(calls) {
  list(
    null = NULL, na = NA, true = TRUE, false = FALSE, zero = 0, negative = -1, fraction = 2.5, whole = 2, integer = 2L,
    infinite = Inf, numbers = c(1, 2), no_numbers = numeric(), text = "odd", blank = "", column = "taxon",
    number_column = "area_px", texts = c("taxon", "sample"), no_texts = character(), factor = factor("taxon"),
    date = as.Date("2024-05-01"), list = list(1, "a"), named_list = list(a = 1), empty_list = list(),
    formula = y ~ x, one_sided = ~taxon, table = data.frame(a = 1:2), empty_table = data.frame(), matrix = diag(2),
    fun = mean, lm = stats::lm(dist ~ speed, datasets::cars), complex = 1i, raw = as.raw(1),
    model = calls$bm_plot$model, pasture = calls$predict.bm_pasture$object
  )
}

wrong_rows <- list(
  no_rows = function(table) table[0, , drop = FALSE],
  one_row = function(table) table[1, , drop = FALSE],
  blank_row = function(table) table[c(seq_len(nrow(table)), NA), , drop = FALSE],
  columns_twice = function(table) cbind(table, table),
  factors = function(table) as.data.frame(lapply(table, function(x) if (is.character(x)) factor(x) else x))
)

wrong_columns <- list(
  absent = function(x) NULL,
  missing = function(x) NA,
  text = function(x) paste0("x", x),
  factor = factor,
  numbers = seq_along,
  infinite = function(x) replace(seq_along(x), 1, Inf),
  flags = function(x) seq_along(x) %% 2 == 0,
  dates = function(x) as.Date("2024-05-01") + seq_along(x)
)

# Text in these would be looked up over the network.
addresses <- c("scheduler", "encoder")

# Each misuse has the function's `name`, a `label`, and a function that gives the `arguments`.
misuses_of <- function(name, sound, values) {
  misuse <- function(label, change) {
    list(name = name, label = sprintf("%s: %s", name, label), arguments = function() change(sound))
  }
  replaced <- function(argument, label, new_value) {
    misuse(sprintf("%s = %s", argument, label), function(given) replace(given, argument, list(new_value())))
  }
  of_values <- function(argument) {
    is_text <- vapply(values, function(x) is.character(x) || is.factor(x) || inherits(x, c("formula", "Date")), TRUE)
    labels <- names(values)[!(is_text & argument %in% addresses)]
    lapply(labels, function(label) replaced(argument, label, function() values[[label]]))
  }
  of_table <- function(argument) {
    table <- sound[[argument]]
    grid <- expand.grid(column = names(table), fault = names(wrong_columns), stringsAsFactors = FALSE)
    c(
      lapply(names(wrong_rows), function(fault) replaced(argument, fault, function() wrong_rows[[fault]](table))),
      Map(function(column, fault) {
        replaced(argument, sprintf("%s %s", column, fault), function() {
          table[[column]] <- wrong_columns[[fault]](table[[column]])
          table
        })
      }, grid$column, grid$fault, USE.NAMES = FALSE)
    )
  }
  arguments <- setdiff(c(names(formals(our_function(name))), names(sound)), "...")
  if (!startsWith(name, "bm_")) {
    arguments <- arguments[-1] # R chooses the method by it
  }
  can_swap <- length(sound) > 1 && startsWith(name, "bm_")
  c(
    unlist(lapply(arguments, of_values), recursive = FALSE),
    unlist(lapply(names(Filter(is.data.frame, sound)), of_table), recursive = FALSE),
    if (can_swap) list(misuse("swapped", function(given) replace(given, 1:2, given[2:1])))
  )
}

# About one in 200. It goes by the label, so that a new function does not change the choice among the others.
is_in_sample <- function(label) {
  codes <- utf8ToInt(label)
  sum(codes * seq_along(codes)) %% 199 == 0
}

python_words <- "\\bpb\\.|[^']\\b(True|False|NoneType|DataFrame|ndarray)\\b|\\['|\\{'|[a-z]='| --[a-z]"

# What is wrong with the way that a misuse is met; NULL if it works, or is refused in R's terms.
fault_in <- function(misuse) {
  on.exit(unlink(setdiff(dir(), "saved.pbm"), recursive = TRUE))
  error <- tryCatch(
    {
      run <- function() do.call(misuse$name, misuse$arguments(), envir = asNamespace("pybiomass"))
      utils::capture.output(suppressMessages(suppressWarnings(run())))
      NULL
    },
    error = identity
  )
  if (misuse$name == "bm_configure") {
    bm_configure()
  }
  if (is.null(error)) {
    return(NULL)
  }
  message <- conditionMessage(error)
  is_from_python <- inherits(error, c("pybiomass_internal_error", "python.builtin.BaseException"))
  is_unclassed <- startsWith(misuse$name, "bm_") && !inherits(error, "pybiomass_error") # a method may fail as R's do
  if (is_from_python || is_unclassed || grepl(python_words, message)) {
    sprintf("%s -> %s", misuse$label, message)
  }
}
