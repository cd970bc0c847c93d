"""The models that Python keeps in memory for R."""

import pandas as pd

import pybiomass as pb
from pybiomass.r.recent import KEPT_MODELS, RecentModels


def test_the_least_recently_used_model_is_forgotten_and_restored_from_its_bytes(specimens):
    model = pb.fit(specimens, "log(mass_mg) ~ log(area_px)")
    recent = RecentModels()
    first, second, *_ = [recent.add(model, {"call": number}) for number in range(KEPT_MODELS + 1)]
    recent.find(first["key"], first["bytes"])
    recent.forget_oldest()

    assert recent.find(first["key"], first["bytes"]) is model
    restored = recent.find(second["key"], second["bytes"])
    assert restored is not model
    pd.testing.assert_frame_equal(restored.predict(specimens), model.predict(specimens))
