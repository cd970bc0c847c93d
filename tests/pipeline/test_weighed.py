"""`run`, on simulated exports that have the device's table and no images."""

import pandas as pd
import pytest

import pybiomass as pb

MASS = "dry mass (µg)"


@pytest.fixture(scope="module")
def first_year(tmp_path_factory):
    """The results of a run whose first weight was typed in another unit."""
    folder = tmp_path_factory.mktemp("first year")
    export = folder / "export"
    pb.simulate(export, 100, images=False, weighed=1, faults=False, seed=1)
    weights = pd.read_csv(export / "weights.csv")
    weights.loc[0, MASS] *= 1000
    weights.to_csv(folder / "weights.csv", index=False)
    with pytest.warns(pb.DataWarning, match="cannot be right: 'sim0001'"):
        pb.run(export, folder / "results", masses=folder / "weights.csv", samples=export / "samples.csv")
    return folder


def test_a_slip_is_named_in_the_problems_and_the_report(first_year):
    problems = pb.read_table(first_year / "results" / "weight_problems.csv")
    assert list(problems.specimen) == ["sim0001"]
    assert problems.problem[0].startswith("cannot be right")
    assert "left out; the animal is estimated" in (first_year / "results" / "report.html").read_text("utf-8")
    assert pb.read_table(first_year / "results" / "totals.csv").n_weighed.sum() == 99


def test_the_report_opens_with_densities_by_site_and_sample(first_year):
    page = (first_year / "results" / "report.html").read_text("utf-8")
    opening = page[page.index("The answer</h2>") : page.index("How far to trust it</h2>")]
    for expected in ("mg/m² dry mass", "individuals per m²", "Means of the samples by site", "<img", "log(mass_mg) ="):
        assert expected in opening
    assert "animals come to" not in page


def test_insisting_on_it(first_year, tmp_path):
    pb.run(first_year / "export", tmp_path, masses=first_year / "weights.csv", insist="sim0001")
    assert pb.read_table(tmp_path / "totals.csv").n_weighed.sum() == 100


def test_a_model_that_the_new_weights_contradict_is_recalibrated(first_year, tmp_path):
    truth = pb.simulate(tmp_path / "export", 100, images=False, weighed=1, faults=False, seed=2)
    weights = pd.read_csv(tmp_path / "export" / "weights.csv")[:20]
    weights[MASS] *= 2
    with pytest.warns(pb.DataWarning, match="20 new weights contradict the model.*recalibrated"):
        pb.run(tmp_path / "export", tmp_path / "results", masses=weights, model=first_year / "results" / "model.pbm")

    results = tmp_path / "results"
    assert pb.read_table(results / "totals.csv").biomass_mg.sum() == pytest.approx(2 * truth.mass_mg.sum(), rel=0.1)
    assert pb.load(results / "model.pbm").kind == "recalibrated"
    page = (results / "report.html").read_text("utf-8")
    assert "So it was recalibrated" in page
    assert "no doubt" not in page
    assert "cannot be right" not in page


def test_the_warnings_that_explain_an_error_are_given(first_year, tmp_path):
    weights = pd.DataFrame({"specimen": ["sim0001", "sim0002", "sim0003"], "mass_mg": ["#REF!", "#REF!", "0.4"]})
    with pytest.warns(pb.DataWarning, match="not a number: 'sim0001', 'sim0002'"), pytest.raises(pb.BiomassError):
        pb.run(first_year / "export", tmp_path, masses=weights)
