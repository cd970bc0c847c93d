# R's half of pybiomass/io/columns.py, which defines the plain columns in which a table crosses. The R package and the
# rpy2 bridge both run this file.

kind_of_class <- c(factor = "factor", POSIXt = "time", Date = "date", difftime = "duration", integer64 = "large")
kind_of_type <- c(double = "double", integer = "integer", logical = "logical", character = "text")

# Beyond this, a double would change an integer's digits.
exact_double_limit <- 2^53

# To Python ----

to_columns <- function(data) {
  unname(Map(to_column, data, names(data)))
}

to_column <- function(x, name) {
  kind <- column_kind(x, name)
  check_units(x, name)
  missing <- as.vector(is.na(x))
  if (inherits(x, c("haven_labelled", "units"))) {
    x <- as.vector(unclass(x)) # their own conversions need their packages
  }
  if (kind == "factor" && anyNA(levels(x))) {
    x <- factor(x, levels = levels(x)) # a level that is NA becomes a missing value
  }
  contents <- switch(kind,
    text = text_contents(as.character(x)),
    factor = list(values = as.integer(x) - 1L, levels = enc2utf8(levels(x)), ordered = is.ordered(x)),
    integer = list(values = as.integer(x)),
    logical = list(values = as.logical(x)),
    time = list(values = as.double(x), zone = time_zone(x)),
    duration = list(values = as.double(x, units = "secs")),
    list(values = as.double(x))
  )
  contents$values[missing] <- FALSE # a zero, of whatever type the values are
  c(list(name = enc2utf8(name), kind = kind, missing = missing), contents)
}

column_kind <- function(x, name) {
  if (is.data.frame(x)) {
    refuse_column(name, "is a data frame. Tables must be flat: tidyr::unpack() it, or leave it out.")
  }
  if (is.array(x) && length(x) != nrow(x)) {
    refuse_column(name, "is a matrix. Tables must be flat: make a column of each of its columns, or leave it out.")
  }
  if (inherits(x, "integer64") && any(abs(x) > exact_double_limit, na.rm = TRUE)) {
    return("text")
  }
  known_classes <- intersect(class(x), names(kind_of_class))
  if (length(known_classes) > 0) {
    return(kind_of_class[[known_classes[[1]]]])
  }
  if (!typeof(x) %in% names(kind_of_type)) {
    what <- if (is.list(x)) "a list" else typeof(x)
    refuse_column(name, sprintf("is %s. Tables must be flat, with numbers, text or dates: leave it out.", what))
  }
  kind_of_type[[typeof(x)]]
}

# Only the numbers cross, and a column's name says what they are in. So a units column must agree with its name.
check_units <- function(x, name) {
  if (!inherits(x, "units")) {
    return(invisible())
  }
  own <- c(unit_symbols(attr(x, "units")$numerator), unit_symbols(attr(x, "units")$denominator))
  words <- strsplit(without_micro_sign(tolower(name)), "[^a-z0-9]+")[[1]][-1]
  named <- grep("^([kmu]?g|[cmu]?m[23]?|s)$", words, value = TRUE)
  if (!all(named %in% own)) {
    units <- paste(own, collapse = "/")
    refuse_column(name, sprintf("is in %s, unlike its name. Convert it with units::set_units().", units))
  }
}

# c("mm", "mm") as "mm2".
unit_symbols <- function(factors) {
  powers <- table(without_micro_sign(factors))
  paste0(names(powers), ifelse(powers > 1, powers, ""))
}

without_micro_sign <- function(text) {
  gsub("[\u00b5\u03bc]", "u", text)
}

refuse_column <- function(name, fault) {
  message <- sprintf("The column '%s' %s", name, fault)
  stop(errorCondition(message, class = c("pybiomass_input_error", "pybiomass_error")))
}

# Each distinct text is sent once, and the rows as indices that count from zero.
text_contents <- function(text) {
  distinct <- unique(text[!is.na(text)])
  list(values = match(text, distinct) - 1L, levels = enc2utf8(distinct))
}

# The zone in which R would show these times: their own, or else the session's.
time_zone <- function(x) {
  for (zone in c(attr(x, "tzone")[1], Sys.getenv("TZ"))) {
    if (!is.na(zone) && nzchar(zone)) {
      return(zone)
    }
  }
  zone <- suppressWarnings(Sys.timezone())
  if (is.na(zone)) "UTC" else zone
}

# From Python ----

from_columns <- function(columns, rows) {
  data <- lapply(columns, from_column)
  names(data) <- vapply(columns, function(column) column$name, character(1))
  list2DF(data, nrow = rows)
}

from_column <- function(column) {
  values <- as.vector(column$values)
  values[as.vector(column$missing)] <- NA
  levels <- as.character(unlist(column$levels))
  switch(column$kind,
    text = levels[values + 1L],
    factor = new_factor(values + 1L, levels, column$ordered),
    time = .POSIXct(values, tz = if (nzchar(column$zone)) column$zone else "UTC"),
    date = .Date(values),
    duration = .difftime(values, "secs"),
    values
  )
}

new_factor <- function(codes, levels, ordered) {
  classes <- if (ordered) c("ordered", "factor") else "factor"
  structure(codes, levels = levels, class = classes)
}

# A model is its file's bytes, so it is plain data that saveRDS() and knitr's cache can keep.
new_model <- function(bytes, key, classes) {
  structure(list(bytes = bytes, key = key), class = as.character(unlist(classes)))
}
