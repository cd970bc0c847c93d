"""The animal is what sinks. The sequences are simulated."""

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import pybiomass as pb

SIDE = 232
FRAMES = 8
STEP_PX = 15
OLIVE = (90, 105, 62)
GLASS = (200, 205, 230)
ANIMAL_PX = np.pi * 7 * 15


def sequence(folder, other, window_follows=True, has_table=True, sideways=False, animal_step=STEP_PX):
    """A table of frames. `other(cuvette, frame)` draws something else in the whole cuvette."""
    rows = []
    for frame in range(FRAMES):
        cuvette = np.full((2 * SIDE, SIDE, 3), (35, 66, 94), np.uint8)
        depth = SIDE // 2 + animal_step * frame
        cv2.ellipse(cuvette, (60, depth), (15, 7), 30, 0, 360, OLIVE, cv2.FILLED)
        other(cuvette, frame)
        top = animal_step * frame if window_follows else 0
        image = cuvette[top : top + SIDE + 20]
        window = [0, top, SIDE, top + SIDE + 20]
        if sideways:
            image = image.swapaxes(0, 1)
            window = [top, 0, top + SIDE + 20, SIDE]
        Image.fromarray(image).save(folder / f"{frame}.png")
        rows.append([str(folder / f"{frame}.png"), frame / 10, *window])
    table = pd.DataFrame(rows, columns=["path", "time", "roi_left_px", "roi_top_px", "roi_right_px", "roi_bottom_px"])
    table["specimen"] = "a"
    return table if has_table else table[["path", "specimen"]]


def stuck_bubble(cuvette, frame):
    cv2.circle(cuvette, (160, 170), 40, GLASS, cv2.FILLED)


def rising_bubble(cuvette, frame):
    cv2.circle(cuvette, (160, 200 - 6 * frame), 40, GLASS, cv2.FILLED)


def stuck_leaf(cuvette, frame):
    cv2.ellipse(cuvette, (160, 170), (35, 12), 70, 0, 360, OLIVE, cv2.FILLED)


def forceps_once(cuvette, frame):
    if frame == 3:
        cv2.ellipse(cuvette, (170, 40), (70, 20), 90, 0, 360, GLASS, cv2.FILLED)


@pytest.mark.parametrize("other", [stuck_bubble, rising_bubble, stuck_leaf, forceps_once])
@pytest.mark.parametrize(
    "filming",
    [{}, {"sideways": True}, {"has_table": False}, {"has_table": False, "window_follows": False}],
)
def test_a_larger_object_that_does_not_sink_is_not_the_animal(tmp_path, other, filming):
    frames = pb.measure(sequence(tmp_path, other, **filming))
    np.testing.assert_allclose(frames.area_px, ANIMAL_PX, rtol=0.12)
    assert frames.flag_multiple[3]
    assert frames.body_length_px.median() == pytest.approx(31, rel=0.1)


@pytest.mark.parametrize("has_table", [True, False])
def test_a_bubble_that_keeps_pace_with_the_animal_is_not_measured_unflagged(tmp_path, has_table):
    def on_the_lens(cuvette, frame):
        cv2.circle(cuvette, (160, 60 + STEP_PX * frame), 55, GLASS, cv2.FILLED)

    frames = pb.measure(sequence(tmp_path, on_the_lens, has_table=has_table))
    assert frames.flag_multiple.all()
    assert (frames.area_px < 2 * ANIMAL_PX).all() == has_table


def test_the_speed_is_the_animals(tmp_path):
    specimens = pb.summarize(pb.measure(sequence(tmp_path, stuck_bubble)))
    assert specimens.speed_px_s.item() == pytest.approx(10 * STEP_PX, rel=0.01)


def test_a_crumb_that_sinks_past_a_stuck_animal_leaves_a_doubt(tmp_path):
    def large_stuck_animal(cuvette, frame):
        cv2.ellipse(cuvette, (160, 120), (90, 25), 80, 0, 360, OLIVE, cv2.FILLED)

    frames = pb.measure(sequence(tmp_path, large_stuck_animal, window_follows=False))
    np.testing.assert_allclose(frames.area_px, np.pi * 90 * 25, rtol=0.05)
    assert frames.flag_multiple.all()


def test_a_stuck_animal_beside_stuck_dirt_is_still_the_larger(tmp_path):
    def dirt(cuvette, frame):
        cv2.circle(cuvette, (170, 60), 7, GLASS, cv2.FILLED)

    frames = pb.measure(sequence(tmp_path, dirt, animal_step=0))
    np.testing.assert_allclose(frames.area_px, ANIMAL_PX, rtol=0.12)
