abort <- function(message, kind = "input") {
  stop(errorCondition(message, class = c(sprintf("pybiomass_%s_error", kind), "pybiomass_error")))
}

# Calls the Python function `name` with the arguments of the R function that called this.
forward <- function(name, caller = parent.frame(), signature = formals(sys.function(sys.parent()))) {
  named <- setdiff(as.character(names(signature)), "...")
  for (argument in named) {
    if (identical(signature[[argument]], quote(expr = )) && eval(call("missing", as.name(argument)), caller)) { # nolint
      abort(sprintf("`%s` is needed.", argument))
    }
  }
  arguments <- mget(named, caller)
  # Data first works too, so that a table can be piped in.
  if (length(named) > 1 && is.data.frame(arguments[[1]]) && inherits(arguments[[2]], "bm_stored")) {
    arguments[1:2] <- arguments[2:1]
  }
  more <- if ("..." %in% names(signature)) eval(quote(list(...)), caller)
  if (sum(nzchar(names(more))) < length(more)) {
    abort("Every further argument must have a name.")
  }
  call_python(name, c(arguments, more))
}

call_method <- function(self, name, ...) {
  if (!inherits(self, "bm_stored")) {
    abort(sprintf("Expected a pybiomass model, not a %s.", class(self)[[1]]))
  }
  call_python(name, list(self = self, ...))
}

call_python <- function(name, arguments) {
  progress <- isTRUE(getOption("pybiomass.progress", !isTRUE(getOption("knitr.in.progress"))))
  sent <- Map(to_python, arguments, names(arguments))
  reply <- python()$call(name, sent, list(progress = progress))
  for (message in unlist(reply$warnings)) {
    warning(warningCondition(message, class = "pybiomass_warning"))
  }
  if (!is.null(reply$error)) {
    abort(reply$error$message, reply$error$kind)
  }
  from_python(reply$value)
}

to_python <- function(value, name) {
  if (is.data.frame(value)) {
    return(list(.columns = lapply(python()$shared$to_columns(value), with_arrays), rows = nrow(value)))
  }
  if (inherits(value, "bm_stored")) {
    return(list(.model = value$key, bytes = value$bytes))
  }
  if (inherits(value, "bm_figure")) {
    return(live_figure(value))
  }
  if (inherits(value, "formula")) {
    # ~ sample + taxon names columns.
    return(if (length(value) == 2) all.vars(value) else enc2utf8(deparse1(value)))
  }
  if (is.list(value)) lapply(value, to_python, name) else plain_value(value, name)
}

plain_value <- function(value, name) {
  if (!is.null(value) && (!is.atomic(value) || is.matrix(value) || anyNA(value))) {
    abort(sprintf("`%s` cannot be %s.", name, if (is.vector(value)) "NA" else paste("a", class(value)[[1]])))
  }
  if (is.factor(value) || is.character(value)) {
    value <- enc2utf8(as.character(value))
    value[startsWith(value, "~/")] <- path.expand(value[startsWith(value, "~/")])
  }
  as.vector(value)
}

# reticulate turns arrays, and only arrays, into NumPy's.
with_arrays <- function(column) {
  column[c("values", "missing")] <- lapply(column[c("values", "missing")], as.array)
  column
}

from_python <- function(value) {
  if (!is.list(value)) {
    return(value)
  }
  switch(c(names(value), "list")[[1]],
    .columns = python()$shared$from_columns(value$.columns, value$rows),
    .model = do.call(python()$shared$new_model, value$.model),
    .figure = structure(list(plot = value$.figure), class = "bm_figure"),
    lapply(value, from_python)
  )
}
