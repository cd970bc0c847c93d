# Written by tools/generate.py from the Python package. Change it there.

#' Simulate an export, and run the whole analysis on it
#'
#' @param out The folder for the results, and for the simulated export in `out`/export.
#' @param specimens The number of simulated animals.
#' @param seed The same seed gives the same animals.
#' @return The estimates: a row for each simulated animal.
#' @examples
#' bm_demo(tempfile(), 20)
#' @export
bm_demo <- function(out = "pybiomass-demo", specimens = 80, seed = 0) {
  result <- forward("demo")
  invisible(result)
}

#' Measure an export, fit or apply a model, and write the tables, the model and a report
#'
#' @param export An export folder, a folder of images, or a table. Where there are no images, the device's own areas are
#'   used.
#' @param out The folder for the results. Earlier results there are replaced, once all the new ones are ready.
#' @param masses The weights sheet. A model is fitted to it, unless `model` is given.
#' @param model A model, or its file, to apply.
#' @param samples A sample sheet, as for [bm_totals()].
#' @param method,by,device,weights As for [bm_fit()].
#' @param classifier A classifier, or its file, for the animals that have no taxon. By default one is fitted to the
#'   labelled animals, if there are three each of two taxa.
#' @param identify Whether animals with no taxon are identified, and then estimated and summed as that taxon.
#' @param unit,mass_column,specimen_column,decimal,worksheet As for [bm_summarize()].
#' @param px_per_mm,specimen_from,workers As for [bm_measure()].
#' @param device_areas Whether to use the device's own areas even where there are images.
#' @param overlays Whether to draw contact sheets of the outlines, in `out`/overlays.
#' @param cache,scheduler As for [bm_configure()]. The cache is in `out`/.cache by default, so that the same call
#'   resumes after an interruption, and measures only what is new.
#' @return The estimates: a row for each animal.
#' @examples
#' folder <- bm_example()$folder
#' estimates <- bm_run(folder, tempfile(), masses = file.path(folder, "weights.csv"))
#' head(estimates)
#' @export
bm_run <- function(export, out, masses = NULL, model = NULL, samples = NULL, method = NULL, by = NULL,
                   classifier = NULL, identify = TRUE, device = "auto", weights = NULL, unit = NULL, mass_column = NULL,
                   specimen_column = NULL, decimal = NULL, worksheet = NULL, px_per_mm = NULL, specimen_from = "auto",
                   device_areas = FALSE, overlays = FALSE, workers = NULL, cache = NULL, scheduler = NULL) {
  result <- forward("run")
  invisible(result)
}
