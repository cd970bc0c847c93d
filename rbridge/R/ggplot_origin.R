# plotnine's own layers can be added to a new ggplot too. The sum is then made of the plotnine figure that it came from.
#
# That figure is kept here for as long as the ggplot lives. The ggplot has only a ticket for it, which holds no Python.

origins <- new.env(parent = emptyenv())

with_origin <- function(plot, figure) {
  class(plot) <- c("bm_ggplot", class(plot))
  ticket <- new.env(parent = emptyenv())
  ticket$key <- basename(tempfile())
  origins[[ticket$key]] <- list(plot = plot, figure = figure)
  reg.finalizer(ticket, forget_origin)
  attr(plot, "bm_ticket") <- ticket
  plot
}

forget_origin <- function(ticket) {
  rm(list = ticket$key, envir = origins)
}

origin_of <- function(plot) {
  origin <- origins[[attr(plot, "bm_ticket")$key]]
  attr(plot, "bm_ticket") <- NULL
  if (!identical(plot, origin$plot)) {
    abort("plotnine's layers cannot be added to a ggplot that has been changed or saved. Add ggplot2's own.")
  }
  origin$figure
}

# Before R 4.3, a second method for `+` would clash with ggplot2's.
#' @rawNamespace if (getRversion() >= "4.3") S3method("+", bm_ggplot)
#' @exportS3Method NULL
`+.bm_ggplot` <- function(e1, e2) {
  if (!missing(e2) && inherits(e2, "python.builtin.object")) {
    return(origin_of(e1) + e2)
  }
  NextMethod()
}

#' @rawNamespace if (getRversion() >= "4.3") S3method(chooseOpsMethod, bm_ggplot)
#' @exportS3Method NULL
chooseOpsMethod.bm_ggplot <- function(x, y, mx, my, cl, reverse) { # nolint: object_name_linter.
  TRUE
}
