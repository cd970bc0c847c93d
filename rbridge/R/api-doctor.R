# Written by tools/generate.py from the Python package. Change it there.

#' Report what is installed, and which device will be used
#'
#' @return A data frame with `item`, `value` and `note`.
#' @examples
#' bm_doctor()
#' @export
bm_doctor <- function() {
  forward("doctor")
}
