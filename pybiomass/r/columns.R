# R's half of pybiomass/io/columns.py. The R package and the rpy2 bridge both run this file.

column_kind <- function(x, name) {
  classes <- c(factor = "factor", time = "POSIXt", date = "Date", duration = "difftime", large = "integer64")
  types <- c(double = "double", integer = "integer", logical = "logical", character = "text")
  kind <- c(names(classes)[inherits(x, classes, which = TRUE) > 0], types[typeof(x)])[[1]]
  if (is.na(kind) || NCOL(x) != 1) {
    what <- if (NCOL(x) != 1) "matrix" else typeof(x)
    text <- sprintf("The column '%s' is a %s. Tables must be flat.", name, what)
    stop(errorCondition(text, class = c("pybiomass_input_error", "pybiomass_error")))
  }
  kind
}

time_zone <- function(x) {
  zones <- c(attr(x, "tzone")[1], Sys.getenv("TZ"))
  zones <- zones[!is.na(zones) & nzchar(zones)]
  zone <- if (length(zones)) zones[[1]] else suppressWarnings(Sys.timezone())
  if (is.na(zone)) "UTC" else zone
}

to_column <- function(x, name) {
  kind <- column_kind(x, name)
  if (kind == "large" && any(abs(x) > 2^53, na.rm = TRUE)) {
    kind <- "text"
  }
  if (kind == "factor" && anyNA(levels(x))) {
    x <- factor(x, levels = levels(x))
  }
  column <- list(name = enc2utf8(name), kind = kind, missing = as.vector(is.na(x)))
  if (kind %in% c("text", "factor")) {
    text <- if (kind == "text") as.character(x)
    known <- if (kind == "text") unique(text[!column$missing]) else levels(x)
    x <- if (kind == "text") match(text, known) else x
    column <- c(column, list(levels = enc2utf8(known), ordered = is.ordered(x)))
  }
  column$zone <- if (kind == "time") time_zone(x)
  column$values <- switch(kind,
    text = ,
    factor = as.integer(x) - 1L,
    integer = as.integer(x),
    logical = as.logical(x),
    duration = as.double(x, units = "secs"),
    as.double(x)
  )
  column$values[column$missing] <- FALSE
  column
}

to_columns <- function(data) {
  unname(Map(to_column, data, names(data)))
}

from_column <- function(column) {
  values <- as.vector(column$values)
  values[as.vector(column$missing)] <- NA
  known <- as.character(unlist(column$levels))
  switch(column$kind,
    text = known[values + 1L],
    factor = structure(values + 1L, levels = known, class = c(if (column$ordered) "ordered", "factor")),
    time = .POSIXct(values, tz = if (nzchar(column$zone)) column$zone else "UTC"),
    date = .Date(values),
    duration = .difftime(values, "secs"),
    values
  )
}

from_columns <- function(columns, rows) {
  data <- lapply(columns, from_column)
  names(data) <- vapply(columns, function(column) column$name, "")
  list2DF(data, nrow = rows)
}

# A model is its file's bytes, so it is plain data that saveRDS() and knitr's cache can keep.
new_model <- function(bytes, key, classes) {
  structure(list(bytes = bytes, key = key), class = as.character(unlist(classes)))
}
