#' Rank models of one table
#'
#' All are refitted by maximum likelihood, to the rows that they all use. Each is tested against the largest of the
#' others that is nested in it. That test is conservative for a variance, whose null value lies on the boundary.
#'
#' @param ... Models fitted to the same table, or one list of them. Names label the rows.
#' @param folds The number of folds for the cross-validated error, the same for every model; 0 for none.
#' @param seed The same seed gives the same folds.
#' @param split A column of the models whose rows stay together in one fold.
#' @return A data frame with a row for each model, the lowest AIC first.
#' @examples
#' specimens <- bm_example()$specimens
#' bm_compare_models(area = bm_fit(specimens, speed = FALSE), speed = bm_fit(specimens))
#' @export
bm_compare_models <- function(..., folds = 5, seed = 0, split = NULL) {
  models <- if (...length() == 1 && !inherits(..1, "bm_stored")) ..1 else list(...)
  labels <- paste("model", seq_along(models))
  given <- which(nzchar(names(models)))
  labels[given] <- names(models)[given]
  names(models) <- make.unique(labels)
  call_python("compare_models", list(models = models, folds = folds, seed = seed, split = split))
}

#' Refit a model with lm or lme4
#'
#' @param model A linear or mixed model.
#' @return A data frame with pybiomass's and R's estimates, standard errors, residual SD and log-likelihood, side by
#'   side. Where lme4 stops short of the optimum, its log-likelihood is the lower.
#' @examples
#' bm_crosscheck(bm_fit(bm_example()$specimens, method = "ols"))
#' @export
bm_crosscheck <- function(model) {
  refits <- lapply(call_python("refit_inputs", list(model = model)), do.call, what = python()$shared$refit_in_r)
  call_python("side_by_side", list(model = model, refits = refits))
}

with_row_names <- function(table) {
  data.frame(table[-1], row.names = table[[1]], check.names = FALSE)
}
