"""The simulated export, and its truth."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.synthetic.faults import Fault


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def tables_only(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    pb.simulate(folder, 40, images=False, weighed=0.25, seed=3)
    return folder


@pytest.fixture(scope="module")
def truth(tables_only):
    return pb.read_table(tables_only / "truth.csv").set_index("specimen")


def test_a_seed_gives_one_export_whatever_the_number_of_workers(tmp_path):
    for workers in (1, 3):
        pb.simulate(tmp_path / str(workers), 3, frame_gap_s=0.9, seed=1, workers=workers)
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


def test_the_asked_share_is_weighed_to_the_microgram(tables_only, truth):
    micrograms = pb.read_table(tables_only / "weights.csv").set_index("specimen")["dry mass (µg)"].dropna()
    assert len(micrograms) == 10
    np.testing.assert_allclose(micrograms, 1000 * truth.mass_mg[micrograms.index], atol=0.5)


def test_the_devices_table_holds_the_true_areas_and_speeds(tables_only, truth):
    found = pb.summarize(pb.read_frames(tables_only)).set_index("specimen")
    sound = truth.index[truth.fault.isna() & found.speed_px_s.notna()]
    assert len(sound) > 20
    measures = ["area_px", "speed_px_s"]
    np.testing.assert_allclose(found.loc[sound, measures], truth.loc[sound, measures], rtol=0.03)


def test_faults_are_named_and_can_be_left_out(tmp_path, truth):
    assert truth.fault.notna().any()
    assert set(truth.fault.dropna()) <= set(Fault)
    without_faults = pb.simulate(tmp_path, 40, images=False, faults=False, seed=3)
    assert without_faults.fault.isna().all()


def test_the_layout_may_be_a_number(tmp_path):
    pb.simulate(tmp_path, 1, layout=2024.0, images=False, faults=False)
    table = pd.read_csv(next(tmp_path.rglob("sim0001_1_Image data.csv")), sep=";")
    assert set(table.Species_Name) == {"Araneae"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layout": 2022}, "`layout` must be one of"),
        ({"faults": "no"}, "`faults` must be one of"),
        ({"sideways": None}, "`sideways` must be one of"),
        ({"weighed": 60}, "`weighed` must be a number between 0 and 1"),
        ({"workers": 0}, "`workers` must be a whole number"),
        ({"images": False, "background": "violet"}, "`background` does not apply"),
    ],
)
def test_arguments_are_checked_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(pb.InputError, match=message):
        pb.simulate(tmp_path / "export", **options)
    assert not (tmp_path / "export").exists()


def test_a_folder_with_files_is_refused(tables_only):
    with pytest.raises(pb.InputError, match="not an empty folder"):
        pb.simulate(tables_only)
