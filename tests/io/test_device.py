"""The device's tables in every layout, real and made up."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb

HEADER = (
    "Sample Name/Number;Species Name;Image File Name;Sample Station;Area;Image Path;"
    "ROI (left);ROI (top);ROI (right);ROI (bottom)"
)


class Capture(NamedTuple):
    run: str
    taxon: str = "Baetis"
    minute: int = 1
    folder: str = r"\images"


def write_device_table(folder, *captures):
    """Each capture has four frames, of 900 to 903 px, that sink at 100 px/s."""
    lines = [HEADER]
    for run, taxon, minute, image_folder in captures:
        for frame in range(4):
            file = f"1_{run}_2023_05_04-09-{minute:02}-00-{200 * frame:03}.PNG"
            top = 10 + 20 * frame
            lines.append(f"{run};{taxon};{file};Station...;{900 + frame};{image_folder};0;{top};464;{top + 464}")
    path = folder / "Image data.csv"
    path.write_text("\n".join(lines), "latin-1")
    return path


def replace_in(path, old, new):
    path.write_text(path.read_text("latin-1").replace(old, new), "latin-1")


@pytest.fixture
def tables(real_data):
    return real_data / "biodiscover" / "tables"


@pytest.fixture
def aquamonitor(tables):
    return next(tables.glob("aquamonitor*"))


def assert_aquamonitor_speeds(frames):
    tracks = pb.tracks(frames)
    np.testing.assert_allclose(tracks.speed_px_s, [320, 311], rtol=0.005)
    np.testing.assert_allclose(tracks.speed_px_frame, [20.3, 17.1], rtol=0.005)


def test_aquamonitor_reference_speeds(aquamonitor):
    assert_aquamonitor_speeds(pb.read_frames(aquamonitor))


def test_aquamonitor_as_parquet_is_found_in_its_folder_and_keeps_its_own_columns(aquamonitor, tmp_path):
    table = pd.read_csv(aquamonitor, parse_dates=["imaging_time"]).assign(lake="Pyhäjärvi")
    table.to_parquet(tmp_path / "any name.parquet")
    assert_aquamonitor_speeds(pb.read_frames(tmp_path / "any name.parquet"))
    assert list(pb.summarize(pb.read_frames(tmp_path)).lake) == ["Pyhäjärvi"]


def test_2024_run_is_read_from_its_frames(tables):
    frames = pb.read_frames(tables / "v2024")
    assert len(frames) == 54
    assert round(frames.area_px.mean()) == 2636
    assert list(pb.summarize(frames).flag_cameras_disagree) == [True]


def test_placeholders_are_missing_values(tables):
    frames = pb.read_frames(tables / "v2024")
    assert frames[["station", "latitude", "sex", "collection_date", "determiner"]].isna().all(axis=None)


def test_2024_summary_is_refused(tables):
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
    assert {"2021-09/#0000", "2022-04/#0000"} <= set(frames.specimen)
    assert pb.summarize(frames).speed_px_s.isna().all()


def test_reused_name_is_another_run_of_the_same_specimen(tmp_path):
    write_device_table(tmp_path, Capture("007_1", minute=1), Capture("007_1", minute=5), Capture("007_2", minute=9))
    frames = pb.read_frames(tmp_path)
    assert list(frames.run.unique()) == ["007_1", "007_1 (2)", "007_2"]
    specimens = pb.summarize(frames)
    assert list(specimens.specimen) == ["007"]
    assert list(specimens.n_runs) == [3]
    np.testing.assert_allclose(specimens.speed_px_s, 100)


def test_a_run_name_corrected_in_the_table_is_used(tmp_path):
    table = write_device_table(tmp_path, Capture("typo_1"))
    replace_in(table, "typo_1;", "a_1;")
    with pytest.warns(pb.DataWarning, match="the runs 'a_1' have other names"):
        assert set(pb.read_frames(table).specimen) == {"a"}


def test_one_name_under_two_taxa_names_both(tmp_path):
    write_device_table(tmp_path, Capture("s_1", "Asellus", minute=1), Capture("s_2", "Caenis", minute=2))
    with pytest.raises(pb.InputError, match=r"'s' appears under the taxa 'Asellus' and 'Caenis'.*specimen_from"):
        pb.read_frames(tmp_path)


@pytest.mark.parametrize("mark", [".", ","])
def test_pixel_counts_with_thousands_separators(tmp_path, mark):
    table = write_device_table(tmp_path, Capture("a_1"))
    replace_in(table, "Station...;9", f"Station...;4{mark}9")
    assert list(pb.read_frames(table).area_px) == [4900, 4901, 4902, 4903]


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
    write_device_table(tmp_path, Capture("s_1"))
    with pytest.raises(pb.InputError, match="read_frames"):
        pb.measure(tmp_path)


@pytest.mark.parametrize("written", ["2000", "2,000", "2.000"])
def test_an_exposure_may_have_a_thousands_separator(tmp_path, written):
    row = f"a_1;1_a_1_2023_05_04-09-01-00-000.PNG;900;{written}"
    text = f"Sample Name/Number;Image File Name;Area;Exposure Time (µs)\n{row}\n"
    (tmp_path / "table.csv").write_text(text, encoding="utf-8")
    assert pb.read_frames(tmp_path / "table.csv").exposure_us.tolist() == [2000]
