"""Cross-validation and learning curves of mass models."""

import numpy as np
import pandas as pd
import pytest
from conftest import simulated_specimens

import pybiomass as pb

LINE = "log(mass_mg) ~ log(area_px)"


def test_folds_are_stratified_and_do_not_leak(specimens):
    held_out = pb.cross_validate(specimens, method="mixed")
    assert (pd.crosstab(held_out.taxon, held_out.fold) == 6).all(axis=None)
    first = held_out.fold == 1
    by_hand = pb.fit(specimens[~first], method="mixed").predict(specimens[first])
    np.testing.assert_allclose(held_out.pred_upper[first], by_hand.pred_upper)


def test_the_rows_of_a_split_stay_together(specimens):
    paired = pb.cross_validate(specimens.assign(pair=np.arange(150) % 40), split="pair")
    assert (paired.groupby("pair").fold.nunique() == 1).all()


def test_a_taxon_that_is_left_out_is_new(specimens):
    assert pb.cross_validate(specimens, leave_out="taxon").flag_new_taxon.all()


@pytest.mark.parametrize("named", [True, False], ids=["batch=", "a specimens table"])
def test_leaving_out_never_fits_a_part_of_a_batch_to_its_whole_total(named):
    """Every third animal is weighed alone. The rest are weighed in fours, which span the samples."""
    table = simulated_specimens(taxa=1, each=300)
    alone = table.index % 3 == 0
    table["batch"] = pd.Series(table.index // 6).astype(str).mask(alone)
    total = table.groupby("batch").mass_mg.transform("sum")
    if named:
        batched = table.assign(mass_mg=total.fillna(table.mass_mg))
        held_out = pb.cross_validate(batched, LINE, batch="batch", leave_out="sample")
    else:
        batched = table.assign(mass_mg=table.mass_mg.where(alone), batch_mass_mg=total)
        held_out = pb.cross_validate(batched, LINE, leave_out="sample")
    assert held_out.pred_mean.sum() == pytest.approx(table.mass_mg.sum(), rel=0.08)


def test_the_learning_curve_falls(specimens):
    curve = pb.learning_curve(specimens, sizes=[10, 120], repeats=8)
    assert list(curve.n_fits) == [8, 8]
    assert curve.mdape[1] < 0.8 * curve.mdape[0]


def test_a_learning_curve_cannot_fit_to_its_test_animals(specimens):
    with pytest.raises(pb.InputError, match="at most 120"):
        pb.learning_curve(specimens, sizes=[121])
