"""The text in figures."""

import pandas as pd
import pytest

from pybiomass.plots.labels import as_labels, axis_title


@pytest.mark.parametrize(
    ("column", "title"),
    [("speed_px_s", "speed (px/s)"), ("filled_area_mm2", "filled area (mm²)"), ("pred_median", "pred_median")],
)
def test_a_unit_goes_in_brackets(column, title):
    assert axis_title(column) == title


def test_names_are_shortened_and_are_not_mathematics():
    labels = as_labels(pd.Series(["x" * 41, "$5 or $6", None]))
    assert list(labels) == ["x" * 39 + "…", r"\$5 or \$6", "(unknown)"]


def test_names_that_differ_only_at_the_end_are_kept_whole():
    names = ["x" * 45 + "a", "x" * 45 + "b"]
    assert list(as_labels(pd.Series(names))) == names
