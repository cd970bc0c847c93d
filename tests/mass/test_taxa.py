"""Which column is the taxon, and what a new taxon or group is flagged as."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb

LINE = "log(mass_mg) ~ log(area_px)"


@pytest.fixture
def table(specimens):
    """The sites outnumber the taxa, and the taxa differ in their scatter."""
    rng = np.random.default_rng(1)
    noise = rng.normal(0, 0.3, len(specimens)) * specimens.taxon.str[-1].astype(int)
    return specimens.assign(
        site=rng.choice(list("abcdefgh"), len(specimens)), mass_mg=specimens.mass_mg * np.exp(noise)
    )


def estimates(model, table):
    return model.predict(table)[["pred_median", "pred_mean", "pred_lower", "pred_upper"]]


@pytest.mark.parametrize("name", ["Taxon", "species", "Species", "genus", "family", "ORDER"])
@pytest.mark.parametrize("formula", [None, LINE + " + (1 | {}) + (1 | site)", LINE + " + (1 | site) + (1 | {})"])
def test_a_taxon_under_any_of_its_names_gives_the_same_estimates(table, formula, name):
    renamed = table.rename(columns={"taxon": name})
    model = pb.fit(renamed, formula and formula.format(name))
    assert model.glance().taxon[0] == name
    expected = estimates(pb.fit(table, formula and formula.format("taxon")), table)
    pd.testing.assert_frame_equal(estimates(model, renamed), expected)


def test_a_taxon_under_another_name_is_asked_for(table):
    renamed = table.rename(columns={"taxon": "clade"})
    formula = f"{LINE} + (1 | clade) + (1 | site)"
    original = pb.fit(table, f"{LINE} + (1 | taxon) + (1 | site)")
    with pytest.warns(pb.DataWarning, match="which group is the taxon"):
        unclear = pb.fit(renamed, formula)
    pd.testing.assert_frame_equal(unclear.tidy(), original.tidy())
    with pytest.raises(pb.InputError, match=r"'clade'.*`taxon`"):
        unclear.predict(renamed)
    pd.testing.assert_frame_equal(
        estimates(pb.fit(renamed, formula, taxon="clade"), renamed), estimates(original, table)
    )


def test_with_no_taxon_there_is_one_scatter(table):
    model = pb.fit(table, f"{LINE} + (1 | taxon) + (1 | site)", taxon=False)
    predicted = model.predict(table)
    correction = np.exp(model.glance().sigma[0] ** 2 / 2)
    np.testing.assert_allclose(predicted.pred_mean / predicted.pred_median, correction, rtol=0.02)
    assert pd.isna(model.glance().taxon[0])
    one_animal = pb.totals(model, table[:1], use_weights=False, draws=40_000)
    assert one_animal.biomass_upper_mg[0] == pytest.approx(predicted.pred_upper[0], rel=0.05)


def test_groups_that_are_no_taxa_need_no_question(table):
    groups = table.drop(columns="taxon").rename(columns={"sample": "plate"})
    assert pb.fit(groups, "mass_mg ~ area_px + (1 | plate) + (1 | site)").predict(groups).pred_mean.notna().all()
    assert pb.fit(table, f"{LINE} + (1 | sample) + (1 | site)").predict(table).pred_mean.notna().all()


def test_the_lowest_rank_is_the_taxon_and_the_others_are_above_it(table):
    ranks = table.rename(columns={"taxon": "species"}).assign(
        order=lambda rows: "o" + rows.species.str[-1].replace("4", "3")
    )
    glance = pb.fit(ranks).glance()
    assert glance.taxon[0] == "species"
    assert "(log(area_px) | species) + (1 | order) + (1 | sample)" in glance.formula[0]


def test_a_numbered_order_is_no_rank(table):
    assert pd.isna(pb.fit(table.drop(columns="taxon").assign(order=range(len(table)))).glance().taxon[0])


def test_two_columns_that_could_each_be_the_taxon_are_asked_about(table):
    with pytest.raises(pb.InputError, match=r"'taxon', 'Taxon'.*`taxon`"):
        pb.fit(table.assign(Taxon=table.site))
    with pytest.warns(pb.DataWarning, match="'species' has more values"):
        assert pb.fit(table.assign(species=table.taxon + table["sample"])).glance().taxon[0] == "taxon"


@pytest.mark.parametrize(
    "options",
    [
        {"formula": f"{LINE} + (1 | taxon) + (1 | site)"},
        {"formula": f"{LINE} + (1 | site)"},
        {"formula": f"{LINE} + (1 | site/taxon)"},
        {"formula": f"{LINE} + taxon + site"},
        {"formula": LINE, "by": "site"},
        {"by": "site"},
    ],
)
def test_a_new_site_is_a_new_group_and_no_new_taxon(table, options):
    new = table[:3].assign(taxon=["taxon 0", "taxon 0", "other"], site=[table.site[0], "elsewhere", table.site[0]])
    predicted = pb.fit(table, **options).predict(new)
    assert list(predicted.flag_new_taxon) == [False, False, True]
    assert list(predicted.flag_new_group) == [False, True, False]


def test_other_functions_follow_the_models_taxon(table):
    species = table.rename(columns={"taxon": "species"})
    model = pb.fit(species)
    assert list(pb.biomass_matrix(model, species).columns[1:]) == sorted(set(table.taxon))
    assert set(pb.evaluate(species, draws=0).scheme) == {"5-fold", "species left out"}
    equation = pd.DataFrame({"taxon": ["taxon 0"], "a": 2.0, "b": 1, "log_base": "none", "predictor": "area_px"})
    assert pb.from_equations(equation).predict(species).pred_median[0] == pytest.approx(2 * table.area_px[0])


@pytest.mark.parametrize("name", ["taxon", "Species", "morphospecies", "family"])
def test_a_files_taxa_are_read_alike_under_any_name(name, tmp_path):
    (tmp_path / "animals.csv").write_text(f"{name},area_px\n1.1,5\n1.10,6\n")
    assert list(pb.read_table(tmp_path / "animals.csv")[name]) == ["1.1", "1.10"]
