"""What is said of a column that a table lacks."""

import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.suggestions import column_hint

COLUMNS = ["taxon", "area_px", "feret_px", "perimeter_px", "speed_px_s", "mass_mg", "length_mm", "width", "plot_m2"]


@pytest.mark.parametrize(
    ("missing", "meant"),
    [
        ("area", "area_px"),
        ("Area.px", "area_px"),
        ("aera_px", "area_px"),
        ("area_pxx", "area_px"),
        ("lenght_mm", "length_mm"),
        ("taxa", "taxon"),
        ("speed", "speed_px_s"),
    ],
)
def test_a_slip_of_typing_is_put_right(missing, meant):
    assert column_hint(missing, COLUMNS) == f"Did you mean '{meant}'?"


@pytest.mark.parametrize("missing", ["feret_mm", "Feret (mm)", "feretMm", "feretmm", "area_mm2", "speed_mm_s"])
def test_millimetres_need_the_scale(missing):
    hint = column_hint(missing, COLUMNS)
    assert "`px_per_mm`" in hint
    assert not any(column in hint for column in COLUMNS)


@pytest.mark.parametrize(
    "missing",
    [
        *("mass_g", "mass_µg", "mass_mg_m2", "length_cm", "length_px", "lenght_px", "fret_mm", "feret_mn"),
        *("speed_px_frame", "width_mm", "plot_cm2"),
    ],
)
def test_no_other_unit_is_suggested(missing):
    assert "Did you mean" not in (column_hint(missing, COLUMNS) or "")


def test_the_same_unit_is_preferred():
    assert column_hint("Feret_mm", ["feret_px", "feret_mm"]) == "Did you mean 'feret_mm'?"


def test_an_equation_in_millimetres_is_not_pointed_to_pixels():
    equation = pd.DataFrame({"taxon": ["spider"], "a": -3.0, "b": 2.7, "log_base": "e", "predictor": "feret_mm"})
    with pytest.raises(pb.InputError, match="px_per_mm") as raised:
        pb.from_equations(equation).predict(pd.DataFrame({"taxon": ["spider"], "feret_px": [170.0]}))
    assert "feret_px" not in str(raised.value)
