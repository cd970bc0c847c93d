# Errors, and the checks that R makes itself. Python checks the values of all the arguments that reach it.

abort <- function(message, kind = "input") {
  classes <- c(sprintf("pybiomass_%s_error", kind), "pybiomass_error")
  stop(errorCondition(message, class = classes))
}

warn <- function(message) {
  warning(warningCondition(message, class = "pybiomass_warning"))
}

# A method must take `...` because its generic does. This refuses whatever arrives there, without evaluating it.
# `.allowed` names the arguments that are let through, such as those that base R itself passes to the generic.
check_dots_empty <- function(..., .generic, .allowed = character()) {
  given <- as.list(substitute(list(...)))[-1]
  refuse_arguments(given[!names_or_blanks(given) %in% .allowed], .generic)
}

# `arguments` are unevaluated. One that has no name is shown as it was written.
refuse_arguments <- function(arguments, generic) {
  if (length(arguments) == 0) {
    return(invisible())
  }
  labels <- names_or_blanks(arguments)
  unnamed <- !nzchar(labels)
  labels[unnamed] <- vapply(arguments[unnamed], first_line_of_code, character(1))
  verb <- if (length(labels) == 1) "does" else "do"
  abort(sprintf("%s %s not apply to %s() in pybiomass.", paste0("`", labels, "`", collapse = " and "), verb, generic))
}

names_or_blanks <- function(x) {
  if (is.null(names(x))) character(length(x)) else names(x)
}

quoted <- function(names) {
  paste0("'", names, "'", collapse = ", ")
}

first_line_of_code <- function(expression) {
  deparse(expression, nlines = 1)
}

check_flag <- function(value, name) {
  if (!isTRUE(value) && !isFALSE(value)) {
    abort(sprintf("`%s` must be TRUE or FALSE, not %s.", name, first_line_of_code(value)))
  }
}

# One of `choices`, which may be abbreviated, as by match.arg().
one_of <- function(value, name, choices) {
  place <- if (is.character(value) && length(value) == 1) pmatch(value, choices) else NA
  if (is.na(place)) {
    wanted <- paste(dQuote(choices, FALSE), collapse = " or ")
    abort(sprintf("`%s` must be %s, not %s.", name, wanted, first_line_of_code(value)))
  }
  choices[[place]]
}

# Refuses each argument in `...` that is TRUE there. `reason` completes "`name` does not apply ...".
check_not_given <- function(reason, ...) {
  given <- names(which(c(...)))
  if (length(given) > 0) {
    abort(sprintf("`%s` does not apply %s.", given[[1]], reason))
  }
}

check_model <- function(model) {
  if (!inherits(model, "bm_stored")) {
    abort(sprintf("Expected a pybiomass model, not a %s.", class(model)[[1]]))
  }
}

check_mass_model <- function(model, generic) {
  check_model(model)
  if (!inherits(model, "bm_model")) {
    refuse_model(model, generic)
  }
}

# For a classifier or a pasture model that is given to a function of mass models.
refuse_model <- function(model, generic) {
  kind <- sub("^bm_", "", class(model)[[1]])
  abort(sprintf("A model of this kind (%s) has no %s(). It has predict(), tidy() and glance().", kind, generic))
}

# For a mass model that lacks what a generic asks for.
abort_lacking <- function(model, what) {
  abort(sprintf("A model of this kind (%s) has no %s.", glance(model)$method, what))
}

# Where `...` holds models, a misspelt or foreign argument lands among them. `written` is how each was given.
check_only_models <- function(models, written, generic) {
  is_model <- vapply(models, inherits, logical(1), what = "bm_stored")
  refuse_arguments(written[!is_model], generic)
}

# Likewise where they may be any package's models.
check_only_fits <- function(..., .generic) {
  is_fit <- vapply(list(...), is.object, logical(1))
  refuse_arguments(as.list(substitute(list(...)))[-1][!is_fit], .generic)
}
