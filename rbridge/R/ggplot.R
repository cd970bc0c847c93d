# A ggplot from the plain lists of pybiomass/r/ggplot, which translates each plotnine figure.

has_ggplot2 <- function() {
  requireNamespace("ggplot2", quietly = TRUE) && utils::packageVersion("ggplot2") >= "3.5.0"
}

# The calls are made in base R's environment, so that the ggplot keeps no frame of this package, or of Python.
as_ggplot <- function(figure) {
  translation <- call_python("ggplot_calls", list(figure = figure))
  parts <- lapply(translation$calls, function(part) eval(as_argument(part), baseenv()))
  plot <- Reduce(`+`, parts)
  attr(plot, "bm_inches") <- translation$inches
  plot
}

# Nothing is parsed: text stays a string, and a column's name becomes one symbol.
as_argument <- function(value) {
  if (!is.list(value) || is.data.frame(value)) {
    return(value)
  }
  switch(names(value)[[1]],
    .call = as.call(c(call("::", quote(ggplot2), as.name(value$.call)), lapply(value$arguments, as_argument))),
    .column = as.name(value$.column),
    .constant = ggplot_constant(value$.constant),
    .names = stats::setNames(value$values, value$.names),
    abort(sprintf("A figure has a part of an unknown kind, '%s'.", names(value)[[1]]), "internal")
  )
}

ggplot_constant <- function(name) {
  switch(name,
    "NA" = NA,
    plain_numbers = standing_alone(plain_numbers),
    percentages = standing_alone(percentages),
    abort(sprintf("A figure has an unknown constant, '%s'.", name), "internal")
  )
}

# So that a saved figure can be read where this package is not installed.
standing_alone <- function(labeller) {
  environment(labeller) <- baseenv()
  labeller
}

# The labels of ticks, as in pybiomass/plots/labels.py.
plain_numbers <- function(breaks) {
  trimws(formatC(breaks, digits = 10, format = "fg", big.mark = ",", decimal.mark = "."))
}

percentages <- function(breaks) {
  sprintf("%.4g%%", 100 * breaks)
}
