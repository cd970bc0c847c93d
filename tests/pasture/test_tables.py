"""Reading tables of quadrats, and writing a submission."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.pasture.targets import Targets


def test_the_competitions_table(real_data):
    quadrats = pb.read_pasture(real_data / "pasture" / "train.csv")
    assert len(quadrats) == 357
    assert quadrats.flag_missing_image.sum() == 357 - 118


def test_a_long_table_gets_a_column_for_each_target(tmp_path):
    (tmp_path / "long.csv").write_text(
        "sample_id,image_path,site,target_name,target\n"
        "1,photos\\a.jpg,north,green_g,3\n"
        "2,photos\\a.jpg,north,dead_g,4\n"
        "3,photos\\b.jpg,south,green_g,5\n"
    )
    quadrats = pb.read_pasture(tmp_path / "long.csv")
    assert list(quadrats.image) == ["a", "b"]
    assert list(quadrats.path) == [str(tmp_path / "photos" / "a.jpg"), str(tmp_path / "photos" / "b.jpg")]
    assert list(quadrats.site) == ["north", "south"]
    np.testing.assert_array_equal(quadrats[["green_g", "dead_g"]], [[3, 4], [5, np.nan]])


def test_photographs_need_no_masses(sward):
    quadrats = pb.read_pasture(pd.DataFrame({"photo": [str(sward / "000.png")]}))
    assert list(quadrats.image) == ["000"]
    assert not quadrats.filter(like="flag_").any(axis=None)


def test_faults_are_reported_by_image(sward):
    rows = [
        ("000", 1, 2, 3),
        ("001", 1, 2, 9),
        ("002", 1, 2, 3),
        ("002", 1, 2, 3),
        ("003", 1, 2, 3),
        ("003", 2, 1, 3),
        ("lost", 1, 2, 3),
    ]
    table = pd.DataFrame(rows, columns=["path", "green_g", "dead_g", "Total_g"])
    table["path"] = [str(sward / f"{name}.png") for name in table.path]
    with pytest.warns(pb.DataWarning) as warnings:
        quadrats = pb.read_pasture(table)

    flagged = {name: list(quadrats.image[quadrats[name]]) for name in quadrats.filter(like="flag_")}
    assert flagged == {
        "flag_missing_image": ["lost"],
        "flag_repeated": ["002", "003"],
        "flag_bad_mass": ["003"],
        "flag_sum_mismatch": ["001"],
    }
    assert len(warnings) == 4


def test_gdm_and_the_total_are_sums():
    table = pd.DataFrame(columns=["Green_g", "Total_g", "Dead_g", "GDM_g", "Clover_g", "height_cm"])
    targets = Targets.of(table, None)
    assert targets.names == ["Green_g", "Dead_g", "Clover_g", "GDM_g", "Total_g"]
    assert targets.with_sums(np.array([[1, 10, 100]])).tolist() == [[1, 10, 100, 101, 111]]


def test_a_submission_needs_every_estimate(tmp_path):
    predictions = pd.DataFrame({"image": ["a", "b"], "component": "total", "pred_mean": [1.5, np.nan]})
    with pytest.raises(pb.InputError, match="'b' have no estimate"):
        pb.write_submission(predictions, tmp_path / "submission.csv")

    pb.write_submission(predictions.head(1), tmp_path / "submission.csv")
    assert pd.read_csv(tmp_path / "submission.csv").to_dict("list") == {"sample_id": ["a__total"], "target": [1.5]}
