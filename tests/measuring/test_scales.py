"""A scale for each photograph. The photographs are simulated."""

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image, ImageDraw

import pybiomass as pb
from pybiomass.cli import main
from pybiomass.errors import DataWarning, InputError

ANIMALS = {"a": (1, 100), "b": (2, 60), "c": (3, 40)}  # length in mm, and px/mm
LENGTHS = [1, 2, 3]


def photograph(path, length_mm, px_per_mm, bar_mm=5, **saving):
    image = Image.new("RGB", (800, 500), (228, 226, 220))
    pen = ImageDraw.Draw(image)
    length = length_mm * px_per_mm
    pen.ellipse((200, 150, 199 + length, 149 + length // 3), fill=(120, 80, 40))
    if bar_mm:
        pen.rectangle((250, 450, 249 + bar_mm * px_per_mm, 461), fill="black")
        pen.text((260, 440), f"{bar_mm} mm", fill="black", font_size=30, anchor="ls")
    path.parent.mkdir(exist_ok=True)
    image.save(path, **saving)


@pytest.fixture
def photos(tmp_path):
    for name, (length_mm, px_per_mm) in ANIMALS.items():
        photograph(tmp_path / "photos" / f"{name}.jpg", length_mm, px_per_mm, quality=90)
    return tmp_path / "photos"


def assert_lengths(table):
    np.testing.assert_allclose(table.feret_mm, LENGTHS, rtol=0.02)
    np.testing.assert_allclose(table.body_length_mm, LENGTHS, rtol=0.05)


def test_a_bar_gives_each_photograph_its_scale(photos):
    frames = pb.measure(photos, scale_bar_mm=5)
    np.testing.assert_allclose(frames.px_per_mm, [100, 60, 40], rtol=0.003)
    specimens = pb.summarize(frames)
    assert_lengths(specimens)
    assert not specimens.filter(like="flag_").any(axis=None)


@pytest.mark.parametrize(
    "text",
    [
        "photograph,px_per_mm\na,100\nb,60\nc,40\n",
        "File;Pixels per mm\nC.JPG;40,0\nphotos\\b.jpg;60,0\na.jpg;100,0\n",
        "image,mm/px,dpi,scale_bar_mm\na,0.01,,\nb,,1524,\nc,,,5\n",
    ],
)
def test_a_sheet_gives_each_photograph_its_scale(photos, tmp_path, text):
    (tmp_path / "scales.csv").write_text(text)
    assert_lengths(pb.measure(photos, px_per_mm=tmp_path / "scales.csv"))


@pytest.mark.parametrize("column", [{"px_per_mm": [100, 60, 40]}, {"scale_bar_mm": 5}])
def test_a_column_gives_each_photograph_its_scale(photos, column):
    table = pd.DataFrame({"path": sorted(photos.iterdir()), "specimen": list(ANIMALS), **column})
    assert_lengths(pb.measure(table))


def test_a_sheet_that_does_not_match_is_named(photos):
    sheet = pd.DataFrame({"photograph": ["a", "b", "z"], "px_per_mm": [100, 60, 40]})
    with pytest.warns(DataWarning) as warned:
        frames = pb.measure(photos, px_per_mm=sheet)
    assert "names 'z'" in str(warned[0].message)
    assert "no scale for 'c'" in str(warned[1].message)
    assert frames.area_mm2.isna().tolist() == [False, False, True]
    with pytest.raises(InputError, match="more than one scale for 'a'"):
        pb.measure(photos, px_per_mm=sheet.assign(photograph=["a", "a.jpg", "b"]))


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp"])
def test_a_scans_resolution_is_used_only_when_trusted(tmp_path, suffix):
    photograph(tmp_path / f"scan.{suffix}", 3, 50, bar_mm=0, dpi=(1270, 1270))
    assert "area_mm2" not in pb.measure(tmp_path)
    assert pb.measure(tmp_path, px_per_mm="resolution").px_per_mm.item() == pytest.approx(50, rel=1e-4)


def test_imagejs_calibration_is_a_resolution(tmp_path):
    tags = {"description": "ImageJ=1.54\nunit=micron\n", "resolution": 0.05, "resolution_unit": 1}
    photograph(tmp_path / "scan.tif", 3, 50, bar_mm=0, **tags)
    assert pb.measure(tmp_path, px_per_mm="resolution").px_per_mm.item() == pytest.approx(50)


def of_a_camera():
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLength] = 60
    return {"dpi": (300, 300), "exif": exif}


@pytest.mark.parametrize(
    ("saving", "cause"),
    [({}, "no resolution"), ({"dpi": (72, 72)}, "unknown"), ({"dpi": (600, 300)}, "differ"), (of_a_camera(), "camera")],
)
def test_a_resolution_that_is_no_scale_is_refused(tmp_path, saving, cause):
    photograph(tmp_path / "a.jpg", 3, 50, **saving)
    with pytest.raises(InputError, match=cause):
        pb.measure(tmp_path, px_per_mm="resolution")


def test_a_photograph_with_no_bar_has_no_scale(photos):
    photograph(photos / "d.png", 3, 50, bar_mm=0)
    with pytest.warns(DataWarning, match="no scale for 'd', as no bar was found"):
        assert pb.measure(photos, scale_bar_mm=5).px_per_mm.isna().tolist() == [False, False, False, True]


def test_one_animal_at_several_magnifications_has_one_size(tmp_path):
    for px_per_mm in (40, 41, 42, 100):
        photograph(tmp_path / "beetle" / f"{px_per_mm}.png", 3, px_per_mm)
    frames = pb.measure(tmp_path, specimen_from="folder", scale_bar_mm=5)
    assert not frames.flag_area_outlier.any()
    assert pb.summarize(frames).area_mm2.item() == pytest.approx(np.pi * 1.5 * 0.5, rel=0.02)


def test_animals_on_a_tray_have_its_scale(photos):
    assert_lengths(pb.measure(photos, specimen_from="object", scale_bar_mm=5))


def test_run_at_the_command_line(photos, tmp_path):
    assert main(["run", str(photos), "--out", str(tmp_path / "results"), "--scale-bar-mm", "5"]) == 0
    assert_lengths(pb.read_table(tmp_path / "results" / "specimens.csv"))


def test_two_sources_of_a_scale_are_refused(photos):
    with pytest.raises(InputError, match="px_per_mm"):
        pb.measure(photos, px_per_mm=50, scale_bar_mm=5)
