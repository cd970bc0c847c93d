"""What lm and lmer are given. test_embedded.py has them fit it."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.r.crosscheck import refit_inputs, side_by_side

LINE = "log(mass_mg) ~ log(area_px)"


def test_the_case_weights_are_those_of_the_fitted_rows(specimens):
    weights = np.arange(1.0, len(specimens) + 1)
    specimens.loc[:9, "mass_mg"] = np.nan
    (inputs,) = refit_inputs(pb.fit(specimens, LINE, weights=weights))
    assert list(inputs["data"]["mass_mg"]) == list(specimens["mass_mg"][10:])
    assert list(inputs["data"][inputs["weights"]]) == list(weights[10:])


def test_text_goes_as_a_factor_with_our_baseline(specimens):
    (inputs,) = refit_inputs(pb.fit(specimens, f"{LINE} + sample"))
    assert list(inputs["data"]["sample"].cat.categories) == ["A", "B", "C"]


def test_a_robust_fit_is_refused(specimens):
    with pytest.raises(pb.InputError, match="not a robust"):
        refit_inputs(pb.fit(specimens, LINE, robust=True))


def test_figures_that_cannot_be_lined_up_are_refused(specimens):
    terms = ["(Intercept)", "sample.L"] * 2 + ["sigma", "log_lik"]
    with pytest.raises(pb.InputError, match=r"other terms.*sample\.L"):
        side_by_side(pb.fit(specimens, LINE), [pd.DataFrame({"term": terms, "r": 1.0})])


def test_a_name_that_r_would_read_as_code_never_reaches_it(specimens):
    table = specimens.rename(columns={"area_px": "area\\"})
    with pytest.raises(pb.InputError, match="backslash"):
        refit_inputs(pb.fit(table, "log(mass_mg) ~ log(`area\\`)"))
