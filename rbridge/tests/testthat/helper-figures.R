# One of every figure, and what plotnine and ggplot2 each make of it.

# A table like that of bm_totals(), with a row for each combination of the keys. The numbers are made up.
made_up_totals <- function(...) {
  totals <- rev(expand.grid(rev(list(...)), stringsAsFactors = FALSE))
  biomass <- 30 + 20 * sin(seq_len(nrow(totals)))
  cbind(totals, n = 5L, biomass_mg = biomass, biomass_lower_mg = biomass * 0.8, biomass_upper_mg = biomass * 1.3)
}

# Names that R would run, or that matplotlib would set as mathematics, if either read them.
awkward_names <- c("stop('run')", "$5 or $6", "`a b` \\", ".call", "NA")

every_figure <- function() {
  example <- bm_example()
  specimens <- example$specimens
  samples <- utils::read.csv(file.path(example$folder, "samples.csv"))
  model <- bm_fit(specimens)
  held_out <- bm_cross_validate(specimens)
  quadrats <- bm_example_pasture()
  taxa <- data.frame(taxon = c("a", "a", "a", "b", "B"), pred_taxon = c("a", "a", "b", "b", "a"))
  map <- data.frame(domain = rep(c("a", "b"), each = 4), taxon = c("p", "q"), x = c(0, 5), y = 1:8 / 8)
  scores <- data.frame(model = c("a", "b"), scheme = rep(c("random", "by taxon"), each = 2), mae = 1:4, mae_se = 0.2)
  outlying <- data.frame(area_px = c(1:9, 40), mass_mg = c(1:9 + sin(1:9) / 4, 3))
  many <- data.frame(taxon = rep(1:40, 150), area_px = 1:6000, mass_mg = exp(sin(1:6000)) * 1:6000)
  awkward <- specimens
  awkward[["q() + `$x$`"]] <- rep_len(awkward_names, nrow(specimens))
  sites <- factor(c("Up", "Mid", "Down"), c("Up", "Mid", "Down"))
  dates <- as.Date("2024-05-01") + 30 * 0:3
  wide <- made_up_totals(site = sites)
  wide$biomass_upper_mg[[1]] <- 1e4
  wide[2, c("biomass_mg", "biomass_lower_mg", "biomass_upper_mg")] <- NA

  figures <- list(
    masses = bm_plot_masses(specimens),
    masses_many = bm_plot_masses(many),
    masses_awkward = bm_plot_masses(awkward, by = "q() + `$x$`"),
    predictors = bm_plot_predictors(specimens),
    predictors_many = bm_plot_predictors(many),
    predictors_awkward = bm_plot_predictors(awkward, by = "q() + `$x$`"),
    track = bm_plot_track(example$frames, "sim0001"),
    predictions = bm_plot_predictions(held_out),
    predictions_ratio = bm_plot_predictions(held_out, residuals = TRUE),
    predictions_linear = bm_plot_predictions(data.frame(observed = 0:4, pred_median = c(1, 0, 2, 4, 3))),
    groups = bm_plot_groups(held_out),
    confusion = bm_plot_confusion(bm_confusion_matrix(taxa)),
    domains = bm_plot_domains(map),
    models = bm_plot_models(bm_evaluate(specimens, draws = 20)),
    models_schemes = bm_plot_models(scores, "mae"),
    learning_curve = bm_plot_learning_curve(bm_learning_curve(specimens, sizes = c(15, 35), repeats = 3)),
    learning_curve_pasture = bm_plot_learning_curve(bm_pasture_curve(quadrats, repeats = 2, post_process = FALSE)),
    totals = bm_plot_totals(bm_totals(model, specimens, c("sample", "taxon"))),
    totals_means = bm_plot_totals(bm_sample_means(model, specimens, samples, "site")),
    totals_wide = bm_plot_totals(wide),
    totals_dates = bm_plot_totals(made_up_totals(date = as.Date("2024-05-01") + 7 * 0:39)),
    totals_three_keys = bm_plot_totals(made_up_totals(site = sites, date = dates, taxon = awkward_names)),
    totals_long = bm_plot_totals(made_up_totals(sample = paste0("S", 1:110))),
    trend = bm_plot(bm_fit(many[1:200, ], log(mass_mg) ~ log(area_px)), "residuals"),
    ringed = bm_plot(bm_fit(outlying, log(mass_mg) ~ log(area_px)), "leverage"),
    observed = bm_plot(bm_recalibrate(model, specimens))
  )
  c(figures, model = bm_plot(model, "all"))
}

# The data of each layer after plotnine has built the figure, with the labels of its ticks and its titles.
built_by_plotnine <- function(figure) {
  built <- reticulate::import("copy", convert = FALSE)$deepcopy(origin_of(figure)$plot)
  built$`_build`()
  to_columns <- reticulate::import("pybiomass.io.columns", convert = FALSE)$to_columns
  layers <- lapply(seq_along(figure$layers) - 1L, function(index) {
    data <- built$layers$`__getitem__`(index)$data$filter(items = c("PANEL", placing, "color", "fill", "label"))
    python()$shared$from_columns(reticulate::py_to_r(to_columns(data)), reticulate::py_len(data))
  })
  view <- built$layout$panel_params$`__getitem__`(0L)
  ticks <- lapply(list(x = view$x, y = view$y), function(axis) unlist(reticulate::py_to_r(axis$labels)))
  labels <- reticulate::py_to_r(built$labels)
  list(layers = layers, ticks = ticks, titles = c(labels$title, labels$caption))
}

# The columns of a built layer that say where it is drawn.
placing <- c(
  "x", "y", "xend", "yend", "xmin", "xmax", "ymin", "ymax", "lower", "middle", "upper", "yintercept", "slope"
)

# Draws to no file, and returns every piece of text in the figure.
drawn_text <- function(figure) {
  grDevices::png(tempfile())
  on.exit(grDevices::dev.off())
  print(figure)
  grid::grid.force()
  text_in(grid::grid.grab())
}

text_in <- function(grob) {
  if (inherits(grob, "text")) {
    return(as.character(grob$label))
  }
  unlist(lapply(grob$children, text_in), use.names = FALSE)
}
