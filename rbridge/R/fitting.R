# The arguments that lm() and lmer() take, as R's users give them.

# The value of `weights` or `subset`, which looks in the table first, as `weights = 1 / variance` does in lm().
# `symbol` stands for the argument in `caller`, and `user` is the environment in which it was written.
evaluated_in_table <- function(name, symbol, table, caller, user) {
  written <- if (symbol == name) eval(call("substitute", symbol), caller) else written_in_dots(caller)[[name]]
  if (!is.data.frame(table) || !any(variables_in(written) %in% names(table))) {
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

foreign_arguments <- c(
  offset = "Write it in the formula, as in `y ~ x + offset(z)`.",
  control = "Leave it out: the search needs no tuning, and a fit that does not converge is an error.",
  start = "Leave it out: the search makes three starts of its own."
)

check_no_foreign_arguments <- function(given) {
  for (name in intersect(given, names(foreign_arguments))) {
    abort(sprintf("`bm_fit()` has no argument `%s`. %s", name, foreign_arguments[[name]]))
  }
}

# lm() takes the formula first.
table_first <- function(arguments) {
  if (inherits(arguments[["data"]], "formula") && is.data.frame(arguments[["formula"]])) {
    arguments[c("data", "formula")] <- arguments[c("formula", "data")]
  }
  arguments
}

# `arguments` of a function that fits a table, in Python's terms.
with_fitting_arguments <- function(arguments) {
  table <- arguments[["data"]]
  if (!is.data.frame(table)) {
    return(arguments)
  }
  if ("REML" %in% names(arguments)) {
    if ("reml" %in% names(arguments) && !identical(arguments[["reml"]], TRUE)) {
      abort("Give only one of `REML` and `reml`.")
    }
    arguments[["reml"]] <- arguments[["REML"]]
    arguments[["REML"]] <- NULL
  }
  if (!is.null(arguments[["na.action"]])) {
    check_na_action(arguments[["na.action"]])
    arguments[["na.action"]] <- NULL
  }
  if (!is.null(arguments[["subset"]])) {
    arguments[["subset"]] <- as_chosen_rows(arguments[["subset"]], table)
  }
  formula <- arguments[["formula"]]
  if (inherits(formula, "formula") || (is.character(formula) && length(formula) == 1)) {
    arguments[["contrasts"]] <- contrasts_to_python(arguments[["contrasts"]], table, formula)
    arguments[["data"]] <- with_levels_in_r_order(table, formula)
  }
  arguments
}

# Rows with missing values are always left out of the fit.
check_na_action <- function(action) {
  accepted <- list(stats::na.omit, stats::na.exclude, "na.omit", "na.exclude")
  if (!any(vapply(accepted, identical, logical(1), action))) {
    abort("`na.action` can only be na.omit or na.exclude: rows with missing values are left out, and counted.")
  }
}

# A logical for each row, from logicals or from rows' numbers. Text is a column or a condition, which Python reads.
as_chosen_rows <- function(subset, table) {
  if (is.character(subset) && length(subset) == 1) {
    return(subset)
  }
  if (is.logical(subset) && length(subset) %in% c(1, nrow(table))) {
    return(rep_len(subset & !is.na(subset), nrow(table)))
  }
  are_rows <- is.numeric(subset) && !anyNA(subset) && all(abs(subset) <= nrow(table)) && !anyDuplicated(subset)
  if (!are_rows || (any(subset < 0) && any(subset > 0))) {
    abort(sprintf("`subset` must be TRUE or FALSE for each of the %d rows, or different rows' numbers.", nrow(table)))
  }
  seq_len(nrow(table)) %in% seq_len(nrow(table))[subset]
}

# The names of the rows that `subset` chooses, as lm() keeps them. NULL where they are simply 1, 2, 3 and so on.
fitted_row_names <- function(table, subset) {
  if (is.character(subset)) {
    subset <- as.logical(table[[subset]]) # a condition in text is Python's to read, and gives no names
  }
  names <- attr(table, "row.names")
  if (!is.null(subset)) {
    names <- names[which(subset)]
  }
  if (!identical(names, seq_along(names))) names
}

# This is the one vector that may hold NA. Only among doubles does that reach Python as a missing value.
weights_to_python <- function(weights) {
  if (!is.numeric(weights) || NCOL(weights) != 1) {
    abort(sprintf("`weights` must name a column, or be a number for each row; not a %s.", class(weights)[[1]]))
  }
  as.array(as.double(weights))
}
