# Written by tools/generate.py from the Python package. Change it there.

#' Save a figure as PNG, SVG or PDF
#'
#' @param figure A plotnine figure.
#' @param path The file, whose suffix gives the format.
#' @param width,height In inches; the figure's own by default.
#' @param dpi The resolution of a PNG.
#' @return Nothing.
#' @examples
#' bm_save_figure(bm_plot_masses(bm_example()$specimens), tempfile(fileext = ".pdf"))
#' @export
bm_save_figure <- function(figure, path, width = NULL, height = NULL, dpi = 300) {
  result <- forward("save_figure")
  invisible(result)
}
