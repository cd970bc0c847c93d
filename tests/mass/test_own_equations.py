"""Published equations, against values worked by hand."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.mass.equations.model import EquationModel
from pybiomass.storage.linear import equations_from_format_2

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
    np.testing.assert_allclose(predicted.pred_median * 0.8, [0.04, 0.72, 2, 10, 2 / np.e, np.nan])
    assert predicted.pred_mean[3] == pytest.approx(12.5 * np.exp((0.1 * np.log(10)) ** 2 / 2))
    assert predicted.pred_upper[3] == pytest.approx(12.5 * np.exp(1.959964 * np.hypot(0.1 * np.log(10), 0.55)))
    assert list(predicted.flag_extrapolated).index(True) == 2
    assert list(predicted.flag_new_taxon).index(True) == 4


def test_only_an_equation_with_a_residual_sd_gives_an_interval(model):
    totals = pb.totals(model, ANIMALS, "taxon")
    assert list(totals.biomass_lower_mg.notna()) == [False, True, True, False]
    assert np.isnan(totals.biomass_mg[3])


def own(**columns):
    usual = {"taxon": ["Baetidae"], "a": 0.01, "b": 3, "log_base": "none", "predictor": "length_mm"}
    return pd.DataFrame(usual | columns)


def medians(table, taxon="Baetidae", length_mm=(2,), **columns):
    animals = pd.DataFrame({"taxon": taxon, "length_mm": length_mm} | columns)
    return pb.from_equations(table).predict(animals).pred_median.tolist()


@pytest.mark.parametrize(
    "columns",
    [
        {"a": np.log(0.01), "log_base": 2.718282},
        {"a": -2, "log_base": 10.0},
        {"log_base": np.nan},
        {"log_base": ""},
        {"a": 10, "scale": 0.001},
        {"a": np.log(10), "log_base": "e", "dry_biomass_scale": 0.001},
    ],
)
def test_each_way_of_writing_one_equation(columns):
    assert medians(own(**columns)) == pytest.approx([0.08])


def test_rows_for_a_taxon_are_pooled_and_each_study_counts_once():
    table = own(taxon=["Baetidae"] * 3, a=[0.01, 0.04, 0.08])
    assert medians(table) == pytest.approx([8 * (0.01 * 0.04 * 0.08) ** (1 / 3)])
    assert medians(table.assign(source=["x", "x", "y"])) == pytest.approx([8 * np.sqrt(0.02 * 0.08)])


def test_a_species_finds_its_family_and_its_stage():
    table = own(taxon=["Chironomidae", "Chironomidae", "Diptera"], a=[1, 2, 3], life_stage=["larva", "adult", None])
    taxa = ["Chironomus riparius", "Chironomus riparius", "Simulium sp."]
    assert medians(table, taxa, [1, 1, 1], life_stage=[None, "adult", None]) == pytest.approx([1, 2, 3])


def test_a_model_of_format_2_takes_the_first_row_and_looks_up_no_name():
    stored = {"table": own(taxon=["Baetidae"] * 2, a=[0.01, 0.04], size_max=[5, 9]), "conditions": {}}
    model = EquationModel.from_fields(equations_from_format_2(stored))
    animals = pd.DataFrame({"taxon": ["Baetidae"] * 3 + ["Baetis"], "length_mm": [2, 6, 10, 2]})
    np.testing.assert_allclose(model.predict(animals).pred_median, [0.08, 8.64, 10, np.nan])


def test_many_animals_do_not_average_out_the_error_between_studies():
    animals = pd.DataFrame({"taxon": "Baetidae", "length_mm": np.full(2000, 5.0)})
    total = pb.totals(pb.from_equations(own(residual_sd=0.3)), animals, "taxon").iloc[0]
    assert total.biomass_mg == pytest.approx(2000 * 1.25 * np.exp(0.3**2 / 2))
    assert total.biomass_upper_mg / total.biomass_mg == pytest.approx(np.exp(1.96 * 0.55), rel=0.1)
    assert total.biomass_mg / total.biomass_lower_mg == pytest.approx(np.exp(1.96 * 0.55), rel=0.1)

    home_made = pb.totals(pb.from_equations(own(residual_sd=0.3, between_sd=0)), animals, "taxon").iloc[0]
    assert home_made.biomass_upper_mg / home_made.biomass_mg < 1.02


def test_the_public_compilations_are_read_as_they_are(real_data):
    folder = real_data / "equations"
    animals = pd.DataFrame({"taxon": ["Deleatidium", "Folsomia candida", "Sigara"], "length_mm": [5, 1, 5]})
    with pytest.warns(pb.DataWarning, match="are not used"):
        first = pb.from_equations(folder / "equation_database.csv")
    expected = [np.exp(-5.38) * 5**3.0555, 0.001 * np.exp(1.9), 0.0031 * 5**2.904]
    assert first.predict(animals).pred_median.tolist() == pytest.approx(expected, rel=1e-5)

    with pytest.warns(pb.DataWarning, match="are not used"):
        second = pb.from_equations(folder / "macro_lw_coeffs.csv")
    animals = pd.DataFrame({"taxon": ["Baetis rhodani", "Polycelis"], "length_mm": 5})
    expected = [0.0062 * 5**2.731, np.exp(-3.6344) * 5**1.8545]
    assert second.predict(animals).pred_median.tolist() == pytest.approx(expected)
