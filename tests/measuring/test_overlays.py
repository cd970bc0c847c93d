"""Contact sheets of the outlines."""

import numpy as np
from PIL import Image

import pybiomass as pb
from pybiomass.measuring.overlays import outlined


def test_the_outline_lies_on_the_edge_of_the_animal(tmp_path):
    image = np.zeros((100, 100, 3), np.uint8)
    image[30:60, 20:70] = 255
    Image.fromarray(image).save(tmp_path / "frame.png")
    tile = outlined(str(tmp_path / "frame.png"), side=100)
    rows, columns = np.nonzero((tile != image).any(axis=2))
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (30, 59, 20, 69)


def test_a_sheet_holds_48_frames(frames, tmp_path):
    paths = pb.draw_overlays(frames[:50], tmp_path)
    assert [path.name for path in paths] == ["overlays-0001.jpg", "overlays-0002.jpg"]
    assert [Image.open(path).size for path in paths] == [(8 * 258, 6 * 284), (2 * 258, 284)]


def test_per_track_keeps_the_first_frames_and_the_flagged_ones(picture, measured, tmp_path):
    plain, _ = picture()
    empty, _ = picture(None)
    (path,) = pb.draw_overlays(measured(plain, plain, plain, empty), tmp_path / "sheets", per_track=1)
    assert Image.open(path).size == (2 * 258, 284)


def test_fewer_sheets_leave_none_of_the_earlier_ones_but_those_that_were_edited(frames, tmp_path):
    *_, third = pb.draw_overlays(frames[:100], tmp_path)
    third.write_text("annotated")
    pb.draw_overlays(frames[:2], tmp_path)
    assert sorted(path.name for path in tmp_path.glob("*.jpg")) == ["overlays-0001.jpg", "overlays-0003.jpg"]
