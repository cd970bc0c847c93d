#' Test a model's terms, or compare models
#'
#' With one model, each fixed term is tested by F: a mixed model gives lmerTest's table, and a least-squares line gives
#' [lm()]'s. With several, each is tested against the one before it: least-squares lines by F, in the order given, and
#' any others by their likelihoods, in order of size, as in lme4.
#'
#' @param object A linear or mixed model.
#' @param ... Further models of the same table. All are refitted to the rows that they share.
#' @param type `1` or `"I"` tests each term given those before it; `2` or `"II"`, given all that do not contain it; `3`
#'   or `"III"`, given all the others, with equal weight for each level of a factor that it interacts with, whatever the
#'   contrasts. By default it is 1 for a least-squares line, and 3 for a mixed model.
#' @param ddf Only `"Satterthwaite"`.
#' @param test `"F"` for least-squares lines, and `"Chisq"` or `"LRT"` for other models. It changes nothing.
#' @param refit Whether mixed models are refitted by maximum likelihood. `FALSE` needs the same fixed effects in each.
#' @return A data frame of class `anova`. Where each taxon has its own line, the rows are named `taxon:term`.
#' @section Notes:
#' Type III tests a factor that interacts with a number where that number is zero, so centre the number first.
#'
#' The default model has priors, so it is ranked among other models, but is not tested against them.
#' @examples
#' specimens <- bm_example()$specimens
#' line <- bm_fit(specimens, log(mass_mg) ~ log(area_px))
#' slopes <- bm_fit(specimens, log(mass_mg) ~ log(area_px) * taxon)
#' anova(slopes)
#' anova(slopes, type = 2)
#' anova(line, slopes)
#' @importFrom stats anova
#' @export
anova.bm_model <- function(object, ..., type = NULL, ddf = NULL, test = NULL, refit = TRUE) {
  check_flag(refit, "refit")
  if (...length() == 0) {
    check_not_given("to one model", refit = !refit)
    check_test(test, "F")
    return(anova_of_terms(object, type, ddf))
  }
  models <- list(object, ...)
  written <- as.list(substitute(list(object, ...)))[-1]
  check_only_models(models, written, "anova")
  check_not_given("to a comparison of models", type = !is.null(type), ddf = !is.null(ddf))
  labels <- names_or_blanks(models)
  unnamed <- !nzchar(labels)
  labels[unnamed] <- vapply(written[unnamed], model_label, character(1))
  names(models) <- make.unique(labels)
  anova_of_models(models, test, refit)
}

# do.call() passes a model itself, where a user would have written its name.
model_label <- function(written) {
  if (is.language(written)) deparse1(written) else "model"
}

check_test <- function(test, names) {
  if (!is.null(test) && !isTRUE(test %in% names)) {
    abort(sprintf("`test` can only be \"%s\" here, not %s.", names[[1]], first_line_of_code(test)))
  }
}

anova_of_terms <- function(model, type, ddf) {
  tests <- call_method(model, "anova", type = type)
  is_line <- anyNA(tests$den_df[tests$num_df > 0]) # it has a row for the residuals
  if (is_line) {
    check_not_given("to a least-squares line", ddf = !is.null(ddf))
    return(anova_of_line(tests, type, stats::formula(model)))
  }
  if (!is.null(ddf)) {
    one_of(ddf, "ddf", "Satterthwaite")
  }
  columns <- c(
    `Sum Sq` = "sum_sq", `Mean Sq` = "mean_sq", NumDF = "num_df", DenDF = "den_df",
    `F value` = "statistic", `Pr(>F)` = "p_value"
  )
  tests <- tests[order(tests$num_df == 0), ] # lmerTest puts last a term whose columns are all aliased
  tests$num_df[tests$num_df == 0] <- NA
  heading <- sprintf("Type %s Analysis of Variance Table with Satterthwaite's method", numeral(type, "III"))
  new_anova(tests, columns, term_labels(tests), heading)
}

anova_of_line <- function(tests, type, formula) {
  title <- "Analysis of Variance Table\n"
  if (numeral(type, "I") == "I") {
    tests <- tests[tests$num_df > 0, ] # lm leaves out a term whose columns are all aliased
  } else {
    title <- paste("Type", numeral(type), title)
  }
  columns <- c(Df = "num_df", `Sum Sq` = "sum_sq", `Mean Sq` = "mean_sq", `F value` = "statistic", `Pr(>F)` = "p_value")
  new_anova(tests, columns, term_labels(tests), c(title, paste("Response:", deparse1(formula[[2]]))))
}

numeral <- function(type, default) {
  if (is.null(type)) default else as.character(utils::as.roman(type))
}

anova_of_models <- function(models, test, refit) {
  for (model in models) {
    stats::logLik(model) # an error if it has no likelihood
  }
  tests <- call_python("compare_in_sequence", list(models = models, refit = refit))
  are_lines <- "rss" %in% names(tests)
  if (are_lines) {
    check_test(test, "F")
    columns <- c(
      Res.Df = "residual_df", RSS = "rss", Df = "df", `Sum of Sq` = "sum_sq", F = "statistic", `Pr(>F)` = "p_value"
    )
    numbers <- as.character(seq_along(models))
    formulas <- paste0("Model ", numbers, ": ", tests$formula, collapse = "\n")
    return(new_anova(tests, columns, numbers, c("Analysis of Variance Table\n", formulas)))
  }
  check_test(test, c("Chisq", "LRT"))
  columns <- c(
    npar = "n_parameters", AIC = "aic", BIC = "bic", logLik = "log_lik", `-2*log(L)` = "deviance",
    Chisq = "statistic", Df = "df", `Pr(>Chisq)` = "p_value"
  )
  title <- if (refit) "Models, refitted by maximum likelihood:" else "Models:"
  new_anova(tests, columns, tests$model, c(title, paste0(tests$model, ": ", tests$formula)))
}

# `columns` are those of `tests` to keep, under the names that R's own tables give them.
new_anova <- function(tests, columns, labels, heading) {
  table <- stats::setNames(tests[columns], names(columns))
  rownames(table) <- labels
  structure(table, heading = heading, class = c("anova", "data.frame"))
}
