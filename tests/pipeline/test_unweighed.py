"""`run` before there are enough weights, and its weighing plans. The animals are simulated, and have no images."""

import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.cli import main


@pytest.fixture(scope="module")
def may(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unweighed") / "may"
    truth = pb.simulate(folder, 120, images=False, faults=False, seed=5)
    return folder, truth.set_index("specimen").mass_mg


def fill_in(path, masses, rows=slice(None)):
    plan = pb.read_table(path)
    plan["mass_mg"] = plan.specimen[rows].map(masses)
    plan.to_csv(path, index=False, sep=";", decimal=",")


def written(folder):
    return {path.name for path in folder.iterdir() if path.suffix in (".csv", ".pbm")}


def test_with_no_scale_the_animals_are_counted(may, tmp_path, capsys):
    assert main(["run", str(may[0]), "--out", str(tmp_path), "--weigh", "20"]) == 0
    assert "Counted 120 animals" in capsys.readouterr().out
    assert written(tmp_path) == {"frames.csv", "specimens.csv", "totals.csv", "weighing_plan.csv"}
    totals = pb.read_table(tmp_path / "totals.csv")
    assert totals.columns.tolist() == ["taxon", "n"]
    assert totals.n.sum() == 120
    assert pb.read_table(tmp_path / "weighing_plan.csv").export.tolist() == ["may"] * 20
    page = (tmp_path / "report.html").read_text("utf-8")
    for expected in ("no masses yet", "Sizes by taxon", "20 weighings", "Data quality"):
        assert expected in page


def test_with_a_scale_the_biomass_is_provisional_until_the_plan_is_filled_in(may, tmp_path):
    export, masses = may
    with pytest.warns(pb.DataWarning, match="biomass is provisional"):
        estimates = pb.run(export, tmp_path, px_per_mm=50, weigh=25)
    specimens = pb.summarize(pb.read_frames(export, px_per_mm=50))
    assert estimates.pred_mean.tolist() == pytest.approx(pb.from_equations().predict(specimens).pred_mean.tolist())
    assert estimates.provisional.all()
    assert pb.read_table(tmp_path / "totals.csv").provisional.all()
    assert "<h1>Provisional biomass" in (tmp_path / "report.html").read_text("utf-8")
    assert "model.pbm" not in written(tmp_path)

    plan = tmp_path / "weighing_plan.csv"
    fill_in(plan, masses)
    typed = plan.read_bytes()
    assert "provisional" not in pb.run(export, tmp_path, px_per_mm=50, masses=plan, weigh=5)
    totals = pb.read_table(tmp_path / "totals.csv")
    assert totals.n_weighed.sum() == 25
    assert totals.biomass_mg.sum() == pytest.approx(masses.sum(), rel=0.1)
    assert plan.read_bytes() == typed
    further = pb.read_table(tmp_path / "weighing_plan_2.csv").specimen
    assert len(further) == 5
    assert not further.isin(pb.read_table(plan).specimen).any()


def test_a_plan_that_was_typed_into_and_not_given_back_is_kept_and_named(may, tmp_path):
    export, masses = may
    pb.run(export, tmp_path, weigh=10)
    fill_in(tmp_path / "weighing_plan.csv", masses)
    with pytest.warns(pb.DataWarning, match="weighing_plan.csv' is not used"):
        pb.run(export, tmp_path, weigh=10)
    assert pb.read_table(tmp_path / "weighing_plan.csv").mass_mg.notna().all()
    pb.run(export, tmp_path, weigh=0)
    assert "weighing_plan_2.csv" not in written(tmp_path)


@pytest.mark.parametrize(("n_weighed", "said"), [(0, "holds no weights yet"), (1, "No model can be fitted yet")])
def test_too_few_weights_still_give_the_counts(may, tmp_path, n_weighed, said):
    export, masses = may
    sheet = pd.DataFrame(
        {"specimen": masses.index[:5], "mass_mg": masses[:n_weighed].reset_index(drop=True).reindex(range(5))}
    )
    with pytest.warns(pb.DataWarning, match=said):
        pb.run(export, tmp_path, masses=sheet)
    assert pb.read_table(tmp_path / "totals.csv").n.sum() == 120


def test_the_equations_go_by_the_column_of_taxa_that_was_named(tmp_path):
    table = pd.DataFrame({"specimen": list("abcd"), "area_px": [900.0, 2000, 1500, 4000], "kind": "Araneae"})
    table.to_csv(tmp_path / "frames.csv", index=False)
    estimates = pb.run(tmp_path / "frames.csv", tmp_path / "out", px_per_mm=30, taxon="kind")
    assert set(estimates.equation_taxon) == {"Araneae"}


def test_last_years_model_is_refitted(may, tmp_path):
    export, _ = may
    last_year = pb.fit(pb.summarize(pb.read_frames(export), export / "weights.csv"))
    pb.simulate(tmp_path / "new", 30, images=False, weighed=1, faults=False, seed=6)
    pb.run(tmp_path / "new", tmp_path / "out", model=last_year, masses=tmp_path / "new" / "weights.csv", refit=True)
    assert pb.load(tmp_path / "out" / "model.pbm").glance().n_obs.item() == last_year.glance().n_obs.item() + 30
    with pytest.raises(pb.InputError, match="`refit` does not apply without `masses`"):
        pb.run(tmp_path / "new", tmp_path / "out", model=last_year, refit=True)


def test_the_taxon_may_be_named_by_the_tables_own_header(tmp_path, no_report):
    table = pd.DataFrame({"SPECIES": ["a", "b"], "FAMILY": ["Baetidae", "Caenidae"], "Length (mm)": [5, 3]})
    assert pb.run(table, tmp_path, taxon="FAMILY").taxon.tolist() == ["Baetidae", "Caenidae"]


def test_the_answer_accounts_for_the_animals_that_have_no_estimate(tmp_path):
    pb.run(pd.DataFrame({"taxon": "Baetis", "length_mm": [5, 3, None, None]}), tmp_path, weigh=0)
    assert "2 are estimated. The other 2 cannot be estimated" in (tmp_path / "report.html").read_text("utf-8")
