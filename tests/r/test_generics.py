"""What R's generics ask of a mass model."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.r import generics

LINE = "log10(mass_mg) ~ log(area_px)"


@pytest.fixture
def equations():
    table = pd.DataFrame({"taxon": ["a"], "a": 0.005, "b": 3, "log_base": "none", "predictor": "length_mm"})
    return pb.from_equations(table)


def test_only_a_model_that_was_fitted_here_predicts_its_own_rows(specimens, equations):
    model = pb.fit(specimens)
    pd.testing.assert_frame_equal(generics.predict_fitted(model, level=0.9), model.predict(specimens, 0.9))
    with pytest.raises(pb.InputError, match="Give `newdata`"):
        generics.predict_fitted(equations)


def test_fitted_values_are_on_the_formula_s_scale_or_else_natural_logs(specimens, equations):
    estimates = pd.DataFrame({"pred_median": [100.0]})
    assert generics.on_model_scale(pb.fit(specimens, LINE), estimates)["fitted"].item() == pytest.approx(2)
    assert generics.on_model_scale(equations, estimates)["fitted"].item() == pytest.approx(np.log(100))


def test_what_a_model_lacks_is_none(specimens, equations):
    line = pb.fit(specimens, LINE)
    assert generics.formula_if_any(line) == LINE
    assert generics.formula_if_any(equations) is None
    assert list(generics.tidy_if_any(line, "terms")["term"]) == ["log(area_px)"]
    assert generics.tidy_if_any(line, "ran_vals") is None
    assert generics.tidy_if_any(equations, "terms") is None


def test_the_model_frame_names_case_weights_as_lm_does(specimens):
    frame = generics.model_frame(pb.fit(specimens, LINE, weights="speed_px_s"))
    assert list(frame) == ["mass_mg", "area_px", "(weights)"]
    assert list(frame["(weights)"]) == list(specimens["speed_px_s"])
