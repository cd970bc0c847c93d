#' Dry masses of invertebrates from BIODISCOVER images
#'
#' Start with `vignette("pybiomass")`, or with [bm_run()], which goes from an export and a sheet of weights to a report.
#'
#' @section Python:
#' The first call sets up a Python environment of its own, with the code that this package was installed with.
#' After updating a clone, run `remotes::install_local("rbridge", force = TRUE)`.
#'
#' A Python that you have chosen (with `RETICULATE_PYTHON` or [reticulate::use_python()], or by activating a
#' virtual environment) is used as it is. An old `r-reticulate` environment, or RStudio's fallback, is no choice.
#' [bm_doctor()] says what was found, and [bm_use()] chooses the extras.
#'
#' @section Groups and columns:
#' The groups of `dplyr::group_by()` are the `by` of every function that has one, and the `rows` of
#' [bm_biomass_matrix()]. Columns that are named in the call come after them. A function that pools all rows refuses a
#' grouped table. Columns may be named with or without quotes: `by = c(site, taxon)`. Factors keep their levels.
#'
#' @section Conditions:
#' Errors have the class `pybiomass_error`, and one of `pybiomass_input_error`, `pybiomass_fit_error`,
#' `pybiomass_setup_error` and `pybiomass_internal_error`. Warnings have the class `pybiomass_warning`. An argument that
#' does not apply is an error, and so is asking a model for what it lacks, such as the likelihood of a robust fit.
#'
#' @section Options:
#' * `pybiomass.progress`: whether long steps show a bar. They do, except under knitr.
#' * `pybiomass.source`: the clone, or the `git+URL@commit`, to install the Python package from, in place of that code.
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

#' @importFrom nlme VarCorr
#' @export
nlme::VarCorr
