"""Specimens, taxa, cameras and times from the names of files and folders."""

import contextlib
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import pybiomass as pb
from pybiomass.io.exports.names import frames_from_names, parse_names, specimen_of

NAME_PARTS = ["1_", "a", "_2", "_2024_10_29", "-12-10-51-585", "-99", "cam1", "_l", "/", "images"]
any_name = st.lists(st.sampled_from(NAME_PARTS) | st.text(max_size=2), max_size=24).map("".join)


@pytest.mark.parametrize(
    ("files", "specimen_from", "specimens"),
    [
        (["a.png", "b.png"], "auto", ["a", "b"]),
        (["x/1.png", "x/2.png", "y/1.png"], "auto", ["x", "x", "y"]),
        (["x/1.png", "x/2.png", "y/1.png"], "file", ["x/1", "x/2", "y/1"]),
        (["Baetis/7_l.png", "Baetis/7_r.png", "Baetis/8_l.png"], "auto", ["Baetis/7", "Baetis/7", "Baetis/8"]),
        (["Baetis/s1/1.png", "Baetis/s1/Calibration/1.png", "Baetis/s1/._1.png"], "auto", ["s1"]),
    ],
)
def test_plain_folders(tmp_path, files, specimen_from, specimens):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (20, 20)).save(tmp_path / name)
    assert list(pb.measure(tmp_path, specimen_from=specimen_from).specimen) == specimens


@pytest.mark.parametrize(
    ("file", "specimen", "taxon", "camera"),
    [
        ("images/Expo_2000_Ap_8/Baetis/a/a_1/2_a_1_2023_05_04-09-23-43-045.PNG", "a", "Baetis", "2"),
        ("Baetis/7_r.png", "Baetis/7", "Baetis", "2"),
        ("Baetis/larva/cam1_03.png", "larva", "Baetis", "1"),
    ],
)
def test_what_a_path_says(file, specimen, taxon, camera):
    frames = frames_from_names(Path("root"), [f"root/{file}"], "auto")
    assert frames.loc[0, ["specimen", "taxon", "camera"]].tolist() == [specimen, taxon, camera]


def test_taking_a_folder_for_an_animal_is_a_guess_that_is_warned_of():
    with pytest.warns(pb.DataWarning, match='give specimen_from="file"'):
        frames_from_names(Path("root"), ["root/x/1.png"], "auto")


@given(specimen=st.text("ab1#-_ ä.", min_size=1, max_size=12), drop=st.integers(0, 99), mark=st.sampled_from("-_"))
def test_names_are_read_from_both_ends(specimen, drop, mark):
    name = f"2_{specimen}_{drop}_2023{mark}05{mark}04-09-23-43-045"
    parsed = parse_names(pd.Series([name], dtype="str"))
    assert list(parsed.camera) == ["2"]
    assert list(specimen_of(parsed.run)) == [specimen]
    assert list(parsed.time) == [pd.Timestamp("2023-05-04 09:23:43.045")]


@given(st.lists(any_name, min_size=1))
def test_any_file_names_give_specimens_or_are_refused(names):
    paths = [str(Path("root", f"x{name}.png")) for name in names]
    with contextlib.suppress(pb.InputError):
        assert frames_from_names(Path("root"), paths, "auto").specimen.count() == len(paths)
