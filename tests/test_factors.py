"""Factors and dates come back from every function as they went in."""

import datetime

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb

TAXA = pd.CategoricalDtype(["worm", "unused", "ant", "fly"], ordered=True)
SITES = pd.CategoricalDtype(["Up", "Mid", "Down"], ordered=True)
MAY = datetime.date(2024, 5, 1)
JUNE = datetime.date(2024, 6, 1)
SHEET = pd.DataFrame(
    {
        "sample": ["S2", "S10", "S1", "S9", "S3", "S11"],
        "site": ["Mid", "Up", "Down", "Up", "Down", "Mid"],
        "date": [JUNE, MAY, MAY, JUNE, MAY, JUNE],
        "fraction": [1, 0.5, 1, 0.25, 1, 1],
        "area_m2": 0.1,
    }
)
SUMMING = [pb.totals, pb.total_draws, pb.sample_means]

pytestmark = pytest.mark.filterwarnings("ignore::pybiomass.DataWarning")


@pytest.fixture(scope="module")
def animals():
    rng = np.random.default_rng(0)
    area = rng.lognormal(8, 0.5, 90)
    table = pd.DataFrame({"specimen": [f"a{number}" for number in range(90)], "area_px": area})
    table["taxon"] = pd.Series(rng.choice(["ant", "fly", "worm"], 90), dtype=TAXA)
    table["sample"] = rng.choice(SHEET["sample"], 90)
    table["mass_mg"] = np.where(table.index < 60, area**1.4 * rng.lognormal(-11, 0.2, 90), np.nan)
    return table


@pytest.fixture(scope="module")
def model(animals):
    return pb.fit(animals, "log(mass_mg) ~ log(area_px) + (1 | taxon)")


def distinct(column):
    return column.drop_duplicates().tolist()


@pytest.mark.parametrize("function", SUMMING)
@pytest.mark.parametrize("header", ["site", "Site", "Site name"])
def test_sums_keep_the_levels_of_the_sheet_and_the_specimens(model, animals, function, header):
    sheet = SHEET.astype({"site": SITES}).rename(columns={"site": header})
    table = function(model, animals, by=["site", "date", "taxon"], samples=sheet, draws=5)
    assert table.site.dtype == SITES
    assert table.taxon.dtype == TAXA
    assert distinct(table.site) == ["Up", "Mid", "Down"]
    assert distinct(table.taxon) == ["worm", "ant", "fly"]
    assert set(table.date) == {MAY, JUNE}


@pytest.mark.parametrize("function", SUMMING)
def test_rows_follow_the_sheet(model, animals, function):
    for by in ("sample", ["site", "sample"], ["taxon", "sample"]):
        assert distinct(function(model, animals, by=by, samples=SHEET, draws=5)["sample"]) == SHEET["sample"].tolist()


@pytest.mark.parametrize("function", SUMMING)
def test_order_changes_no_number(model, animals, function):
    by = ["site", "taxon"]
    plain = function(model, animals.astype({"taxon": "str"}), by=by, samples=SHEET, draws=20)
    factors = function(model, animals, by=by, samples=SHEET.astype({"site": SITES}), draws=20)
    tables = [table.astype(dict.fromkeys(by, "str")).sort_values(by, ignore_index=True) for table in (plain, factors)]
    pd.testing.assert_frame_equal(*tables)


def test_ratios_stay_with_their_rows(model, animals):
    means = pb.sample_means(model, animals, SHEET.astype({"site": SITES}), "site", reference="Mid").set_index("site")
    np.testing.assert_allclose(means.ratio, means.mean_mg_m2 / means.mean_mg_m2["Mid"])


@pytest.mark.parametrize("sheet", [None, SHEET, SHEET.drop(columns="site")])
def test_the_specimens_own_factor_counts(model, animals, sheet):
    sited = animals.assign(site=animals["sample"].map(SHEET.set_index("sample").site).astype(SITES))
    totals = pb.totals(model, sited, "site", samples=sheet, draws=5)
    assert totals.site.dtype == SITES
    assert totals.site.tolist() == ["Up", "Mid", "Down"]


def test_a_respelled_factor_is_still_one(model, animals):
    taxon = animals.taxon.cat.add_categories("Ant")
    taxon.loc[(taxon == "ant").idxmax()] = "Ant"
    totals = pb.totals(model, animals.assign(taxon=taxon), "taxon", draws=5)
    assert totals.taxon.tolist() == ["worm", "ant", "fly"]
    assert totals.taxon.cat.ordered


def test_the_matrix_follows_the_sheet_s_rows_and_not_its_factor(model, animals):
    sheet = SHEET.astype({"sample": "category", "site": SITES})
    matrix = pb.biomass_matrix(model, animals, ["site", "date", "sample"], samples=sheet)
    pd.testing.assert_frame_equal(matrix.iloc[:, :3], sheet[["site", "date", "sample"]])
    assert matrix.columns[3:].tolist() == ["worm", "ant", "fly"]
    mass = animals.mass_mg.fillna(model.predict(animals).pred_mean)
    ants = mass[animals.taxon == "ant"].groupby(animals["sample"]).sum().reindex(SHEET["sample"], fill_value=0)
    np.testing.assert_allclose(matrix.ant, ants.to_numpy() / SHEET.fraction / SHEET.area_m2)


def test_a_key_is_never_replaced_by_a_result(model, animals):
    with pytest.raises(pb.InputError, match="'n', which is also a column of the result"):
        pb.totals(model, animals.assign(n=1), "n")


def test_estimates_and_scores_keep_levels(model, animals):
    named = animals.astype({"specimen": pd.CategoricalDtype(animals.specimen[::-1], ordered=True)})
    assert model.predict(named).specimen.dtype == named.specimen.dtype
    assert model.augment().taxon.dtype == TAXA
    held_out = pb.cross_validate(named, "log(mass_mg) ~ log(area_px)").assign(pred_taxon="ant")
    assert held_out.specimen.dtype == named.specimen.dtype
    for table in (
        held_out,
        pb.metrics(held_out, "taxon", draws=0),
        pb.compare_groups(held_out, draws=5),
        pb.compare_groups(held_out, predicted_by="pred_taxon", draws=5),
        pb.confusion_matrix(held_out),
    ):
        assert table.taxon.dtype == TAXA
    for table in (pb.evaluate(animals, draws=0), pb.classification_metrics(held_out)):
        assert table.taxon.dtype == pd.CategoricalDtype(["(all)", *TAXA.categories], ordered=True)
        assert distinct(table.taxon) == ["(all)", "worm", "ant", "fly"]


def test_specimens_keep_the_levels_of_the_frames_and_the_weights():
    frames = pd.DataFrame({"specimen": list("aabbcc"), "area_px": 900.0, "date": MAY})
    frames["taxon"] = pd.Series(["ant", "ant", "worm", "worm", None, None], dtype=TAXA)
    weights = pd.DataFrame({"specimen": list("ba"), "mass_mg": [1.0, 2.0], "weighed": JUNE})
    weights["Site"] = pd.Series(["Down", "Up"], dtype=SITES)
    specimens = pb.summarize(frames, weights)
    assert specimens.taxon.dtype == TAXA
    assert specimens.site.dtype == SITES
    assert specimens.site.tolist()[:2] == ["Up", "Down"]
    assert specimens.loc[0, ["date", "weighed"]].tolist() == [MAY, JUNE]
    assert pb.tracks(frames).taxon.dtype == TAXA
    assert pb.read_frames(frames).taxon.dtype == TAXA
