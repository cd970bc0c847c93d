"""Least squares, its diagnostics and the group comparisons against R's own functions."""

import json
from pathlib import Path

import numpy as np
import pytest

import pybiomass as pb

RELATIVE = 1e-6
ABSOLUTE = 1e-8
RIGHT_HAND_SIDES = [
    "log(area_px) + log(speed_px_s)",
    "log(area_px) * taxon + sample",
    "0 + taxon + taxon:log(area_px)",
    "taxon/log(area_px)",
    "(log(area_px) + sample + sqrt(speed_px_s))^2",
    "sample:taxon + sample + I(log(area_px)^2)",
    "area_px + I(area_px^2) + I(area_px^3)",
]
CASES = [(right, None) for right in RIGHT_HAND_SIDES] + [(right, "w") for right in RIGHT_HAND_SIDES[:3]]


@pytest.mark.parametrize(("right", "weights"), CASES)
def test_lm(specimens, rscript, tmp_path, right, weights):
    if weights:
        specimens["w"] = np.random.default_rng(0).uniform(0.2, 5, len(specimens))
    formula = f"log(mass_mg) ~ {right}"
    specimens.to_csv(tmp_path / "table.csv")
    lm = json.loads(rscript(Path(__file__).parent / "reference" / "lm.R", tmp_path / "table.csv", formula))
    model = pb.fit(specimens, formula, weights=weights)

    assert list(model.tidy().term) == lm["term"]
    ours = {
        "table": model.tidy()[["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]],
        "r_squared": model.glance().r_squared,
        "fit": model.glance()[["sigma", "log_lik", "aic", "bic"]].iloc[0],
        "rows": model.augment()[["resid", "std_resid", "student_resid", "hat", "cooksd"]],
        "interval": model.predict(specimens, level=0.9)[["pred_median", "pred_lower", "pred_upper"]],
    }
    for name, values in ours.items():
        np.testing.assert_allclose(values, lm[name], rtol=RELATIVE, atol=ABSOLUTE, err_msg=name)
    checks = model.diagnose().set_index("check").statistic
    np.testing.assert_allclose(checks[["normality", "unequal variance", "curvature"]], lm["checks"], rtol=1e-5)
    if lm["vif"]:
        assert checks["collinearity"] == pytest.approx(lm["vif"][0], rel=1e-5)


def test_ks_and_pearson(specimens, rscript, tmp_path):
    held_out = pb.cross_validate(specimens, speed=False)
    held_out.to_csv(tmp_path / "table.csv")
    script = """
    table <- read.csv(commandArgs(TRUE))
    for (taxon in split(table, table$taxon)) {
      ks <- ks.test(taxon$pred_median, taxon$observed)
      pearson <- cor.test(log(taxon$pred_median), log(taxon$observed))
      cat(format(c(ks$statistic, ks$p.value, pearson$estimate, pearson$p.value), digits = 15), "")
    }
    """
    theirs = np.array(rscript(script, tmp_path / "table.csv").split(), float).reshape(-1, 4)
    ours = pb.compare_groups(held_out)[["ks_statistic", "ks_p_value", "pearson_r", "pearson_p_value"]]
    np.testing.assert_allclose(ours, theirs, rtol=RELATIVE)
