# The example on the help page of each generated function.

## simulate
truth <- bm_simulate(tempfile(), 10, images = FALSE)
head(truth)

## demo
bm_demo(tempfile(), 20)

## run
folder <- bm_example()$folder
estimates <- bm_run(folder, tempfile(), masses = file.path(folder, "weights.csv"))
head(estimates)

## doctor
bm_doctor()

## measure
folder <- tempfile()
bm_simulate(folder, 3)
head(bm_measure(folder, workers = 2))

## read_frames
head(bm_read_frames(bm_example()$folder))

## draw_overlays
bm_draw_overlays(bm_example(30, images = TRUE)$frames, tempfile(), per_track = 1)

## tracks
head(bm_tracks(bm_example()$frames))

## summarize
example <- bm_example()
head(bm_summarize(example$frames, masses = file.path(example$folder, "weights.csv")))

## check_masses
weights <- data.frame(specimen = c("sim0001", "sim0002", "sim002"), mass_mg = c(0.2, 0, 0.1))
bm_check_masses(bm_example()$frames, weights)

## read_table
bm_read_table(file.path(bm_example()$folder, "samples.csv"))

## write_table
bm_write_table(bm_example()$specimens, tempfile(fileext = ".csv"))

## fit
specimens <- bm_example()$specimens
bm_fit(specimens)
bm_fit(specimens, method = "ols", by = "taxon")
specimens |> bm_fit(log(mass_mg) ~ log(area_px) + (log(area_px) | taxon))

# Case weights are a column's name, or a number for each row. As in lm(), they are looked for in the table first.
bm_fit(specimens, log(mass_mg) ~ log(area_px), weights = "n_frames")
bm_fit(specimens, log(mass_mg) ~ log(area_px), weights = sqrt(n_frames))

## load
path <- tempfile(fileext = ".pbm")
bm_save(bm_fit(bm_example()$specimens), path)
bm_load(path)

## from_equations
predict(bm_from_equations(), data.frame(taxon = c("Baetis rhodani", "Chironomini"), length_mm = c(5, 8)))
# These coefficients are made up.
equations <- data.frame(taxon = "Asellus", a = -4.7, b = 2.4, log_base = "e",
                        predictor = "length_mm", residual_sd = 0.3)
predict(bm_from_equations(equations), data.frame(taxon = "Asellus", length_mm = c(4, 8)))

## plan_weighing
frames <- bm_example()$frames
plan <- bm_plan_weighing(bm_summarize(frames), n = 15)
head(plan)

# Type the weights into the column mass_mg, and give the sheet back.
sheet <- tempfile(fileext = ".xlsx")
bm_write_table(plan, sheet)
specimens <- bm_summarize(frames, masses = sheet)

## totals
example <- bm_example()
model <- bm_fit(example$specimens)
example$specimens |> bm_totals(model, by = "taxon")
bm_totals(model, example$specimens, by = "site", samples = file.path(example$folder, "samples.csv"))

## total_draws
specimens <- bm_example()$specimens
draws <- bm_total_draws(bm_fit(specimens), specimens, by = "sample")
with(draws, tapply(biomass_mg, sample, sd))

## sample_means
example <- bm_example()
model <- bm_fit(example$specimens)
samples <- read.csv(file.path(example$folder, "samples.csv"))
bm_sample_means(model, example$specimens, samples, by = "site", reference = samples$site[[1]])

## biomass_matrix
example <- bm_example()
model <- bm_fit(example$specimens)
bm_biomass_matrix(model, example$specimens)

# With the sheet, the rows are the sheet's, as vegan::adonis2(biomass ~ site, samples) needs.
samples <- read.csv(file.path(example$folder, "samples.csv"))
biomass <- bm_biomass_matrix(model, example$specimens, rows = c("site", "sample"), samples = samples)
attr(biomass, "keys")

## cross_validate
head(bm_cross_validate(bm_example()$specimens, method = "mixed"))

## metrics
bm_example()$specimens |>
  bm_cross_validate() |>
  bm_metrics(by = "taxon")

## compare_groups
bm_compare_groups(bm_cross_validate(bm_example()$specimens))

## evaluate
head(bm_evaluate(bm_example()$specimens, draws = 100))

## learning_curve
bm_learning_curve(bm_example()$specimens, sizes = c(15, 35), repeats = 3)

## report
specimens <- bm_example()$specimens
bm_report(bm_fit(specimens), specimens, tempfile(fileext = ".html"))

## plot_masses
bm_plot_masses(bm_example()$specimens)

## plot_predictors
bm_plot_predictors(bm_example()$specimens)

## plot_predictions
bm_plot_predictions(bm_cross_validate(bm_example()$specimens))

## plot_groups
bm_plot_groups(bm_cross_validate(bm_example()$specimens))

## plot_models
bm_plot_models(bm_evaluate(bm_example()$specimens, draws = 100))

## plot_learning_curve
bm_plot_learning_curve(bm_learning_curve(bm_example()$specimens, sizes = c(15, 35), repeats = 3))

## plot_track
bm_plot_track(bm_example()$frames, "sim0001")

## plot_totals
specimens <- bm_example()$specimens
bm_plot_totals(bm_totals(bm_fit(specimens), specimens, by = "taxon"))

## plot_confusion
named <- data.frame(taxon = c("a", "a", "b", "b"), pred_taxon = c("a", "b", "b", "b"))
bm_plot_confusion(bm_confusion_matrix(named))

## confusion_matrix
bm_confusion_matrix(data.frame(taxon = c("a", "a", "b"), pred_taxon = c("a", "b", "b")))

## classification_metrics
bm_classification_metrics(data.frame(taxon = c("a", "a", "b"), pred_taxon = c("a", "b", "b")))

## fit_classifier
frames <- bm_example(30, images = TRUE)$frames
classifier <- bm_fit_classifier(frames, encoder = "resnet18", max_frames = 2)
head(predict(classifier, frames))

## identify
example <- bm_example(30, images = TRUE)
unlabelled <- example$specimens[1:3, names(example$specimens) != "taxon"]
labelled <- example$frames[!example$frames$specimen %in% unlabelled$specimen, ]
classifier <- bm_fit_classifier(labelled, encoder = "resnet18", max_frames = 2)
bm_identify(classifier, unlabelled, example$frames)[c("specimen", "taxon", "confidence")]

## cross_validate_classifier
bm_example(30, images = TRUE)$frames |>
  bm_cross_validate_classifier(encoder = "resnet18", max_frames = 2) |>
  bm_classification_metrics()

## classifier_curve
frames <- bm_example(30, images = TRUE)$frames
bm_classifier_curve(frames, sizes = 2:3, repeats = 2, encoder = "resnet18", max_frames = 2)

## rank_frames
frames <- bm_example(30, images = TRUE)$frames
head(bm_rank_frames(head(frames, 60))[c("specimen", "path", "oddness")])

## from_onnx
card <- list(task = "regressor", output = "log", unit = "mg",
             input = list(side = 224, mean = 0.5, std = 0.25))
if (file.exists("my-network.onnx")) bm_from_onnx("my-network.onnx", card)

## render
# This needs bm_use(render = TRUE), and your own meshes.
if (dir.exists("meshes")) head(bm_render("meshes", tempfile(), views = 12))

## recalibrate
specimens <- bm_example()$specimens
closer <- transform(specimens, area_px = 1.5 * area_px)
bm_recalibrate(bm_fit(specimens), head(closer, 12))

## adapt
frames <- bm_example(30, images = TRUE)$frames
classifier <- bm_fit_classifier(frames, encoder = "resnet18", max_frames = 2)
# In real use these frames are another device's.
glance(bm_adapt(classifier, frames[c("specimen", "path")]))

## compare_regimes
frames <- bm_example(30, images = TRUE)$frames
cameras <- split(frames, frames$camera)
bm_compare_regimes(cameras[[1]], cameras[[2]], subset = 0.5, repeats = 1, encoder = "resnet18", max_frames = 1)

## embed_domains
frames <- bm_example(30, images = TRUE)$frames
cameras <- split(frames, frames$camera)
classifier <- bm_fit_classifier(cameras[[1]], encoder = "resnet18", max_frames = 1)
head(bm_embed_domains(classifier, cameras[[1]], cameras[[2]], most = 20))

## silhouettes
bm_silhouettes(data.frame(domain = rep(c("a", "b"), each = 4), taxon = c("p", "q"), x = c(0, 5), y = 1:8 / 8))

## plot_domains
bm_plot_domains(data.frame(domain = rep(c("a", "b"), each = 4), taxon = c("p", "q"), x = c(0, 5), y = 1:8 / 8))

## grad_cam
frames <- bm_example(30, images = TRUE)$frames
bm_grad_cam(bm_fit_classifier(frames, encoder = "resnet18", max_frames = 2), frames, tempfile(), most = 3)

## read_pasture
path <- tempfile(fileext = ".png")
png::writePNG(array(0.5, c(20, 40, 3)), path)
bm_read_pasture(data.frame(path = path, green_g = 31, dead_g = 12, total_g = 43))

## measure_pasture
path <- tempfile(fileext = ".png")
green <- array(rep(c(0.2, 0.6, 0.1), each = 800), c(20, 40, 3))
png::writePNG(green, path)
bm_measure_pasture(data.frame(path = path))

## fit_pasture
bm_fit_pasture(bm_example_pasture())

## cross_validate_pasture
head(bm_cross_validate_pasture(bm_example_pasture(), post_process = FALSE))

## pasture_curve
bm_pasture_curve(bm_example_pasture(), repeats = 2, post_process = FALSE)

## pasture_metrics
bm_pasture_metrics(bm_cross_validate_pasture(bm_example_pasture(), post_process = FALSE))

## write_submission
quadrats <- bm_example_pasture()
bm_write_submission(predict(bm_fit_pasture(quadrats), quadrats), tempfile(fileext = ".csv"))

## configure
bm_configure(cache = tempfile())
bm_configure()
