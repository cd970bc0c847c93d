"""Rows that stand for several animals."""

import numpy as np
import pandas as pd
import pytest
from conftest import simulated_specimens

import pybiomass as pb

SHEET = pd.DataFrame({"sample": list("ABCD"), "fraction": [1, 0.5, 0.25, 1], "area_m2": 0.1, "site": list("UUVV")})


@pytest.fixture(scope="module")
def model():
    return pb.fit(simulated_specimens(taxa=3, each=15), speed=False)


@pytest.fixture(scope="module")
def tallies():
    table = simulated_specimens(seed=1, taxa=4, each=6)[["taxon", "sample", "area_px"]]
    return table.assign(count=np.random.default_rng(0).integers(0, 9, len(table)))


@pytest.mark.parametrize(
    "result",
    [
        lambda model, table: pb.totals(model, table, "taxon", draws=200),
        lambda model, table: pb.totals(model, table, ["sample", "taxon"], samples=SHEET, draws=200),
        lambda model, table: pb.total_draws(model, table, "site", samples=SHEET, draws=50),
        lambda model, table: pb.sample_means(model, table, SHEET, "site", reference="U", draws=200),
        lambda model, table: pb.biomass_matrix(model, table, samples=SHEET),
    ],
)
def test_results_are_those_of_the_rows_repeated(model, tallies, result):
    repeated = tallies.loc[tallies.index.repeat(tallies["count"])].drop(columns="count")
    pd.testing.assert_frame_equal(result(model, tallies), result(model, repeated), rtol=1e-4)


@pytest.mark.parametrize("header", ["Count", "n", "Abundance", "no_ind", "No. of individuals", "Anzahl"])
def test_a_count_has_many_headers(model, tallies, header):
    assert pb.totals(model, tallies.rename(columns={"count": header}), draws=2).n.item() == tallies["count"].sum()


def test_a_very_large_count_is_summed_whole(model, tallies):
    row = tallies[:1].assign(count=50_000_000)
    total = pb.totals(model, row, draws=200).iloc[0]
    assert total.biomass_mg == pytest.approx(5e7 * model.predict(row).pred_mean.item())
    assert total.biomass_lower_mg < total.biomass_mg < total.biomass_upper_mg


def test_a_row_of_zero_needs_no_size(model):
    table = pd.DataFrame({"sample": ["A", "D"], "taxon": "taxon 0", "area_px": [8000, None], "count": [2, 0]})
    empty = pb.totals(model, table, "sample", samples=SHEET).iloc[3]
    assert empty[["n", "n_no_estimate", "biomass_mg_m2", "biomass_upper_mg_m2"]].tolist() == [0, 0, 0, 0]


def test_a_weight_beside_a_count_is_asked_about(model):
    row = pd.DataFrame({"taxon": ["taxon 0"], "area_px": 8000, "count": 4, "mass_mg": 0.4})
    with pytest.raises(pb.InputError, match="not clear whose their weight is"):
        pb.totals(model, row)
    estimate = model.predict(row).pred_mean.item()
    for mass_of, n_weighed, biomass in [("all", 4, 0.4), ("each", 4, 1.6), ("one", 1, 0.4 + 3 * estimate)]:
        total = pb.totals(model, row.assign(mass_of=mass_of), draws=2).iloc[0]
        assert [total.n, total.n_weighed, total.biomass_mg] == pytest.approx([4, n_weighed, biomass])


def test_one_animal_of_each_of_two_rows_may_be_weighed_together(model):
    rows = pd.DataFrame({"taxon": "taxon 0", "area_px": 8000, "count": [2, 4], "mass_of": "one"})
    total = pb.totals(model, rows.assign(batch="B1", batch_size=2, batch_mass_mg=0.7), draws=2).iloc[0]
    estimate = model.predict(rows).pred_mean[0]
    assert [total.n, total.n_weighed, total.biomass_mg] == pytest.approx([6, 2, 0.7 + 4 * estimate])


def test_the_default_model_is_fitted_to_the_mean_of_a_total():
    single = simulated_specimens(taxa=2, each=10)
    pooled = single.assign(count=3, mass_mg=single.mass_mg * 3, mass_of="all")
    np.testing.assert_allclose(pb.fit(pooled).tidy().estimate, pb.fit(single).tidy().estimate, rtol=1e-4)


def test_the_lake_datas_number_weighed_is_no_count(real_data):
    table = pd.read_csv(real_data / "lake-invertebrates" / "length_mass_data_archive.csv").query("M_ind > 0")
    model = pb.fit(table, "log(M_ind) ~ log(length_ind)")
    with pytest.warns(pb.DataWarning, match="'no_ind' looks like a count.*summed as one animal"):
        total = pb.totals(model, table, draws=2).iloc[0]
    assert [total.n, total.biomass] == pytest.approx([len(table), table.M_ind.sum()])


def test_numbers_that_are_no_counts_are_not_used(model, tallies):
    table = tallies.drop(columns="count")
    of_sample = table.groupby("sample")["taxon"].transform("size")
    for column in [{"n": range(1, len(table) + 1)}, {"n": of_sample}, {"abundance": table.area_px / 7}]:
        assert pb.totals(model, table.assign(**column), draws=2).n.item() == len(table)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(count=-1), "0 or more"),
        (lambda table: table.assign(count=2.5), "0 or more"),
        (lambda table: table.assign(count=0, mass_mg=1.0), "is 0 beside a weight"),
        (lambda table: table.assign(n=table["count"], abundance=table["count"] + 1).drop(columns="count"), "Any of"),
    ],
)
def test_an_unclear_count_is_refused(model, tallies, change, message):
    with pytest.raises(pb.InputError, match=message):
        pb.totals(model, change(tallies))


def test_a_plan_asks_for_one_animal_of_a_row_and_none_of_an_empty_one(tallies):
    table = tallies.assign(specimen=[f"r{number}" for number in tallies.index])
    plan = pb.plan_weighing(table, n=len(table))
    assert set(plan.specimen) == set(table.specimen[table["count"] > 0])
    assert (plan.mass_of == "one").all()
