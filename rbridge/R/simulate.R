#' @rdname bm_accessors
#' @importFrom stats simulate
#' @export
simulate.bm_model <- function(object, nsim = 1, seed = NULL, conditional = FALSE, re.form = NA, ...) {
  check_dots_empty(..., .generic = "simulate")
  if (!missing(conditional) && !missing(re.form)) {
    abort("`conditional` does not apply with `re.form`, which says which random effects are kept.")
  }
  call_method(
    object, "simulate",
    nsim = nsim, seed = seed_for_python(seed), conditional = conditional, re_form = re_form_for_python(re.form)
  )
}

#' @rdname bm_accessors
#' @export
bm_bootstrap <- function(object, replicates = 1000, seed = NULL) {
  check_mass_model(object, "bm_bootstrap")
  call_method(object, "bootstrap", replicates = replicates, seed = seed_for_python(seed))
}

# Where none is given, one is drawn from R's generator, so that set.seed() decides the result.
seed_for_python <- function(seed) {
  if (is.null(seed)) sample.int(.Machine$integer.max, 1) else seed
}
