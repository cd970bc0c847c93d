# A classifier or a pasture model answers none of these generics. Without a method, R would fall back on its default,
# which takes the model for a plain list, and returns NULL or fails with a message that says nothing of the cause.

#' @export
anova.bm_stored <- function(object, ...) refuse_model(object, "anova")

#' @export
augment.bm_stored <- function(x, ...) refuse_model(x, "augment")

#' @export
coef.bm_stored <- function(object, ...) refuse_model(object, "coef")

#' @export
confint.bm_stored <- function(object, parm, level, ...) refuse_model(object, "confint")

#' @export
cooks.distance.bm_stored <- function(model, ...) refuse_model(model, "cooks.distance")

#' @export
deviance.bm_stored <- function(object, ...) refuse_model(object, "deviance")

#' @export
df.residual.bm_stored <- function(object, ...) refuse_model(object, "df.residual")

#' @export
drop1.bm_stored <- function(object, scope, ...) refuse_model(object, "drop1")

#' @export
family.bm_stored <- function(object, ...) refuse_model(object, "family")

#' @export
fitted.bm_stored <- function(object, ...) refuse_model(object, "fitted")

#' @export
fixef.bm_stored <- function(object, ...) refuse_model(object, "fixef")

#' @export
formula.bm_stored <- function(x, ...) refuse_model(x, "formula")

#' @export
hatvalues.bm_stored <- function(model, ...) refuse_model(model, "hatvalues")

#' @export
logLik.bm_stored <- function(object, ...) refuse_model(object, "logLik")

#' @export
model.frame.bm_stored <- function(formula, ...) refuse_model(formula, "model.frame")

#' @export
model.matrix.bm_stored <- function(object, ...) refuse_model(object, "model.matrix")

#' @export
plot.bm_stored <- function(x, ...) refuse_model(x, "plot")

#' @export
ranef.bm_stored <- function(object, ...) refuse_model(object, "ranef")

#' @export
residuals.bm_stored <- function(object, ...) refuse_model(object, "residuals")

#' @export
sigma.bm_stored <- function(object, ...) refuse_model(object, "sigma")

#' @export
simulate.bm_stored <- function(object, nsim, seed, ...) refuse_model(object, "simulate")

#' @export
terms.bm_stored <- function(x, ...) refuse_model(x, "terms")

#' @export
update.bm_stored <- function(object, ...) refuse_model(object, "update")

#' @export
VarCorr.bm_stored <- function(x, sigma, ...) refuse_model(x, "VarCorr") # nolint: object_name_linter.

#' @export
vcov.bm_stored <- function(object, ...) refuse_model(object, "vcov")

#' @export
weights.bm_stored <- function(object, ...) refuse_model(object, "weights")
