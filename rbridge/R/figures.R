#' Show and restyle figures
#'
#' Figures are plotnine's, which follows ggplot2. They print to the current graphics device, at its size. Add
#' plotnine's layers, scales and themes with `+` (from R 4.3). A figure lives in Python: [saveRDS()] cannot keep it.
#'
#' @param x,e1 A figure.
#' @param e2 Something made by one of the functions in `bm_plotnine()`.
#' @param dpi The resolution at which the figure is drawn.
#' @param ... Must be empty.
#' @return `bm_plotnine()` returns the plotnine module. The others return a figure.
#' @examples
#' gg <- bm_plotnine()
#' bm_plot_masses(bm_example()$specimens) + gg$labs(title = "Simulated animals") + gg$theme_minimal()
#' @export
bm_plotnine <- function() {
  python() # starts it, with pybiomass and so plotnine in it
  reticulate::import("plotnine")
}

#' @rdname bm_plotnine
#' @export
print.bm_figure <- function(x, dpi = 200, ...) {
  check_dots_empty(..., .generic = "print", .allowed = passed_by_print())
  inches <- stats::setNames(grDevices::dev.size("in"), c("width", "height"))
  bytes <- call_python("figure_bytes", c(list(figure = x, dpi = dpi), inches))
  grid::grid.newpage()
  grid::grid.raster(png::readPNG(bytes, native = TRUE))
  invisible(x)
}

#' @rdname bm_plotnine
#' @export
plot.bm_figure <- function(x, dpi = 200, ...) {
  check_dots_empty(..., .generic = "plot")
  print(x, dpi = dpi)
}

#' @rdname bm_plotnine
#' @export
`+.bm_figure` <- function(e1, e2) {
  if (!inherits(e2, "python.builtin.object")) {
    abort("Only plotnine's own layers can be added to this figure, not ggplot2's. See bm_plotnine().")
  }
  e1$plot <- live_figure(e1) + e2
  e1
}

# reticulate has a `+` of its own for the right-hand side. From R 4.3 on, this says which of the two is meant.
#' @rawNamespace if (getRversion() >= "4.3") S3method(chooseOpsMethod, bm_figure)
#' @exportS3Method NULL
chooseOpsMethod.bm_figure <- function(x, y, mx, my, cl, reverse) { # nolint: object_name_linter.
  TRUE
}

# The figure in Python, which a saved and restored one no longer points to.
live_figure <- function(figure) {
  if (reticulate::py_is_null_xptr(figure$plot)) {
    abort("This figure is from another R session. Draw it again; bm_save_figure() keeps one as a file.")
  }
  figure$plot
}
