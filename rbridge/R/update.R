#' Fit a model again, with changes
#'
#' As for [lm()], the call to [bm_fit()] is made again. The result is a pybiomass model.
#'
#' @param object A model from [bm_fit()], or a linear or mixed one from [bm_load()].
#' @param formula. Changes to the formula, such as `. ~ . + site`, or a whole new one.
#' @param ... Arguments of [bm_fit()] to add or change, by name, such as `data`, `REML`, `subset` and `weights`. `NULL`
#'   takes one away.
#' @param evaluate Whether to fit the model, or only to return the call.
#' @return A model.
#' @section Notes:
#' Without `data`, the table is looked for by the name that it had. If it is gone, or no longer has the model's rows,
#' the model's own rows are used. Those have only the columns that it used. That is refused where a basis such as
#' `poly(x, 2)` was made from further rows, which `subset` left out.
#' @examples
#' specimens <- bm_example()$specimens
#' model <- bm_fit(specimens, log(mass_mg) ~ log(area_px) + (1 | taxon))
#' anova(model, update(model, . ~ . + log(speed_px_s)))
#' @importFrom stats update
#' @export
update.bm_model <- function(object, formula., ..., evaluate = TRUE) { # nolint: object_name_linter.
  changes <- as.list(match.call(expand.dots = FALSE)$...)
  if (!all(nzchar(names_or_blanks(changes)))) {
    abort("Every further argument must have a name.")
  }
  check_flag(evaluate, "evaluate")
  user <- parent.frame()
  arguments <- fit_arguments(object)
  if (!missing(formula.)) {
    changes$formula <- new_formula(object, formula., has_own = !is.null(arguments$formula))
  }
  if (!"data" %in% names(changes)) {
    arguments <- with_its_table(arguments, object, user, changes)
  }
  arguments$contrasts <- contrasts_still_used(arguments$contrasts, changes$formula)
  fit_call <- as.call(c(quote(pybiomass::bm_fit), changed(arguments, changes)))
  if (evaluate) eval(fit_call, user) else fit_call
}

# Keeping the call ----

# These are found anew for each table, so they are kept as they were written. The others are kept as their values.
of_the_table <- c("data", "frames", "subset", "weights")

# `written` is the matched call to bm_fit(), and `values` are its arguments.
with_call <- function(model, written, values) {
  arguments <- as.list(written)[-1]
  if (inherits(values$data, "formula")) { # it came first, as in lm()
    arguments[c("data", "formula")] <- arguments[c("formula", "data")]
    values <- table_first(values)
  }
  for (name in setdiff(names(arguments), of_the_table)) {
    arguments[name] <- list(without_environment(values[[name]]))
  }
  # do.call() writes whole tables into the call, and a model that is shared must hold only the columns that it uses.
  arguments <- Filter(Negate(holds_table), arguments)
  model$call <- as.call(c(quote(bm_fit), arguments))
  model
}

without_environment <- function(value) {
  if (inherits(value, "formula")) as.call(as.list(unclass(value))) else value
}

holds_table <- function(code) {
  is.data.frame(code) || (is.call(code) && any(vapply(as.list(code), holds_table, logical(1))))
}

# A model from a file has no call, but knows how it was fitted.
fit_arguments <- function(model) {
  if (is.null(model$call)) {
    return(call_python("arguments_of_fit", list(model = model)))
  }
  as.list(model$call)[-1]
}

# Changing it ----

new_formula <- function(model, changes, has_own) {
  changes <- stats::as.formula(changes)
  if (has_own) {
    return(without_environment(stats::update.formula(stats::formula(model), changes)))
  }
  if (length(changes) < 3 || "." %in% all.vars(changes)) {
    abort("This model was fitted without a formula, so `.` stands for nothing. Give a whole formula.")
  }
  without_environment(changes)
}

# bm_fit() refuses contrasts for a factor that its formula lacks.
contrasts_still_used <- function(contrasts, formula) {
  if (is.null(formula) || is.null(names(contrasts))) {
    return(contrasts)
  }
  variables <- lapply(c(fixed = FALSE, random = TRUE), python()$shared$variables_of, formula = eval(formula))
  contrasts[names(contrasts) %in% unlist(variables)]
}

changed <- function(arguments, changes) {
  spelt_alike <- tolower(names(arguments)) %in% tolower(names(changes)) # REML is reml
  c(arguments[!spelt_alike], Filter(Negate(is.null), changes))
}

# The arguments, with a `data` that holds the model's rows.
with_its_table <- function(arguments, model, user, changes) {
  own <- call_python("own_rows", list(model = model))
  table <- tryCatch(eval(arguments$data, user), error = function(error) NULL)
  if (is.data.frame(table) && has_rows_of(table, own, is_subset = !is.null(arguments$subset))) {
    return(arguments)
  }
  if (!is.null(arguments$subset) && "subset" %in% names(changes)) {
    abort("The model has only the rows of its own `subset`, and its table was not found. Give `data`.")
  }
  bases <- unlist(call_python("terms_learnt_from_other_rows", list(model = model)))
  if (length(bases) > 0) {
    abort(sprintf("%s was made from more rows than the model has, and they were not found. Give `data`.", bases[[1]]))
  }
  if (is.data.frame(table)) {
    message(sprintf(
      "`%s` is not the table that this model was fitted to, so the model's own rows are used. To use it, give `data`.",
      first_line_of_code(arguments$data)
    ))
  }
  with_own_rows(arguments, model, own)
}

with_own_rows <- function(arguments, model, own) {
  rownames(own) <- row_names(model, nrow(own))
  weights <- glance(model)$weights
  contrasts <- call_python("own_contrasts", list(model = model))
  codings <- if (!is.null(contrasts)) python()$shared$unusual_codings(contrasts)
  changed(arguments, list(
    data = own, subset = NULL, weights = if (!is.na(weights)) weights, contrasts = if (length(codings) > 0) codings
  ))
}

has_rows_of <- function(table, own, is_subset) {
  columns <- intersect(names(own), names(table))
  as_text <- function(rows) do.call(paste, unname(as.list(rows)[columns]))
  if (length(columns) == 0) {
    return(FALSE)
  }
  if (is_subset) all(as_text(own) %in% as_text(table)) else identical(as_text(own), as_text(table))
}
