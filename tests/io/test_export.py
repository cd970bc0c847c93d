"""Whole exports, as the device leaves them and as users rearrange them."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import pybiomass as pb
from pybiomass.io.exports.frames import list_frames


def convert_to_jpeg(root):
    for png in list(root.rglob("*.PNG")):
        Image.open(png).save(png.with_suffix(".jpg"), quality=95)
        png.unlink()


def remove_species_level(root):
    for specimen_folder in list(root.rglob("sim000?")):
        shutil.move(specimen_folder, specimen_folder.parent.parent)


@pytest.mark.parametrize("layout", ["2021", "2024"])
def test_jpeg_copies_no_species_level_and_no_table(tmp_path, layout):
    pb.simulate(tmp_path, 3, layout=layout, frame_gap_s=0.3, faults=False, sideways=True)
    frames = pb.measure(tmp_path)
    original = pb.summarize(frames)
    images = [path for path in tmp_path.rglob("[12]_*.PNG") if "Binary" not in path.name]
    assert len(frames) == len(images)

    convert_to_jpeg(tmp_path)
    remove_species_level(tmp_path)
    rearranged = pb.summarize(pb.measure(tmp_path))
    measures = ["area_px", "speed_px_s"]
    np.testing.assert_allclose(rearranged[measures], original[measures], rtol=0.04)

    for table in list(tmp_path.rglob("*data.csv")):
        table.unlink()
    without_tables = pb.summarize(pb.measure(tmp_path)).set_index("specimen").loc[rearranged.specimen]
    np.testing.assert_allclose(without_tables.area_px, rearranged.area_px)
    assert without_tables.speed_px_s.isna().all()


def test_an_image_that_the_table_lacks_joins_its_run_under_the_tables_names(tmp_path):
    listed = "1_typo_1_2023_05_04-09-00-00-000.PNG"
    unlisted = "1_typo_1_2023_05_04-09-00-00-200.PNG"
    for name in (listed, unlisted, "holiday.png"):
        (tmp_path / name).touch()
    (tmp_path / "Image data.csv").write_text(f"Name;Species Name;Image File Name;Area\na_1;Baetis;{listed};900")
    frames = list_frames(tmp_path)
    assert list(frames.specimen) == ["a", "a"]
    assert list(frames.run) == ["a_1", "a_1"]
    assert list(frames.taxon) == ["Baetis", "Baetis"]
    assert list(frames.flag_not_in_table) == [False, True]


def test_two_copies_of_a_table_are_refused(tmp_path):
    (tmp_path / "Image data.csv").touch()
    (tmp_path / "Image data.xlsx").touch()
    with pytest.raises(pb.InputError, match="two copies of one table"):
        list_frames(tmp_path)


def test_frames_read_back_unchanged(frames, tmp_path):
    pb.write_table(frames, tmp_path / "frames.csv")
    read_back = pb.read_frames(tmp_path / "frames.csv")
    pd.testing.assert_frame_equal(pb.summarize(read_back), pb.summarize(frames))


def test_specimen_from_is_refused_where_a_table_names_the_specimens(export):
    data_frame = pd.DataFrame({"specimen": ["a"], "path": ["a.png"]})
    for source in (export, export / "images" / "Image data.csv", data_frame):
        with pytest.raises(pb.InputError, match=r"`specimen_from` does not apply .* names the specimens"):
            list_frames(source, specimen_from="file")


def test_specimen_from_is_checked_for_any_source(export):
    with pytest.raises(pb.InputError, match="`specimen_from` must be one of"):
        list_frames(export, specimen_from="files")
