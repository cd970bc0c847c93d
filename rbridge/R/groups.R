# The groups of dplyr's group_by(). They are the `by` of a function that has one, and are never passed over in silence.

# What each function does with them. In any other they make no difference, and table_to_python() says so.
sums_by_groups <- c("totals", "total_draws", "sample_means", "biomass_matrix", "report", "metrics", "compare_groups")
fits_by_group <- c("fit", "cross_validate", "learning_curve", "evaluate")
draws_by_group <- c("plot_domains", "plot_groups", "plot_masses", "plot_predictions", "plot_predictors")
pools_all_rows <- c(
  "adapt", "classification_metrics", "classifier_curve", "compare_regimes", "confusion_matrix",
  "cross_validate_classifier", "cross_validate_pasture", "embed_domains", "fit_classifier", "fit_pasture",
  "pasture_curve", "pasture_metrics", "plan_weighing", "recalibrate", "silhouettes"
)

# These give their table back with more columns, so it stays grouped, as it would after mutate().
keeps_groups <- c("cross_validate", "identify")

is_grouped <- function(table) {
  inherits(table, c("grouped_df", "rowwise_df"))
}

group_names <- function(table) {
  if (is_grouped(table)) setdiff(names(attr(table, "groups")), ".rows")
}

# Those of the `arguments` whose groups matter to the function `name`.
grouped_tables <- function(name, arguments) {
  if (!name %in% c(sums_by_groups, fits_by_group, draws_by_group, pools_all_rows, keeps_groups)) {
    return(list())
  }
  if (!name %in% pools_all_rows) {
    arguments <- arguments[intersect(names(arguments), c("data", "specimens", "held_out", "embedding", "samples"))]
  }
  grouped <- Filter(is_grouped, arguments)
  if (length(grouped) > 0) {
    check_groups_apply(name, grouped)
  }
  grouped
}

all_group_names <- function(grouped) {
  unique(unlist(lapply(grouped, group_names)))
}

regrouped <- function(result, name, grouped) {
  groups <- all_group_names(grouped)
  if (name %in% keeps_groups && length(groups) > 0) dplyr::grouped_df(result, groups) else result
}

check_groups_apply <- function(name, grouped) {
  table <- names(grouped)[[1]]
  if (name %in% pools_all_rows) {
    abort(sprintf(
      "`%s` is grouped, but bm_%s() takes all rows together. ungroup() it, or split() it and call that on each part.",
      table, name
    ))
  }
  rowwise <- Filter(function(each) inherits(each, "rowwise_df"), grouped)
  if (length(rowwise) > 0 && name != "identify") {
    abort(sprintf(
      "`%s` is rowwise(), and bm_%s() cannot take each row as a group. Use group_by() or ungroup() first.",
      names(rowwise)[[1]], name
    ))
  }
}

# As in dplyr's count(), the columns that are named in the call come after the groups.
# `caller` is the frame of the function in api.R.
with_groups_as_by <- function(name, arguments, grouped, caller) {
  arguments[names(grouped)] <- lapply(grouped, as.data.frame)
  groups <- groups_for_by(name, arguments, all_group_names(grouped))
  if (length(groups) == 0) {
    return(arguments)
  }
  argument <- if (name == "biomass_matrix") "rows" else "by"
  is_default <- exists(argument, caller, inherits = FALSE) && eval(call("missing", as.name(argument)), caller)
  named <- if (!is_default) unlist(to_python(arguments[[argument]], argument))
  by <- union(groups, named)
  if (!name %in% sums_by_groups && length(by) > 1) {
    abort(sprintf(
      "bm_%s() takes one column as `by`, and a table's groups count too: there are %s. Keep one, or ungroup().",
      name, quoted(by)
    ))
  }
  if (name %in% fits_by_group && is.null(named)) { # groups that are left over from an earlier step change the model
    message(sprintf("The table is grouped, so by = \"%s\" is used. ungroup() it if that is not meant.", by))
  }
  arguments[[argument]] <- by
  arguments
}

groups_for_by <- function(name, arguments, groups) {
  if (length(groups) == 0 || name == "identify") {
    return(NULL)
  }
  if (name == "biomass_matrix") {
    return(setdiff(groups, matrix_columns(arguments)))
  }
  if (name %in% fits_by_group) not_in_formula(groups, arguments[["formula"]]) else groups
}

# A formula that names a group already says what it does, and is fitted as lm() or lmer() would fit it.
not_in_formula <- function(groups, formula) {
  words <- if (is.character(formula)) unlist(strsplit(formula, "[^[:alnum:]._]+")) else all.vars(formula)
  named <- intersect(groups, words)
  if (length(named) > 0) {
    message(sprintf("The table's groups (%s) are in the formula, which is fitted as it is written.", quoted(named)))
  }
  setdiff(groups, named)
}

# A group that names the matrix's columns does not name its rows too.
matrix_columns <- function(arguments) {
  if (!is.null(arguments[["columns"]])) {
    return(to_python(arguments[["columns"]], "columns"))
  }
  check_mass_model(arguments[["model"]], "bm_biomass_matrix")
  c(glance(arguments[["model"]])$taxon, "taxon")
}

say_groups_are_unused <- function(table) {
  groups <- group_names(table)
  if (length(groups) > 0) {
    message(sprintf("A table's groups (%s) make no difference here, and are not kept.", quoted(groups)))
  }
}
