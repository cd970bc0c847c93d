"""An overlay is drawn again if, and only if, its file would be different."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import pybiomass as pb
from pybiomass.jobs import configured
from pybiomass.measuring import overlays


def photograph(path, width):
    image = np.full((80, 80, 3), 220, np.uint8)
    image[30:50, 20 : 20 + width] = 40
    Image.fromarray(image).save(path)


@pytest.fixture
def drawn(monkeypatch):
    """The images that have been outlined."""
    paths = []
    outlined = overlays.outlined

    def recording(path, *arguments, **options):
        paths.append(path)
        return outlined(path, *arguments, **options)

    monkeypatch.setattr(overlays, "outlined", recording)
    return paths


def test_a_sheet_is_kept_only_while_it_is_up_to_date(tmp_path, drawn):
    image = tmp_path / "a.png"
    sheet = tmp_path / "sheets" / "overlays-0001.jpg"
    photograph(image, width=20)
    frames = pb.measure(pd.DataFrame({"specimen": ["a"], "path": [str(image)]}))

    def is_drawn(frames, **options):
        drawn.clear()
        with configured(tmp_path / "cache", None):
            assert pb.draw_overlays(frames, sheet.parent, **options) == [sheet]
        return bool(drawn)

    assert is_drawn(frames)
    first = sheet.read_bytes()
    assert not is_drawn(frames)
    assert is_drawn(frames.assign(flag_edge=True))
    assert is_drawn(frames)  # the file holds the other sheet
    assert sheet.read_bytes() == first
    assert is_drawn(frames, min_area_px=5000)
    assert is_drawn(frames)
    sheet.unlink()
    assert is_drawn(frames)
    photograph(image, width=40)
    assert is_drawn(frames)
    image.unlink()
    assert is_drawn(frames)
    assert not is_drawn(frames)
