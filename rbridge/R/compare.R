#' Rank models of one table by AIC, likelihood-ratio tests and cross-validated error
#'
#' All are refitted by maximum likelihood, to the rows that they all use. Each is tested against the largest of the
#' others that is nested in it: by F if both are least-squares lines, and otherwise by chi-squared.
#'
#' @param ... Linear or mixed models fitted to the same table, or one list of them. Names label the rows.
#' @param folds The number of folds, the same for every model; 0 for no cross-validation.
#' @param seed The same seed gives the same folds.
#' @param split A column of the fitted table whose rows stay together in one fold. By default, the one that [bm_fit()]
#'   was given.
#' @return A data frame with a row for each `model`, the lowest AIC first: `formula`, `n_obs`, `n_parameters`,
#'   `log_lik`, `aic`, `bic`, `delta_aic` and `aic_weight`; the test's `lrt_against`, `lrt_distribution` (`"F"` or
#'   `"Chisq"`), `lrt_statistic`, `lrt_df`, `lrt_den_df` (for F) and `lrt_p_value`; and `cv_mae`, `cv_rmse`, `cv_mdape`
#'   and `cv_coverage`.
#' @section Notes:
#' The test is conservative for a variance, whose null value lies on the boundary. Robust, batched and censored fits
#' have no likelihood, and are ranked by their cross-validated error alone.
#'
#' A model holds only the columns that it uses. The rest of its table is remembered for the 16 models that were used
#' last in this R session, so that `split` can name any column. For a model that you will save, give `split` to
#' [bm_fit()] too.
#' @examples
#' specimens <- bm_example()$specimens
#' bm_compare_models(area = bm_fit(specimens, speed = FALSE), speed = bm_fit(specimens))
#' @export
bm_compare_models <- function(..., folds = 5, seed = 0, split = NULL) {
  models <- list(...)
  is_one_list <- length(models) == 1 && is.list(models[[1]]) && !is.object(models[[1]])
  if (is_one_list) {
    models <- models[[1]]
  } else {
    check_only_models(models, as.list(substitute(list(...)))[-1], "bm_compare_models")
  }
  labels <- names_or_blanks(models)
  unnamed <- which(!nzchar(labels))
  labels[unnamed] <- paste("model", unnamed)
  names(models) <- make.unique(labels)
  call_python("compare_models", list(models = models, folds = folds, seed = seed, split = split))
}
