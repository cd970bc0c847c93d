"""Saving a mass model, and opening it again."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

import pybiomass as pb

MIXED = "log(mass_mg) ~ log(area_px) + (log(area_px) | taxon)"


@pytest.mark.parametrize(
    "options", [{}, {"method": "ols", "by": "taxon"}, {"formula": f"{MIXED} + (1 | sample)", "robust": True}]
)
def test_a_saved_model_is_the_same_model_and_holds_no_other_columns(specimens, tmp_path, options):
    model = pb.fit(specimens.assign(home_address="secret"), **options)
    model.save(tmp_path / "m.pbm")
    opened = pb.load(tmp_path / "m.pbm")

    new = specimens.assign(speed_px_s=specimens.speed_px_s.mask(specimens.index < 9))
    pd.testing.assert_frame_equal(opened.predict(new), model.predict(new))
    pd.testing.assert_frame_equal(opened.tidy(), model.tidy())
    pd.testing.assert_frame_equal(opened.glance(), model.glance())
    pd.testing.assert_frame_equal(pb.totals(opened, new, use_weights=False), pb.totals(model, new, use_weights=False))
    with zipfile.ZipFile(tmp_path / "m.pbm") as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy"}
        assert b"secret" not in archive.read("model.json")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"format_version": ', b'"format_version": 9', "Upgrade"),
        (b'"theta"', b'"x"', "damaged"),
        (b"{", b"[", "damaged"),
    ],
)
def test_a_damaged_or_later_file_is_named(specimens, tmp_path, old, new, cause):
    pb.fit(specimens).save(tmp_path / "m.pbm")
    with zipfile.ZipFile(tmp_path / "m.pbm") as source, zipfile.ZipFile(tmp_path / "bad.pbm", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new) if name == "model.json" else source.read(name))
    with pytest.raises(pb.InputError, match=f"bad.pbm.*{cause}"):
        pb.load(tmp_path / "bad.pbm")
