# Arguments and results as they cross. A table, a model or a figure is a list whose first name says which it is.

# `name` is the argument's.
to_python <- function(value, name) {
  if (is.null(value)) {
    return(NULL)
  }
  if (name == "weights" && !is.character(value) && !inherits(value, "formula")) {
    return(weights_to_python(value))
  }
  if (is.data.frame(value)) {
    return(table_to_python(value))
  }
  if (inherits(value, "bm_stored")) {
    return(list(.model = value$key, bytes = value$bytes))
  }
  if (inherits(value, "bm_figure")) {
    return(live_figure(value))
  }
  if (inherits(value, "formula")) {
    return(formula_to_python(value, name))
  }
  if (inherits(value, "POSIXlt")) {
    value <- as.POSIXct(value)
  }
  if (is_plain_list(value) || (name == "reference" && !is.null(names(value)))) {
    return(lapply(value, to_python, name))
  }
  vector_to_python(value, name)
}

# Another package's model is a list too.
is_plain_list <- function(value) {
  is.list(value) && !is.object(value)
}

# reticulate turns arrays, and only arrays, into NumPy's.
table_to_python <- function(table) {
  say_groups_are_unused(table)
  columns <- lapply(python()$shared$to_columns(table), function(column) {
    column$values <- as.array(column$values)
    column$missing <- as.array(column$missing)
    column
  })
  list(.columns = columns, rows = nrow(table))
}

# A model's formula goes as its text. One with no response, such as ~ sample + taxon, names columns.
formula_to_python <- function(formula, name) {
  has_response <- length(formula) == 3
  if (has_response) {
    return(enc2utf8(deparse1(formula)))
  }
  columns <- all.vars(formula)
  if (!all(all.names(formula) %in% c("~", "+", columns))) {
    abort(sprintf("`%s` is %s, but a formula with no response can only list columns.", name, deparse1(formula)))
  }
  enc2utf8(columns)
}

vector_to_python <- function(value, name) {
  if (!is.atomic(value) || is.matrix(value) || is.complex(value) || is.raw(value)) {
    abort(sprintf("`%s` cannot be an object of class '%s'.", name, class(value)[[1]]))
  }
  if (anyNA(value)) {
    abort(sprintf("`%s` cannot be NA.", name))
  }
  if (inherits(value, c("Date", "POSIXct"))) {
    return(format(value)) # as a bare number it would mean nothing
  }
  if (is.factor(value) || is.character(value)) {
    return(with_home_expanded(enc2utf8(as.character(value))))
  }
  as.vector(value)
}

# R and Python can differ on where ~ is.
with_home_expanded <- function(text) {
  in_home <- startsWith(text, "~/")
  text[in_home] <- path.expand(text[in_home])
  text
}

from_python <- function(value) {
  if (!is.list(value)) {
    return(value)
  }
  if (".columns" %in% names(value)) {
    return(python()$shared$from_columns(value$.columns, value$rows))
  }
  if (".model" %in% names(value)) {
    return(do.call(python()$shared$new_model, value$.model))
  }
  if (".figure" %in% names(value)) {
    return(new_figure(value$.figure))
  }
  lapply(value, from_python)
}
