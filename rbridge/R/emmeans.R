# What emmeans asks of a model.

#' @exportS3Method emmeans::recover_data
recover_data.bm_model <- function(object, ...) {
  # emmeans shows text that is returned, and would hide an error behind its own guess at the cause.
  tryCatch(
    emmeans::recover_data(inferential_fit(object, "emmeans"), ...),
    pybiomass_error = conditionMessage
  )
}

# The degrees of freedom are Satterthwaite's at any size, as in tidy(). emmeans' own default is Kenward and Roger's.
#' @exportS3Method emmeans::emm_basis
emm_basis.bm_model <- function(object, trms, xlev, grid, mode = getOption("emmeans")$lmer.df,
                               lmerTest.limit = Inf, ...) { # nolint: object_name_linter.
  fit <- tested_fit(object, "emmeans")
  if (!is_mixed_fit(fit)) {
    return(emmeans::emm_basis(fit, trms, xlev, grid, ...))
  }
  if (is.null(mode)) {
    mode <- "satterthwaite"
  } else if (identical(mode, "link")) {
    mode <- "asymptotic" # ggemmeans() asks this of a class that it knows for lme4's, and "link" of any other
  }
  emmeans::emm_basis(fit, trms, xlev, grid, mode = mode, lmerTest.limit = lmerTest.limit, ...)
}
