"""Mass models recalibrated on a few weights from another device."""

import numpy as np
import pandas as pd
import pytest
from conftest import mdape, simulated_specimens

import pybiomass as pb


@pytest.mark.slow
def test_recalibrating_on_shrimp(shrimp):
    specimens = shrimp[1]
    for stage, own in specimens.groupby("stage"):
        model = pb.fit(specimens[specimens.stage != stage], by="stage")
        draws = [own.sample(10, random_state=seed) for seed in range(15)]
        errors = [mdape(pb.recalibrate(model, w).predict(own.drop(w.index)), own.mass_g.drop(w.index)) for w in draws]
        assert np.median(errors) <= 0.07


@pytest.mark.parametrize("formula", [None, "log10(1000 * mass_mg) ~ log(area_px) + log(speed_px_s) + (1 | taxon)"])
def test_recalibrated_totals_hold(formula, tmp_path):
    totals_covered = []
    animals_covered = []
    for seed in range(20):
        table = simulated_specimens(seed, each=60)
        new = table[1::2].assign(area_px=lambda rows: 2.5 * rows.area_px)
        weighed = new.sample(10, random_state=seed)
        rest = new.drop(weighed.index)
        model = pb.recalibrate(pb.fit(table[::2], formula), weighed)

        total = pb.totals(model, rest, use_weights=False, draws=400).iloc[0]
        totals_covered.append(total.biomass_lower_mg < rest.mass_mg.sum() < total.biomass_upper_mg)
        each = model.predict(rest)
        animals_covered.append(rest.mass_mg.between(each.pred_lower, each.pred_upper).mean())
    assert np.mean(totals_covered) >= 0.9
    assert np.mean(animals_covered) >= 0.9
    model.save(tmp_path / "m.pbm")
    pd.testing.assert_frame_equal(pb.load(tmp_path / "m.pbm").predict(rest), each)
    if formula is None:
        assert "recalibrated on 10" in pb.report(model, rest, tmp_path / "r.html").read_text("utf-8")
