"""Published equations, against values worked by hand."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb

EQUATIONS = """Taxon;a;b;Log base;Predictor;Min;Max;Residual SD;Unit
A;0,01;2;none;length_mm;1;5;;mg
A;0,02;2;none;length_mm;5;9;;mg
B;1;3;10;length_mm;;;0,1;µg
Diptera;-1;1;e;head_mm;;;0,5;mg
"""
ANIMALS = pd.DataFrame(
    [("A", None, 2), ("A", None, 6), ("A", None, 10), ("B", None, 10), ("C", "Diptera", 1), ("D", None, 1)],
    columns=["taxon", "order", "length_mm"],
).assign(head_mm=2)


@pytest.fixture
def model(tmp_path):
    (tmp_path / "equations.csv").write_text(EQUATIONS, "utf-8")
    pb.from_equations(tmp_path / "equations.csv", ethanol_loss=0.2).save(tmp_path / "equations.pbm")
    return pb.load(tmp_path / "equations.pbm")


def test_estimates(model):
    predicted = model.predict(ANIMALS)
    np.testing.assert_allclose(predicted.pred_median * 0.8, [0.04, 0.72, 1, 10, 2 / np.e, np.nan])
    assert predicted.pred_mean[3] == pytest.approx(12.5 * np.exp((0.1 * np.log(10)) ** 2 / 2))
    assert predicted.pred_upper[3] == pytest.approx(12.5 * 10 ** (0.1 * 1.959964))
    assert list(predicted.flag_extrapolated).index(True) == 2
    assert list(predicted.flag_new_taxon).index(True) == 4


def test_only_an_equation_with_a_residual_sd_gives_an_interval(model):
    totals = pb.totals(model, ANIMALS, "taxon")
    assert list(totals.biomass_lower_mg.notna()) == [False, True, True, False]
    assert np.isnan(totals.biomass_mg[3])
