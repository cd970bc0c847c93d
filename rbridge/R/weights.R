# Case weights, which are given as they are to lm(): `weights = 1 / variance` looks in the table first.

# The value of the argument that `symbol` stands for in `caller`. `user` is the environment in which it was written.
case_weights <- function(symbol, table, caller, user) {
  written <- if (symbol == "weights") substitute(weights, caller) else written_in_dots(caller)[["weights"]]
  if (!any(variables_in(written) %in% names(table))) {
    return(eval(symbol, caller))
  }
  if (is.name(written)) {
    return(as.character(written)) # so that the model knows the column's name
  }
  eval(written, table, user)
}

# As all.vars(), but the `w` of `table$w` is no variable.
variables_in <- function(code) {
  if (!is.call(code)) {
    return(all.vars(code))
  }
  parts <- as.list(code)[-1]
  if (identical(code[[1]], as.name("$"))) {
    parts <- parts[1]
  }
  unlist(lapply(parts, variables_in))
}

# This is the one vector that may hold NA. Only among doubles does that reach Python as a missing value.
weights_to_python <- function(weights) {
  if (!is.numeric(weights) || NCOL(weights) != 1) {
    abort(sprintf("`weights` must name a column, or be a number for each row; not a %s.", class(weights)[[1]]))
  }
  as.array(as.double(weights))
}
