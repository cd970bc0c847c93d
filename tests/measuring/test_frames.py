"""The frames table, from images and from the device's table."""

import numpy as np
import pandas as pd
import pytest
import skimage.measure
from PIL import Image

import pybiomass as pb


@pytest.mark.parametrize("function", ["label", "regionprops"])
def test_measure_fails_without_scikit_image(monkeypatch, picture, measured, function):
    def broken(*arguments, **options):
        raise RuntimeError("scikit-image was called")

    monkeypatch.setattr(skimage.measure, function, broken)
    image, _ = picture()
    with pytest.raises(RuntimeError, match="scikit-image was called"):
        measured(image)


def test_other_kinds_of_image(picture, measured):
    image, area = picture((200, 190, 170))
    colour = Image.fromarray(image)
    grey = colour.convert("L")
    sixteen_bit = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    png = measured(grey, colour.convert("RGBA"), colour.quantize(), sixteen_bit)
    tiff = measured(colour, sixteen_bit, suffix=".tif")
    np.testing.assert_allclose([*png.area_px, *tiff.area_px], area, rtol=0.01)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_damaged_files_are_flagged(tmp_path, picture, measured, suffix):
    image, _ = picture()
    frames = measured(image, image, image, image, suffix=suffix)
    truncated, spoiled, missing, sound = (tmp_path / f"{number}{suffix}" for number in range(4))
    data = sound.read_bytes()
    truncated.write_bytes(data[: len(data) // 2])
    if suffix == ".png":
        spoiled.write_bytes(data[:9000] + bytes(50) + data[9050:])
    else:
        spoiled.write_bytes(b"")  # a JPEG has no checksum that would show a few wrong bytes
    missing.unlink()

    again = pb.measure(frames[["path", "specimen"]])
    assert list(again.flag_unreadable) == [True, True, True, False]
    assert list(again.area_px.isna()) == [True, True, True, False]
    assert list(again.measured_with.isna()) == [True, True, True, False]


def test_any_number_of_workers_gives_the_same_table(export, frames):
    for workers in (1, 5):
        pd.testing.assert_frame_equal(pb.measure(export, workers), frames, check_exact=True)


def test_millimetres_follow_from_the_scale():
    table = pd.DataFrame({"specimen": ["a"], "area_px": 800.0, "feret_px": 50.0})
    frame = pb.read_frames(table, px_per_mm=20).iloc[0]
    assert (frame.area_mm2, frame.feret_mm, frame.px_per_mm) == (2, 2.5, 20)


def test_specimen_from_does_not_apply_to_a_table(export, frames, tmp_path):
    table = frames[["path", "specimen"]]
    table.to_csv(tmp_path / "frames.csv", index=False)
    for source in (table, tmp_path / "frames.csv", export):
        with pytest.raises(pb.InputError, match="`specimen_from` does not apply"):
            pb.measure(source, specimen_from="file")


@pytest.mark.parametrize(
    "options",
    [
        {"specimen_from": "object name"},
        {"workers": 0},
        {"px_per_mm": -1},
        {"min_area_px": 0},
        {"rival_share": "half"},
        {"area_tolerance": 0},
        {"overlays": 5},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_bad_argument_is_named(export, options):
    (name,) = options
    with pytest.raises(pb.InputError, match=f"`{name}`"):
        pb.measure(export, **options)


def test_workers_does_not_apply_on_a_cluster(export):
    with pytest.raises(pb.InputError, match="`workers` does not apply"):
        pb.measure(export, workers=2, scheduler="not an address")
