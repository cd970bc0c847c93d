"""The flags of frames and specimens."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.measuring.flags import FLAG_MEANINGS, FRAME_FLAGS

STEADY = np.arange(8) * 10.0  # 100 px/s


def raised(frames, **options):
    """The names of the flags of the one specimen in `frames`."""
    flags = pb.summarize(frames, **options).filter(like="flag_").iloc[0]
    return list(flags.index[flags])


def test_every_flag_has_a_meaning(export, frames):
    specimens = pb.summarize(frames, export / "weights.csv")
    for table in (frames, pb.read_frames(export), specimens):
        assert set(table.filter(like="flag_")) <= set(FLAG_MEANINGS)
    assert set(FRAME_FLAGS) <= set(frames)


def test_frame_flags(picture, measured):
    plain, _ = picture()
    cut = plain[:, 200:]
    two_objects = plain.copy()
    two_objects[400:450, 30:80] = 220
    empty, _ = picture(None)
    large, _ = picture(radii=(40, 90))
    frames = measured(plain, plain, plain, cut, two_objects, empty, large)
    assert {name: list(np.flatnonzero(frames[name])) for name in FRAME_FLAGS} == {
        "flag_edge": [3],
        "flag_multiple": [4],
        "flag_empty": [5],
        "flag_area_outlier": [6],
        "flag_unreadable": [],
        "flag_repeated": [],
    }


def test_a_row_that_repeats_the_one_before_it_in_time_is_flagged():
    frames = pd.DataFrame({"specimen": "a", "time": [0.2, 0.0, 0.1], "area_px": [510, 500, 510]})
    top = np.array([40, 0, 40])
    frames = frames.assign(roi_left_px=0, roi_right_px=100, roi_top_px=top, roi_bottom_px=top + 100)
    assert list(pb.read_frames(frames).flag_repeated) == [True, False, False]


def test_a_false_trigger_is_judged_by_the_cameras_longer_run(track):
    frames = pd.concat([track(STEADY), track([0.0], run="b", area_px=300.0), track([0.0], run="c", area_px=500.0)])
    assert list(pb.read_frames(frames).flag_area_outlier[-2:]) == [True, False]


def test_a_steady_animal_has_no_flag(track):
    assert raised(track(STEADY)) == []


def test_a_short_sequence(track):
    assert raised(track(STEADY[:2])) == ["flag_short_sequence"]
    assert raised(track(STEADY), min_frames=9) == ["flag_short_sequence"]


def test_an_animal_that_rises_or_is_too_slow(track):
    assert raised(track(-STEADY)) == ["flag_not_sinking"]
    assert raised(track(STEADY), min_speed_px_s=101) == ["flag_not_sinking"]


def test_an_animal_with_no_area(track):
    assert "flag_no_area" in raised(track(STEADY, area_px=np.nan))


def test_cameras_that_disagree(track):
    assert raised(pd.concat([track(STEADY), track(2 * STEADY, camera=2)])) == ["flag_cameras_disagree"]
    assert raised(pd.concat([track(STEADY), track(STEADY, camera=2, area_px=2400.0)])) == []
    assert raised(pd.concat([track(STEADY), track(STEADY, camera=2, area_px=2600.0)])) == ["flag_cameras_disagree"]


@pytest.mark.parametrize("area", [1000.0, 1.0])
def test_drops_that_disagree_whatever_the_size(track, area):
    frames = pd.concat([track(STEADY, run="a", area_px=area), track(STEADY, run="b", area_px=2 * area)])
    assert raised(frames) == ["flag_drops_disagree"]


def test_a_specimen_is_at_the_edge_if_most_of_its_frames_are(track):
    assert raised(track(STEADY, flag_edge=np.arange(8) < 4)) == []
    assert raised(track(STEADY, flag_edge=np.arange(8) < 5)) == ["flag_edge"]
