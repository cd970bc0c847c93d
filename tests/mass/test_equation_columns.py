"""The unit and the range of sizes in a table of equations, under the headers that people give them."""

import pandas as pd
import pytest

import pybiomass as pb

EQUATION = pd.DataFrame({"taxon": ["Baetis"], "a": 5.0, "b": 3, "log_base": "none", "predictor": "length_mm"})
ANIMALS = pd.DataFrame({"taxon": "Baetis", "length_mm": [1, 4, 20]})


@pytest.mark.parametrize(
    "column", [{"units": "µg"}, {"DW_units": "ug"}, {"Mass in": "µg DM"}, {"response": "dry mass (µg)"}]
)
def test_the_unit_of_mass_is_used_under_any_header(column):
    model = pb.from_equations(EQUATION.assign(**column))
    assert model.predict(ANIMALS)["pred_median"][1] == pytest.approx(0.32)


@pytest.mark.parametrize(
    "columns",
    [
        {"size_min_mm": 2, "size_max_mm": 10},
        {"Min length (mm)": 2, "Max length (mm)": 10},
        {"size range": "2–10"},
        {"Lmin": 2, "Lmax": 10},
    ],
)
def test_the_range_of_sizes_is_used_under_any_header(columns):
    model = pb.from_equations(EQUATION.assign(**columns))
    assert list(model.predict(ANIMALS)["flag_extrapolated"]) == [True, False, True]


@pytest.mark.parametrize(
    ("column", "cause"),
    [({"size_min_cm": 0.2}, "sizes in cm"), ({"L_units": "cm"}, "sizes in cm"), ({"units": "kg"}, "a unit of mg")],
)
def test_a_unit_that_does_not_fit_is_refused(column, cause):
    with pytest.raises(pb.InputError, match=cause):
        pb.from_equations(EQUATION.assign(**column))


def test_a_column_that_would_change_the_estimates_is_named():
    with pytest.warns(pb.DataWarning, match="'correction factor' are not used"):
        pb.from_equations(EQUATION.assign(**{"correction factor": 1.1}))


@pytest.mark.parametrize(("title", "remark"), [("Mass in µg\n", ""), ("Weights in g\n", ""), ("", "W (µg) = a L^b")])
def test_another_unit_in_a_title_or_a_remark_is_refused(tmp_path, title, remark):
    (tmp_path / "equations.csv").write_text(title + EQUATION.assign(notes=remark).to_csv(index=False), "utf-8")
    with pytest.raises(pb.InputError, match="may not be in mg"):
        pb.from_equations(tmp_path / "equations.csv")


def test_the_console_gives_the_unit_and_an_initial_is_none(tmp_path, capsys):
    EQUATION.assign(source="Meyer, G. 1989").to_csv(tmp_path / "equations.csv", index=False)
    assert pb.from_equations(tmp_path / "equations.csv").predict(ANIMALS)["pred_median"][0] == pytest.approx(5)
    assert "masses in mg, since no column gives a unit" in capsys.readouterr().err
