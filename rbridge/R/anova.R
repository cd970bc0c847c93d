#' @rdname bm_accessors
#' @importFrom stats anova
#' @export
anova.bm_model <- function(object, ...) {
  if (...length() == 0) {
    return(anova_of_terms(object))
  }
  models <- list(object, ...)
  written <- as.list(substitute(list(object, ...)))[-1]
  check_only_models(models, written, "anova")
  labels <- names_or_blanks(models)
  unnamed <- !nzchar(labels)
  labels[unnamed] <- vapply(written[unnamed], model_label, character(1))
  names(models) <- make.unique(labels)
  anova_of_models(models)
}

# do.call() passes a model itself, where a user would have written its name.
model_label <- function(written) {
  if (is.language(written)) deparse1(written) else "model"
}

anova_of_terms <- function(model) {
  tests <- tidy_if_any(model, "terms")
  if (is.null(tests)) {
    abort_lacking(model, "terms to test")
  }
  columns <- c(NumDF = "num_df", DenDF = "den_df", `F value` = "statistic", `Pr(>F)` = "p_value")
  heading <- "Each term given all the others, with Satterthwaite's degrees of freedom"
  new_anova(tests, columns, term_labels(tests), heading)
}

anova_of_models <- function(models) {
  for (model in models) {
    stats::logLik(model) # an error if it has no likelihood
  }
  tests <- bm_compare_models(models, folds = 0)
  tests <- tests[order(tests$n_parameters), ]
  columns <- c(
    npar = "n_parameters", AIC = "aic", BIC = "bic", logLik = "log_lik",
    Chisq = "lrt_statistic", Df = "lrt_df", `Pr(>Chisq)` = "lrt_p_value"
  )
  against <- ifelse(is.na(tests$lrt_against), "", paste(", tested against", tests$lrt_against))
  heading <- c("Refitted by maximum likelihood", paste0(tests$model, ": ", tests$formula, against))
  new_anova(tests, columns, tests$model, heading)
}

# `columns` are those of `tests` to keep, under the names that R's own tables give them.
new_anova <- function(tests, columns, labels, heading) {
  table <- stats::setNames(tests[columns], names(columns))
  rownames(table) <- labels
  structure(table, heading = heading, class = c("anova", "data.frame"))
}
