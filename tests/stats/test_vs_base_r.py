"""OLS, its diagnostics and the group comparisons against R's own functions."""

import json

import numpy as np
import pytest

import pybiomass as pb

EXACT = 1e-8
SCRIPT = """
a <- commandArgs(TRUE); d <- read.csv(a[1]); m <- lm(as.formula(a[2]), d); e <- resid(m); s <- coef(summary(m))
x <- model.matrix(m); bp <- nrow(d) * summary(lm(e^2 ~ x))$r.squared
reset <- anova(m, lm(log(mass_mg) ~ 0 + x + I(fitted(m)^2), d))$F[2]
cat(jsonlite::toJSON(digits = NA, list(term = rownames(s), table = unname(cbind(s, confint(m))),
  r2 = summary(m)$r.squared, fit = c(sigma(m), logLik(m), AIC(m), BIC(m)),
  rows = unname(cbind(e, rstandard(m), rstudent(m), hatvalues(m), cooks.distance(m))),
  interval = unname(exp(predict(m, d, interval = "prediction", level = 0.9))),
  checks = c(shapiro.test(e)$statistic, bp, reset))))
"""


@pytest.mark.parametrize(
    "right",
    ["log(area_px) + log(speed_px_s)", "log(area_px) * taxon + sample", "0 + taxon + taxon:log(area_px)",
     "taxon/log(area_px)", "(log(area_px) + sample + sqrt(speed_px_s))^2",
     "sample:taxon + sample + I(log(area_px)^2)"],
)  # fmt: skip
def test_ols(specimens, rscript, tmp_path, right):
    specimens.to_csv(tmp_path / "d.csv")
    theirs = json.loads(rscript(SCRIPT, tmp_path / "d.csv", f"log(mass_mg) ~ {right}"))
    model = pb.fit(specimens, f"log(mass_mg) ~ {right}")
    assert list(model.tidy().term) == theirs["term"]
    pairs = {
        "table": model.tidy()[["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]],
        "r2": model.glance().r_squared,
        "fit": model.glance()[["sigma", "log_lik", "aic", "bic"]].iloc[0],
        "rows": model.augment()[["resid", "std_resid", "student_resid", "hat", "cooksd"]],
        "interval": model.predict(specimens, level=0.9)[["pred_median", "pred_lower", "pred_upper"]],
    }
    for name, ours in pairs.items():
        np.testing.assert_allclose(ours, theirs[name], rtol=1e-6, atol=EXACT, err_msg=name)
    np.testing.assert_allclose(model.diagnose().statistic[:3], theirs["checks"], rtol=1e-5)
    np.testing.assert_allclose(model.statsmodels.params, model.tidy().estimate, atol=EXACT)


def test_ks_and_pearson(specimens, rscript, tmp_path):
    held_out = pb.cross_validate(specimens, speed=False)
    held_out.to_csv(tmp_path / "d.csv")
    script = """d <- read.csv(commandArgs(TRUE)); cat(sapply(split(d, d$taxon), function(g) with(g, format(digits = 15,
    c(unlist(ks.test(pred_median, observed)[1:2]),
      unlist(cor.test(log(pred_median), log(observed))[c("estimate", "p.value")]))))))"""
    theirs = np.array(rscript(script, tmp_path / "d.csv").split(), float).reshape(-1, 4)
    ours = pb.compare_groups(held_out)[["ks_statistic", "ks_p_value", "pearson_r", "pearson_p_value"]]
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)
