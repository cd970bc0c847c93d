#' Dry masses of invertebrates from BIODISCOVER images
#'
#' Start with `vignette("pybiomass")`, or with [bm_run()], which goes from an export and a sheet of weights to a report.
#'
#' @section Python:
#' The first call sets up a Python environment of its own, from the clone or commit that this package was installed
#' from. A Python that you have chosen (with `RETICULATE_PYTHON` or [reticulate::use_python()], or by activating a
#' virtual environment) is used as it is. [bm_doctor()] says what was found, and [bm_use()] chooses the extras.
#'
#' @section Conditions:
#' Errors have the class `pybiomass_error`, and one of `pybiomass_input_error`, `pybiomass_fit_error`,
#' `pybiomass_setup_error` and `pybiomass_internal_error`. Warnings have the class `pybiomass_warning`.
#'
#' @section Options:
#' * `pybiomass.progress`: whether long steps show a bar. They do, except under knitr.
#' * `pybiomass.source`: the clone, or the `git+URL@commit`, to install the Python package from.
#' @keywords internal
"_PACKAGE"

#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' @importFrom nlme fixef
#' @export
nlme::fixef

#' @importFrom nlme ranef
#' @export
nlme::ranef

#' Simulated specimens to try things on
#'
#' @param specimens The number of simulated animals. Six in ten have a weight.
#' @param images Whether to draw and measure their images, which takes a few seconds.
#' @return A list of `frames`, `specimens` and the simulated export's `folder`.
#' @examples
#' head(bm_example()$specimens)
#' @export
bm_example <- function(specimens = 80, images = FALSE) {
  name <- paste("example", specimens, images)
  if (is.null(the[[name]])) {
    folder <- tempfile("simulated")
    bm_simulate(folder, specimens, frame_gap_s = if (images) 0.4 else 0.1, weighed = 0.6, images = images)
    frames <- if (images) bm_measure(folder) else bm_read_frames(folder)
    weighed <- bm_summarize(frames, file.path(folder, "weights.csv"))
    the[[name]] <- list(frames = frames, specimens = weighed, folder = folder)
  }
  the[[name]]
}
