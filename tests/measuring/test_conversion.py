import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.mass.conditions import condition_steps

FRAMES = pd.DataFrame({"specimen": list("abcde"), "area_px": [100.0, 200, 300, 400, 500]})
SHEET = pd.DataFrame({"specimen": ["a", "b", "c; d"], "dry mass (mg)": ["0.8", "<0.4", "1.6"], "ash": [0.5, 0, 0.25]})


def test_every_kind_of_weight_is_converted():
    specimens = pb.summarize(FRAMES, SHEET, ethanol_loss=0.2, ash_share="ash").set_index("specimen")
    assert specimens.mass_mg["a"] == pytest.approx(0.5)
    assert specimens.mass_as_weighed_mg["a"] == 0.8
    assert specimens.mass_below_mg["b"] == pytest.approx(0.5)
    assert specimens.batch_mass_mg[["c", "d"]].tolist() == pytest.approx([1.5, 1.5])
    assert set(specimens.mass_type.dropna()) == {"ash-free"}


def test_the_totals_follow_and_the_methods_say_so(specimens):
    frames = specimens[["specimen", "taxon", "area_px"]]
    sheet = specimens[["specimen", "mass_mg"]][::3]
    plain, converted = pb.summarize(frames, sheet), pb.summarize(frames, sheet, ethanol_loss=0.2, ash_share=0.1)
    model = pb.fit(converted)
    ratio = pb.totals(model, converted).biomass_mg / pb.totals(pb.fit(plain), plain).biomass_mg
    np.testing.assert_allclose(ratio, 0.9 / 0.8, rtol=1e-4)
    methods = condition_steps(model.conditions)
    assert "lost in ethanol (20%)" in methods[0].sentence
    assert "ash (10%)" in methods[0].sentence
    with pytest.raises(pb.InputError, match="but these were not converted"):
        pb.totals(model, plain)


@pytest.mark.parametrize(
    ("sheet", "arguments", "cause"),
    [
        (SHEET, {"ethanol_loss": 20}, "between 0 and 1"),
        (SHEET.assign(ash=[50, 0, 0.1]), {"ash_share": "ash"}, "does not for 'a'"),
        (SHEET.rename(columns={"dry mass (mg)": "AFDM (mg)"}), {"ash_share": 0.1}, "are 'ash-free'"),
        (None, {"ash_share": 0.1}, "without a weights sheet"),
    ],
)
def test_a_conversion_that_cannot_be_right_is_refused(sheet, arguments, cause):
    with pytest.raises(pb.InputError, match=cause):
        pb.summarize(FRAMES, sheet, **arguments)
