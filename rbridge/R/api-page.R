# Written by tools/generate.py from the Python package. Change it there.

#' Write a self-contained HTML report: the totals, how far to trust them, the model's checks, and the methods
#'
#' @param model Any mass model, or a pasture model.
#' @param specimens The animals to estimate and sum, or the quadrats.
#' @param path The file to write.
#' @param frames The frames table. It adds pictures of the flagged animals, and image models need it.
#' @param samples A sample sheet, as for [bm_totals()].
#' @param by The columns to sum by; the sample and the taxon by default.
#' @param classifier The classifier that [bm_identify()] was given. It adds the accuracy of the identifications.
#' @param title The page's heading.
#' @param notes Sentences to show under "Data quality".
#' @return The path of the report.
#' @examples
#' specimens <- bm_example()$specimens
#' bm_report(bm_fit(specimens), specimens, tempfile(fileext = ".html"))
#' @export
bm_report <- function(model, specimens, path, frames = NULL, samples = NULL, by = NULL, classifier = NULL,
                      title = "Biomass report", notes = character()) {
  result <- forward("report")
  invisible(result)
}
