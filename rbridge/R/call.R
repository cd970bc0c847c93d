# Every call to Python goes through call_python(). pybiomass/r/reticulate.py is the other half.

call_python <- function(name, arguments) {
  sent <- Map(to_python, arguments, names(arguments))
  send_settings()
  reply <- python()$bridge$call(name, sent, shows_progress())
  for (notice in unlist(reply$notices)) {
    message(notice)
  }
  for (message in unlist(reply$warnings)) {
    warn(message)
  }
  if (!is.null(reply$error)) {
    abort(reply$error$message, reply$error$kind)
  }
  from_python(reply$value)
}

call_method <- function(self, name, ...) {
  check_model(self)
  call_python(name, list(self = self, ...))
}

shows_progress <- function() {
  knitting <- isTRUE(getOption("knitr.in.progress"))
  isTRUE(getOption("pybiomass.progress", default = !knitting))
}

# The body of each function in api.R: it calls the Python function `name` with the arguments of its own caller.
forward <- function(name) {
  caller <- parent.frame()
  defaults <- formals(sys.function(sys.parent()))
  symbols <- named_symbols(defaults, caller)
  if ("..." %in% names(defaults)) {
    symbols <- c(symbols, further_symbols(caller))
  }
  if (name == "fit") {
    check_no_foreign_arguments(names(symbols))
  }
  symbols <- with_bare_columns(symbols, caller, user = parent.frame(2))
  look_in_table <- intersect(c("weights", "subset"), names(symbols))
  as_written <- lapply(symbols[setdiff(names(symbols), look_in_table)], eval, envir = caller)
  arguments <- table_first(as_written)
  for (each in look_in_table) {
    arguments[each] <- list(evaluated_in_table(each, symbols[[each]], arguments[[1]], caller, user = parent.frame(2)))
  }
  if ("formula" %in% names(defaults)) {
    arguments <- with_fitting_arguments(arguments)
  }
  arguments <- model_first(arguments)
  grouped <- grouped_tables(name, arguments)
  arguments <- with_groups_as_by(name, arguments, grouped, caller)
  result <- call_python(name, arguments)
  if (name == "fit") {
    result <- with_call(result, match.call(bm_fit, sys.call(sys.parent()), envir = parent.frame(2)), as_written)
    result$call$by <- arguments[["by"]] # the table that update() finds may have lost its groups
    result$row_names <- fitted_row_names(arguments$data, arguments$subset)
  }
  regrouped(result, name, grouped)
}

# For each named argument, the symbol that stands for it in `caller`.
named_symbols <- function(defaults, caller) {
  names <- setdiff(as.character(names(defaults)), "...")
  for (name in names) {
    has_default <- !is.symbol(defaults[[name]]) # formals() gives an empty symbol in place of none
    if (!has_default && eval(call("missing", as.name(name)), caller)) {
      abort(sprintf("`%s` is needed.", name))
    }
  }
  stats::setNames(lapply(names, as.name), names)
}

# Likewise for those in `...`, whose symbols are ..1, ..2 and so on.
further_symbols <- function(caller) {
  names <- names_or_blanks(written_in_dots(caller))
  if (!all(nzchar(names))) {
    abort("Every further argument must have a name.")
  }
  if (anyDuplicated(names) > 0) {
    abort(sprintf("`%s` is given more than once.", names[[anyDuplicated(names)]]))
  }
  stats::setNames(lapply(sprintf("..%d", seq_along(names)), as.name), names)
}

# The arguments in the `...` of `caller`, unevaluated.
written_in_dots <- function(caller) {
  as.list(eval(quote(substitute(list(...))), caller))[-1]
}

# A function that takes a model and then a table takes them the other way round too, so that a table can be piped in.
model_first <- function(arguments) {
  if (length(arguments) >= 2 && is.data.frame(arguments[[1]]) && inherits(arguments[[2]], "bm_stored")) {
    arguments[1:2] <- arguments[2:1]
  }
  arguments
}
