"""Position along the fall, and sinking speed."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pybiomass as pb


def test_speed_by_hand(track):
    row = pb.tracks(track([0.0, 30, 40, 90], [0, 0.3, 0.4, 0.9])).iloc[0]
    assert row.speed_px_s == pytest.approx(100)
    assert row.speed_px_frame == pytest.approx(90 / 4)
    assert row.n_timed == 4


def test_two_points_have_the_standard_error_that_is_assumed_of_a_position(track):
    row = pb.tracks(track([0.0, 50], [0, 1])).iloc[0]
    # The variance is 2² + (4% of 50)² = 8, and the times' sum of squares is 0.5.
    assert row.speed_se_px_s == pytest.approx(4)


@given(st.integers(6, 40), st.data())
def test_one_stray_position_does_not_move_the_speed(track, size, data):
    positions = 100 + 400 * np.arange(size) / size
    stray = data.draw(st.integers(0, size - 1))
    positions[stray] += data.draw(st.sampled_from([-150, 300]))
    assert pb.summarize(track(positions)).speed_px_s[0] == pytest.approx(4000 / size, rel=1e-6)


def test_a_drop_in_which_the_animal_stuck_does_not_count(track):
    frames = pd.concat([track(np.arange(8) * 10.0, run="sank"), track(np.zeros(8), run="stuck")])
    assert pb.summarize(frames).speed_px_s[0] == pytest.approx(100)


def test_an_animal_that_was_seen_once_has_a_lower_bound(track):
    timed = track(np.arange(11) * 100.0)  # the view is 1,000 px long, and frames are 0.1 s apart
    quick = pb.summarize(pd.concat([timed, track([300.0], specimen="b")])).iloc[1]
    assert np.isnan(quick.speed_px_s)
    assert quick.speed_lower_px_s == pytest.approx(700 / 0.1)


@pytest.mark.parametrize("axis", ["x", "y"])
def test_the_position_is_the_centre_of_the_window_along_the_axis_that_it_travels(axis):
    origin = {"x": np.zeros(3), "y": np.zeros(3)}
    origin[axis] = np.array([10.0, 30, 50])
    frames = pd.DataFrame({"specimen": "a", "area_px": 500, "roi_left_px": origin["x"], "roi_top_px": origin["y"]})
    frames = pb.read_frames(frames.assign(roi_right_px=origin["x"] + 100, roi_bottom_px=origin["y"] + 100))
    assert list(frames.position_px) == [60, 80, 100]
    assert set(frames.sinking_axis) == {axis}


def test_speeds_without_times_or_positions_are_missing_and_not_flagged():
    row = pb.summarize(pd.DataFrame({"specimen": "a", "area_px": [900.0] * 5})).iloc[0]
    assert np.isnan(row.speed_px_s)
    assert not row.flag_interrupted
