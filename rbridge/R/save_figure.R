#' Save a figure as PNG, SVG or PDF
#'
#' Unlike [ggplot2::ggsave()], it knows the size that suits each figure, which grows with the number of its rows.
#'
#' @param figure A figure, restyled or not, or any other ggplot.
#' @param path The file, whose suffix gives the format.
#' @param width,height In inches; the figure's own by default. Another ggplot's are 6 and 3.8.
#' @param dpi The resolution of a PNG, and of any part of an SVG or PDF that is drawn as pixels.
#' @return Nothing.
#' @examples
#' bm_save_figure(bm_plot_masses(bm_example()$specimens), tempfile(fileext = ".pdf"))
#' @export
bm_save_figure <- function(figure, path, width = NULL, height = NULL, dpi = 300) {
  if (missing(figure) || missing(path) || !inherits(figure, "ggplot")) {
    forward("save_figure")
    return(invisible())
  }
  format <- call_python("figure_format", list(path = path, width = width, height = height, dpi = dpi))
  inches <- own_inches(figure)
  scratch <- tempfile(fileext = paste0(".", format))
  on.exit(unlink(scratch))
  ggplot2::ggsave(
    scratch, figure,
    device = figure_device(format),
    width = if (is.null(width)) inches[[1]] else width,
    height = if (is.null(height)) inches[[2]] else height,
    dpi = dpi, limitsize = FALSE
  )
  call_python("copy_figure", list(source = scratch, path = path))
  invisible()
}

own_inches <- function(plot) {
  inches <- attr(plot, "bm_inches")
  if (is.null(inches)) c(6, 3.8) else inches
}

# pdf() knows only one alphabet, and ggsave()'s own device for SVG needs another package.
figure_device <- function(format) {
  switch(format,
    png = "png",
    svg = grDevices::svg,
    pdf = if (capabilities("cairo")) grDevices::cairo_pdf else "pdf"
  )
}
