# Written by tools/generate.py from the Python package. Change it there.

#' Predict each weighed quadrat from a model fitted without its date or site
#'
#' @param quadrats,components,split As for [bm_fit_pasture()].
#' @param folds,seed,level As for [bm_cross_validate()].
#' @param ... Other arguments of [bm_fit_pasture()].
#' @return What `predict` gives, with `fold` and `observed`. [bm_pasture_metrics()] scores it.
#' @examples
#' head(bm_cross_validate_pasture(bm_example_pasture(), post_process = FALSE))
#' @export
bm_cross_validate_pasture <- function(quadrats, components = NULL, folds = 5, seed = 0, split = NULL, level = 0.95,
                                      ...) {
  forward("cross_validate_pasture")
}

#' Learn each component of a quadrat's dry matter from its photograph
#'
#' @param quadrats A table from [bm_read_pasture()] or [bm_measure_pasture()]. Columns named feature_1 and so on stand
#'   in for the encoder.
#' @param components As for [bm_read_pasture()].
#' @param method "frozen" fits a head on a pretrained encoder. "lora" adapts the encoder too, and needs the `train`
#'   extra.
#' @param encoder As for [bm_fit()]. For "lora", any of timm's vision transformers.
#' @param split The column whose rows are held out together. By default the date, or else the site.
#' @param post_process Whether to try corrections found by differential evolution. They are kept only if nested
#'   cross-validation shows a clear gain.
#' @param seed,device,weights As for [bm_fit()].
#' @param ... For "lora": `side` (224), `epochs` (15), `batch_size` (8), `learning_rate`, `validation_share`,
#'   `augmentation`, `pretrained` and `checkpoint`, as for [bm_fit()].
#' @return A model, with `predict`, `tidy`, `glance` and `save`. [bm_report()] takes it.
#' @examples
#' bm_fit_pasture(bm_example_pasture())
#' @export
bm_fit_pasture <- function(quadrats, components = NULL, method = "frozen", encoder = "dinov2_small", split = NULL,
                           post_process = TRUE, seed = 0, device = "auto", weights = NULL, ...) {
  forward("fit_pasture")
}

#' Measure each photograph's cover and texture, and its canopy's height and volume where there is depth
#'
#' [bm_fit_pasture()] does this itself, by colour, so it is needed only for your own masks, depth maps or networks.
#'
#' @param quadrats A table from [bm_read_pasture()]. Its `mask_path` may name images whose pixels number the `classes`
#'   from 0, and its `depth_path` depth maps (16-bit PNG, TIFF or .npy) of the distance from the camera.
#' @param classes The names of the masks' values. Heights need one named "soil". With no masks, colour tells soil, green
#'   and dead.
#' @param segmenter,depth_model ONNX files, each with a card beside it, in place of masks and of depth maps.
#' @param device As for [bm_fit()].
#' @return `quadrats` with `entropy_green`, `shadow_ratio` and each class's cover; and given depth, `canopy_height`,
#'   `canopy_skewness` and each class's volume per unit of ground.
#' @examples
#' png::writePNG(array(rep(c(0.2, 0.6, 0.1), each = 800), c(20, 40, 3)), path <- tempfile(fileext = ".png"))
#' bm_measure_pasture(data.frame(path = path))
#' @export
bm_measure_pasture <- function(quadrats, classes = NULL, segmenter = NULL, depth_model = NULL, device = "auto") {
  forward("measure_pasture")
}

#' Score predictions of pasture components
#'
#' @param held_out A table from [bm_cross_validate_pasture()], or any with `component`, `observed` and `pred_mean`.
#' @return A data frame with `r_squared`, `mae` and `coverage` for each `component`. Its first row, "(weighted)", has
#'   the competition's weighted R².
#' @examples
#' bm_pasture_metrics(bm_cross_validate_pasture(bm_example_pasture(), post_process = FALSE))
#' @export
bm_pasture_metrics <- function(held_out) {
  forward("pasture_metrics")
}

#' Read a table of quadrat photographs and their dry matter
#'
#' @param source A file or data frame. It is long, with `image_path`, `target_name` and `target`; or wide, with `path`
#'   and a column for each component. Paths in a file are relative to it.
#' @param components The columns that add up to the total. By default, those that end in a unit of mass, such as
#'   green_g, less a total and GDM.
#' @param decimal,worksheet As for [bm_read_table()].
#' @return A data frame with a row for each `image`, and the table's other columns. Missing images, repeated rows and
#'   components that do not add up are flagged, and named in a warning.
#' @examples
#' png::writePNG(array(0.5, c(20, 40, 3)), path <- tempfile(fileext = ".png"))
#' bm_read_pasture(data.frame(path = path, green_g = 31, dead_g = 12, total_g = 43))
#' @export
bm_read_pasture <- function(source, components = NULL, decimal = NULL, worksheet = NULL) {
  forward("read_pasture")
}

#' Write predictions in the competition's format: `sample_id` and `target`
#'
#' @param predictions A table from a pasture model's `predict`.
#' @param path The CSV file.
#' @return Nothing.
#' @examples
#' quadrats <- bm_example_pasture()
#' bm_write_submission(predict(bm_fit_pasture(quadrats), quadrats), tempfile(fileext = ".csv"))
#' @export
bm_write_submission <- function(predictions, path) {
  result <- forward("write_submission")
  invisible(result)
}
