# Columns may be named without quotes, as in `by = c(site, taxon)`. A variable that holds columns' names comes first.

column_arguments <- c(
  "by", "rows", "columns", "split", "stratify", "leave_out", "taxon", "size", "batch", "censored", "label", "truth",
  "predicted_by", "mass"
)

# A table that is piped in may stand in the model's place.
table_arguments <- c(
  "model", "data", "specimens", "samples", "frames", "held_out", "quadrats", "source", "embedding", "masses", "export"
)

# `symbols` stand for the arguments in `caller`. Those with bare names, written in `user`, are replaced by text.
with_bare_columns <- function(symbols, caller, user) {
  for (name in intersect(names(symbols), column_arguments)) {
    symbol <- symbols[[name]]
    written <- if (symbol == name) eval(call("substitute", symbol), caller) else written_in_dots(caller)[[name]]
    if (is.language(written)) {
      tables <- lapply(symbols[intersect(names(symbols), table_arguments)], eval, envir = caller)
      columns <- unlist(lapply(Filter(is.data.frame, tables), names))
      value <- tryCatch(eval(symbol, caller), error = identity)
      symbols[[name]] <- call("quote", as_column_names(value, written, name, columns, user))
    }
  }
  symbols
}

# `value` is what R made of the code that was `written` for the argument `name`, and may be an error.
as_column_names <- function(value, written, name, columns, user) {
  is_list_of_names <- is.call(written) && identical(written[[1]], as.name("c"))
  if (names_columns(value, columns)) {
    return(value)
  }
  if (is.name(written)) {
    return(bare_column(value, written, name, columns, user))
  }
  if (is_list_of_names) {
    parts <- lapply(as.list(written)[-1], function(part) {
      as_column_names(tryCatch(eval(part, user), error = identity), part, name, columns, user)
    })
    return(unlist(parts, use.names = FALSE))
  }
  if (inherits(value, "error")) {
    refuse_as_columns(value, written, name)
  }
  value
}

# A function, such as sample or date, is never what was meant.
bare_column <- function(value, written, name, columns, user) {
  word <- as.character(written)
  failed <- inherits(value, "error")
  if (word %in% columns || is.function(value) || (failed && !exists(word, user))) {
    return(word)
  }
  if (failed) {
    refuse_as_columns(value, written, name)
  }
  value
}

# One string counts even if it names no column: it may be in a sheet that is not yet read, or be mistyped.
names_columns <- function(value, columns) {
  if (is.character(value)) {
    return(length(value) == 1 || all(value %in% columns))
  }
  is.null(value) || isFALSE(value) || inherits(value, "formula")
}

refuse_as_columns <- function(error, written, name) {
  abort(sprintf(
    "`%s` is %s, which fails (%s). Write columns' names, as in %s = \"site\"; make a new column with mutate() first.",
    name, gsub(" +", " ", deparse1(written)), conditionMessage(error), name
  ))
}
