"""The equations that ship with the package."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.cli import main

MAYFLIES = pd.DataFrame({"taxon": "Baetis rhodani", "length_mm": np.linspace(3, 7, 40)})


@pytest.fixture(scope="module")
def model():
    return pb.from_equations()


def predicted(model, taxon, **columns):
    return model.predict(pd.DataFrame({"taxon": taxon} | (columns or {"length_mm": 5})))


def test_each_equation_says_what_it_is(model):
    table = model.tidy()
    described = ["source", "reference", "size_min", "size_max", "life_stage", "mass_type", "residual_sd"]
    assert table[described].notna().all(axis=None)
    assert set(table.predictor) == {"length_mm", "area_mm2"}


def test_a_name_alone_finds_the_nearest_equations(model):
    expected = {
        "Baetis rhodani": "Baetis",
        "Baetis sp.": "Baetis",
        "baetidae larva": "Baetidae",
        "Cloeon dipterum": "Baetidae",
        "Baetidae/Caenidae": "Ephemeroptera",
        "Chironomini": "Chironomini",
        "Diptera: Chironomidae": "Chironomidae",
        "chironomids": "Chironomidae",
        "mayflies": "Ephemeroptera",
        "Stone fly": "Plecoptera",
        "Molanna angustata": "Trichoptera",
        "spiders": "Araneae",
    }
    found = predicted(model, list(expected))
    assert found.equation_taxon.tolist() == list(expected.values())
    assert not found.flag_general_equation.any()
    assert "Baetidae" in found.model_used[0]
    assert found.equation_rank[0] == "genus"
    assert "Benke et al. 1999" in found.equation_source[0]


def test_one_equation_gives_its_published_value(model):
    found = predicted(model, ["Deleatidium", "Folsomia candida", "Amblema plicata"], length_mm=[5, 1, 50])
    published = [np.exp(-5.38) * 5**3.0555, np.exp(1.9) / 1000, 1000 * np.exp(-11.33897) * 50**2.79]
    assert found.pred_median.tolist() == pytest.approx(published, rel=1e-3)


def test_a_family_column_places_a_name_that_is_not_known(model):
    assert predicted(model, ["species 7"], family="Caenidae", length_mm=4).equation_taxon.tolist() == ["Caenidae"]


def test_unknown_and_missing_names_get_a_general_line_with_a_wide_interval(model):
    animals = pd.DataFrame({"taxon": ["Baetis", "Xyzzy", None], "length_mm": 5})
    with pytest.warns(pb.DataWarning, match="'Xyzzy' are not known"):
        found = model.predict(animals)
        total = pb.totals(model, animals.assign(sample="a"), "sample").iloc[0]
    assert found.flag_general_equation.tolist() == [False, True, True]
    assert (found.pred_upper / found.pred_median > 8).tolist() == [False, True, True]
    assert total.share_general_equation == pytest.approx(found.pred_mean[1:].sum() / found.pred_mean.sum())


def test_debris_and_nematodes_get_no_estimate(model):
    assert predicted(model, ["leaf", "Nematoda"]).flag_no_estimate.all()


def test_an_adult_fly_is_not_a_larva(model):
    stated = predicted(model, ["Diptera", "Diptera", "Diptera adult"], life_stage=["larva", "adult", None], length_mm=5)
    assert stated.equation_stage.tolist() == ["larva", "adult", "adult"]
    assert stated.pred_median[1] > 5 * stated.pred_median[0]
    assert not stated.flag_stage_assumed.any()
    assert predicted(pb.from_equations(life_stage="adult"), ["Diptera"]).pred_median[0] == stated.pred_median[1]

    with pytest.warns(pb.DataWarning, match="taken to be a larva"):
        assumed = predicted(model, ["Diptera"]).iloc[0]
    assert assumed.flag_stage_assumed
    assert assumed.pred_median == stated.pred_median[0]
    assert assumed.pred_upper > stated.pred_median[1]


def test_length_wins_over_area_unless_its_equation_is_general_or_the_stage_in_doubt(model):
    found = predicted(model, ["Baetis", "Baetis", None, "Diptera"], body_length_mm=[5, None, 5, 5], area_mm2=4)
    assert found.equation.str.contains("length_mm").tolist() == [True, False, False, False]
    assert found.flag_general_equation.tolist() == [False, True, True, False]


def test_pixels_are_refused(model):
    with pytest.raises(pb.InputError, match="px_per_mm"):
        predicted(model, ["Baetis"], area_px=4000)


def test_a_source_can_be_left_out():
    sources = set(pb.from_equations(without=["benke", "Methot"]).tidy().source)
    assert set(pb.from_equations().tidy().source) - sources == {"Benke et al. 1999", "Méthot et al. 2012"}
    with pytest.raises(pb.InputError, match="no equation is from there"):
        pb.from_equations(without="Benkee")


def test_conversions_are_applied_stored_and_recorded(model, tmp_path):
    pb.from_equations(ethanol_loss=0.2, ash_share=0.1).save(tmp_path / "model.pbm")
    converted = pb.load(tmp_path / "model.pbm")
    columns = ["pred_median", "pred_mean", "pred_lower", "pred_upper"]
    np.testing.assert_allclose(converted.predict(MAYFLIES)[columns], model.predict(MAYFLIES)[columns] * 0.9 / 0.8)
    assert converted.conditions["mass_type"] == "ash-free"
    methods = " ".join(step.sentence for step in converted.steps(MAYFLIES))
    assert "ethanol (20%)" in methods
    assert "ash (10%)" in methods


def test_the_report_calls_the_biomass_provisional_and_cites_what_was_used(model, tmp_path):
    pb.report(model, MAYFLIES, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "This biomass is provisional" in page
    assert "10.2307/1468447" in page
    assert "Atkinson" not in page


def test_weights_replace_the_error_between_studies(model):
    truth = 2 * model.predict(MAYFLIES).pred_median * np.exp(np.random.default_rng(0).normal(0, 0.2, 40))
    recalibrated = pb.recalibrate(model, MAYFLIES.assign(mass_mg=truth)[::2])
    total = pb.totals(recalibrated, MAYFLIES, "taxon").iloc[0]
    assert total.biomass_lower_mg < truth.sum() < total.biomass_upper_mg < 1.5 * total.biomass_lower_mg


def test_the_command_line_needs_no_table(tmp_path):
    assert main(["equations", "--without", "Benke", "--ash-share", "0.1", "--out", str(tmp_path / "model.pbm")]) == 0
    expected = pb.from_equations(without="Benke", ash_share=0.1).predict(MAYFLIES)
    pd.testing.assert_frame_equal(pb.load(tmp_path / "model.pbm").predict(MAYFLIES), expected)


def check_holds_the_truth(model, animals, truth):
    found = model.predict(animals)
    assert truth.between(found.pred_lower, found.pred_upper).mean() >= 0.9
    total = pb.totals(model, animals.assign(sample="all"), "sample").iloc[0]
    assert total.n_weighed == 0
    assert total.biomass_lower_mg < truth.sum() < total.biomass_upper_mg


def test_the_lake_invertebrates(model, lake):
    assert not model.tidy().source.str.contains("hrlein").any()
    check_holds_the_truth(model, pd.DataFrame({"taxon": lake.Taxon, "length_mm": lake.length_ind}), lake.M_ind)


def test_the_scanned_insects(model, real_data):
    scanned = pd.read_csv(real_data / "weighed-insects" / "scanner.csv")
    check_holds_the_truth(model, scanned[["taxon", "area_px", "px_per_mm"]], scanned.mass_mg)
