"""How R holds a model."""

import pybiomass as pb
from pybiomass.r.shared import model_parts


def test_models_share_a_key_only_with_the_same_file_and_origin(specimens):
    model = pb.fit(specimens, "log(mass_mg) ~ log(area_px)")
    other = pb.fit(specimens, "log(mass_mg) ~ log(speed_px_s)")
    key = model_parts(model)["key"]
    assert model_parts(model)["key"] == key
    assert model_parts(model, origin="another table")["key"] != key
    assert model_parts(other)["key"] != key
