# The contrasts that lm() would use: those of the argument, else those that a factor carries, else the option's.
# pybiomass/stats/contrasts.py is the other half.

named_contrasts <- c("contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS")

contrasts_to_python <- function(given, table, formula) {
  if (is.character(given) && length(given) == 1 && is.null(names(given))) {
    given <- list(`(unordered)` = given)
  }
  if (length(given) > 0 && !all(nzchar(names_or_blanks(given)))) {
    abort('`contrasts` must name its factors, as in list(site = "contr.sum").')
  }
  option <- unname(getOption("contrasts"))
  defaults <- list(`(unordered)` = option[[1]], `(ordered)` = option[[2]])
  columns <- table[columns_of(formula, table)]
  carried <- Filter(Negate(is.null), lapply(columns, attr, "contrasts", exact = TRUE))
  c(
    defaults[setdiff(names(defaults), names(given))],
    if (length(carried) > 0) list(`(of columns)` = Map(one_contrast, carried, columns[names(carried)])),
    Map(one_contrast, as.list(given), lapply(names(given), function(name) table[[name]]))
  )
}

# A name that Python knows, or else a table: the levels, and then the matrix.
one_contrast <- function(contrast, column) {
  for (name in named_contrasts) {
    if (identical(contrast, name) || identical(contrast, getExportedValue("stats", name))) {
      return(name)
    }
  }
  levels <- levels(as.factor(column))
  if (is.character(contrast) && length(contrast) == 1 && nzchar(contrast)) {
    contrast <- get0(contrast, globalenv(), mode = "function", ifnotfound = contrast)
  }
  if (is.function(contrast) && length(levels) > 1) {
    contrast <- contrast(length(levels))
  }
  if (is.character(contrast)) {
    return(contrast) # Python says which names there are
  }
  if (!is.numeric(contrast)) {
    abort("Each of `contrasts` must be a name such as \"contr.sum\", a matrix, or a function that gives one.")
  }
  matrix <- as.matrix(contrast)
  if (is.null(colnames(matrix))) {
    colnames(matrix) <- seq_len(ncol(matrix))
  }
  columns <- as.data.frame(matrix, optional = TRUE)
  if (length(levels) != nrow(matrix)) {
    return(columns)
  }
  data.frame(`(level)` = levels, columns, check.names = FALSE)
}

# Python sorts text without regard to the locale, so where R's order is another, the baseline would differ.
with_levels_in_r_order <- function(table, formula) {
  for (name in columns_of(formula, table)) {
    if (is.character(table[[name]])) {
      levels <- sort(unique(table[[name]]))
      if (!identical(levels, levels[order(tolower(levels), method = "radix")]) || anyDuplicated(tolower(levels)) > 0) {
        table[[name]] <- factor(table[[name]], levels)
      }
    }
  }
  table
}

# Those on the right-hand side. A formula that is text is not parsed here, so any column may be in it.
columns_of <- function(formula, table) {
  if (!inherits(formula, "formula")) {
    return(Filter(function(name) grepl(name, formula[[1]], fixed = TRUE), names(table)))
  }
  variables <- all.vars(formula[[length(formula)]])
  if ("." %in% variables) names(table) else intersect(names(table), variables)
}
