#' Show and restyle figures
#'
#' With ggplot2 (3.5 or later) installed, every figure is a ggplot. Add themes, labels, scales, facets and layers with
#' `+`, join figures with patchwork, and keep them with [ggplot2::ggsave()], [bm_save_figure()] or [saveRDS()]. A
#' figure's data has the columns of the table that it was drawn from, so `+ facet_wrap(~taxon)` works.
#'
#' Without ggplot2, figures are plotnine's, which follows ggplot2. They print to the current graphics device, at its
#' size. Add plotnine's layers, scales and themes with `+` (from R 4.3). Such a figure lives in Python: [saveRDS()]
#' cannot keep it.
#'
#' Adding one of plotnine's layers to a new ggplot gives the plotnine figure. The two libraries' layers cannot be mixed.
#'
#' @param x,e1 A plotnine figure.
#' @param e2 Something made by one of the functions in `bm_plotnine()`.
#' @param dpi The resolution at which a plotnine figure is drawn. A ggplot is drawn at the device's own.
#' @param ... Must be empty.
#' @return `bm_plotnine()` returns the plotnine module. The others return a figure.
#' @examples
#' figure <- bm_plot_masses(bm_example()$specimens)
#' if (inherits(figure, "ggplot")) {
#'   figure + ggplot2::labs(title = "Simulated animals") + ggplot2::theme_minimal()
#' }
#'
#' gg <- bm_plotnine()
#' figure + gg$labs(title = "Simulated animals") + gg$theme_minimal()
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
    abort(paste(
      "Only plotnine's own layers can be added to this figure, not ggplot2's. A figure is a ggplot if ggplot2 3.5 or",
      "later is installed, and none of plotnine's layers has been added. See bm_plotnine()."
    ))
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

# `plot` is a plotnine figure in Python.
new_figure <- function(plot) {
  figure <- structure(list(plot = plot), class = "bm_figure")
  if (!has_ggplot2()) {
    return(figure)
  }
  with_origin(as_ggplot(figure), figure)
}

is_figure <- function(x) {
  inherits(x, c("bm_figure", "ggplot"))
}

# The figure in Python, which a saved and restored one no longer points to.
live_figure <- function(figure) {
  if (reticulate::py_is_null_xptr(figure$plot)) {
    abort("This figure is from another R session. Draw it again; bm_save_figure() keeps one as a file.")
  }
  figure$plot
}
