"""A model that meets weights that it was not made from."""

import numpy as np
import pandas as pd
import pytest
from conftest import simulated_specimens

import pybiomass as pb
from pybiomass.mass.updating import in_line_with_weights

MIXED = "log(mass_mg) ~ log(area_px) + (log(area_px) | taxon)"


@pytest.fixture(scope="module")
def seasons():
    """Last year's animals, and this year's, of which every fifth is weighed."""
    table = simulated_specimens(each=100).drop(columns="sample")
    this_year = table[1::2].reset_index(drop=True)
    return table[::2], this_year.assign(truth=this_year.mass_mg, mass_mg=this_year.mass_mg[::5])


def changed(table, factor):
    return table.assign(mass_mg=factor * table.mass_mg, truth=factor * table.truth)


def made_from(last_year, kind):
    if kind == "equations":
        lines = pb.fit(last_year, "log(mass_mg) ~ log(area_px)", by="taxon").tidy()
        table = lines.pivot(index="taxon", columns="term", values="estimate").set_axis(["a", "b"], axis=1).reset_index()
        return pb.from_equations(table.assign(log_base="e", predictor="area_px", residual_sd=0.4))
    if kind == "recalibrated":
        return pb.recalibrate(pb.fit(last_year), last_year[::5])
    return pb.fit(last_year, MIXED if kind == "formula" else None)


@pytest.mark.parametrize("kind", ["default", "formula", "equations", "recalibrated"])
def test_weights_that_agree_change_nothing_and_double_ones_are_heeded(seasons, kind):
    last_year, this_year = seasons
    model = made_from(last_year, kind)
    assert in_line_with_weights(model, this_year, None) is model

    doubled = changed(this_year, 2)
    with pytest.warns(pb.DataWarning, match="50 new weights contradict the model"):
        pb.totals(model, doubled)
    with pytest.warns(pb.DataWarning, match="recalibrated"):
        recalibrated = in_line_with_weights(model, doubled, None)
    total = pb.totals(recalibrated, doubled).iloc[0]
    assert total.biomass_lower_mg < doubled.truth.sum() < total.biomass_upper_mg


def test_changes_that_cancel_between_taxa_are_heeded(seasons, tmp_path):
    last_year, this_year = seasons
    shifted = changed(this_year, this_year.taxon.map({"taxon 0": 2.5, "taxon 1": 0.4}).fillna(1))
    with pytest.warns(pb.DataWarning, match="by taxon"):
        model = in_line_with_weights(pb.fit(last_year), shifted, None)
    totals = pb.totals(model, shifted, "taxon")
    np.testing.assert_allclose(totals.biomass_mg, shifted.groupby("taxon").truth.sum(), rtol=0.25)

    model.save(tmp_path / "model.pbm")
    pd.testing.assert_frame_equal(pb.load(tmp_path / "model.pbm").predict(shifted), model.predict(shifted))


def test_a_slip_among_new_weights_is_left_out_and_contradicts_nothing(seasons):
    last_year, this_year = seasons
    model = pb.fit(last_year)
    slipped = this_year.assign(mass_mg=this_year.mass_mg.mask(this_year.index == 5, 1000 * this_year.mass_mg))
    assert in_line_with_weights(model, slipped, None) is model
    with pytest.warns(pb.DataWarning, match="cannot be right"):
        total = pb.totals(model, slipped).iloc[0]
    assert total.n_weighed == 49
    assert total.biomass_mg == pytest.approx(this_year.truth.sum(), rel=0.1)


def test_batches_that_contradict_it_stop_the_run(seasons):
    last_year, this_year = seasons
    cup = (this_year.index // 10).astype("str")
    total = this_year.truth.groupby(cup).transform("sum")
    batched = this_year.assign(mass_mg=np.nan, batch=cup, batch_mass_mg=2 * total)
    with pytest.raises(pb.InputError, match=r"25 new weights contradict.*fit a new one"):
        in_line_with_weights(pb.fit(last_year), batched, None)


def test_the_report_says_so_first_and_labels_the_old_figures(seasons, tmp_path):
    last_year, this_year = seasons
    with pytest.warns(pb.DataWarning):
        page = pb.report(pb.fit(last_year), changed(this_year, 2), tmp_path / "report.html").read_text("utf-8")
    assert page.index("contradict the model") < page.index("animals come to")
    assert "Cross-validated accuracy (original fit)" in page
    assert "no doubt" not in page
