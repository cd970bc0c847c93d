"""Exports in every layout, real and simulated."""

import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import pybiomass as pb
from pybiomass.io.names import parse_names, specimen_of

HEADER = (
    "Sample Name/Number;Species Name;Image File Name;Sample Station;Area;Image Path;ROI (left);ROI (top);ROI "
    "(right);ROI (bottom)"
)


def device_table(folder, *runs):
    """Each run is (name, taxon, minute, folder), with four frames that sink at 100 px/s."""
    rows = [
        f"{name};{taxon};1_{name}_2023_05_04-09-{minute:02}-00-{200 * i:03}.PNG;"
        f"Station...;{900 + i};{place};0;{10 + 20 * i};464;{474 + 20 * i}"
        for name, taxon, minute, place in runs
        for i in range(4)
    ]
    (folder / "Image data.csv").write_text("\n".join([HEADER, *rows]), "latin-1")
    return folder


@pytest.fixture
def tables(real_data):
    return real_data / "biodiscover" / "tables"


@pytest.mark.parametrize("parquet", [False, True])
def test_aquamonitor_reference_speeds(tables, tmp_path, parquet):
    path = next(tables.glob("aquamonitor*"))
    if parquet:
        pd.read_csv(path, parse_dates=["imaging_time"]).assign(lake="Pyhäjärvi").to_parquet(
            path := tmp_path / "a.parquet"
        )
    tracks = pb.tracks(pb.read_frames(path))
    np.testing.assert_allclose(tracks.speed_px_s, [320, 311], rtol=0.005)
    np.testing.assert_allclose(tracks.speed_px_frame, [20.3, 17.1], rtol=0.005)
    assert not parquet or pb.summarize(pb.read_frames(tmp_path)).lake[0] == "Pyhäjärvi"


def test_2024_run_is_read_from_its_frames_and_never_its_summary(tables):
    frames = pb.read_frames(tables / "v2024")
    assert (len(frames), round(frames.area_px.mean())) == (54, 2636)
    assert frames[["station", "latitude", "sex", "collection_date", "determiner"]].isna().all().all()
    assert pb.summarize(frames).flag_cameras_disagree[0]
    with pytest.raises(pb.InputError, match="wrong quantities"):
        pb.read_frames(next(tables.rglob("Demo_8_setup data.csv")))


def test_sideways_run_with_repeated_rows(tables):
    frames = pb.read_frames(tables / "v2021_sideways_excerpt")
    assert set(frames.sinking_axis) == {"x"}
    assert frames.groupby("camera").flag_repeated.sum().tolist() == [6, 0]
    np.testing.assert_allclose(pb.tracks(frames).speed_px_s, 158, rtol=0.02)


def test_summary_keeps_captures_apart_and_has_no_speed(tables):
    frames = pb.read_frames(tables / "v2021_summary_with_faults")
    assert frames.run.nunique() == 9
    assert pb.summarize(frames).speed_px_s.isna().all()


def test_reused_name_is_another_run_of_the_same_specimen(tmp_path):
    runs = [("007_1", "a", 1, r"\x"), ("007_1", "a", 5, r"\x"), ("007_2", "a", 9, r"\x")]
    frames = pb.read_frames(device_table(tmp_path, *runs))
    assert list(frames.run.unique()) == ["007_1", "007_1 (2)", "007_2"]
    specimen = pb.summarize(frames).iloc[0]
    assert (specimen.specimen, specimen.n_runs, specimen.speed_px_s) == ("007", 3, pytest.approx(100))


def test_one_name_under_two_taxa_names_both(tmp_path):
    with pytest.raises(pb.InputError, match="'s' appears under the taxa 'Asellus' and 'Caenis'"):
        pb.read_frames(device_table(tmp_path, ("s_1", "Asellus", 1, ""), ("s_2", "Caenis", 2, "")))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a;b\n1;2", "not a BIODISCOVER table"),
        (HEADER.encode(), "no rows"),
        (b"\0\1\2\xff" * 9, "table"),
    ],
)
def test_a_table_that_cannot_be_understood_is_named(tmp_path, content, cause):
    (tmp_path / "Image data.csv").write_bytes(content)
    with pytest.raises(pb.InputError, match=cause) as error:
        pb.read_frames(tmp_path)
    assert str(tmp_path) in str(error.value)


def test_a_table_without_images_cannot_be_measured(tmp_path):
    with pytest.raises(pb.InputError, match="read_frames"):
        pb.measure(device_table(tmp_path, ("s_1", "a", 1, "")))


@pytest.mark.parametrize("layout", ["2021", "2024"])
def test_jpeg_copies_no_species_level_and_no_table(tmp_path, layout):
    pb.simulate(tmp_path, 3, layout=layout, frame_gap_s=0.3, faults=False, sideways=True)
    before = pb.summarize(frames := pb.measure(tmp_path))
    assert len(frames) == len([p for p in tmp_path.rglob("[12]_*.PNG") if "Binary" not in p.name])
    for png in tmp_path.rglob("*.PNG"):
        Image.open(png).save(png.with_suffix(".jpg"), quality=95)
        png.unlink()
    for specimen in list(tmp_path.rglob("sim000?")):
        shutil.move(specimen, specimen.parents[1])
    after = pb.summarize(pb.measure(tmp_path))
    np.testing.assert_allclose(after[["area_px", "speed_px_s"]], before[["area_px", "speed_px_s"]], rtol=0.04)
    for table in tmp_path.rglob("*data.csv"):
        table.unlink()
    bare = pb.summarize(pb.measure(tmp_path)).set_index("specimen").loc[after.specimen]
    np.testing.assert_allclose(bare.area_px, after.area_px)
    assert bare.speed_px_s.isna().all()


@pytest.mark.parametrize(
    ("files", "option", "specimens"),
    [
        (["a.png", "b.png"], "auto", ["a", "b"]),
        (["x/1.png", "x/2.png", "y/1.png"], "auto", ["x", "x", "y"]),
        (["x/1.png", "x/2.png", "y/1.png"], "file", ["x/1", "x/2", "y/1"]),
        (["Baetis/7_l.png", "Baetis/7_r.png", "Baetis/8_l.png"], "auto", ["Baetis/7", "Baetis/7", "Baetis/8"]),
        (["Baetis/s1/1.png", "Baetis/s1/Calibration/1.png", "Baetis/s1/._1.png"], "auto", ["s1"]),
    ],
)
def test_plain_folders(tmp_path, files, option, specimens):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (20, 20)).save(tmp_path / name)
    assert list(pb.measure(tmp_path, specimen_from=option).specimen) == specimens


@given(st.text("ab1#-_ ä.", min_size=1, max_size=12), st.integers(0, 99), st.sampled_from("-_"))
def test_names_are_read_from_both_ends(specimen, run, mark):
    parsed = parse_names(pd.Series([f"2_{specimen}_{run}_2023{mark}05{mark}04-09-23-43-045"], dtype="str"))
    assert (parsed.camera[0], specimen_of(parsed.run)[0], parsed.time[0]) == (
        "2",
        specimen,
        pd.Timestamp("2023-05-04 09:23:43.045"),
    )


def test_frames_read_back_unchanged(frames, tmp_path):
    pb.write_table(frames, tmp_path / "frames.csv")
    pd.testing.assert_frame_equal(pb.summarize(pb.read_frames(tmp_path / "frames.csv")), pb.summarize(frames))


def test_a_table_as_people_type_it(tmp_path):
    rows = ["specimen,Taxon,a", "1,Baetis sp.,−4.5", "2,baetis sp,−2", "3,Baetis sp.,1", "Total,,−5.5"]
    (tmp_path / "t.csv").write_text("\n".join(rows), "utf-8")
    with pytest.warns(pb.DataWarning, match="taken to be"):
        table = pb.read_table(tmp_path / "t.csv")
    assert (list(table.Taxon), list(table.a)) == (["Baetis sp."] * 3, [-4.5, -2, 1])


@pytest.mark.parametrize("mark", ".,")
def test_pixel_counts_with_thousands_marks(tmp_path, mark):
    device_table(tmp_path, ("a_1", "Baetis", 1, "x"))
    file = tmp_path / "Image data.csv"
    file.write_text(file.read_text("latin-1").replace("Station...;9", f"Station...;4{mark}9"), "latin-1")
    assert list(pb.read_frames(file).area_px) == [4900, 4901, 4902, 4903]
