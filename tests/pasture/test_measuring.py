"""The cover, texture and height of the canopy."""

import json

import numpy as np
import onnx.parser
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

import pybiomass as pb

# Strips of a scene: soil 100 away; grass 10 high on a quarter, and 30 high on an eighth; clover 5 high on an eighth.
CLASSES = ["soil", "grass", "clover"]
STRIP_WIDTHS = [16, 8, 4, 4]
MASK = np.tile(np.repeat([0, 1, 1, 2], STRIP_WIDTHS), (32, 1)).astype(np.uint8)
DEPTH = np.tile(np.repeat([100, 90, 70, 95], STRIP_WIDTHS), (32, 1)).astype(np.uint16)
EXPECTED = {
    "cover_soil": 1 / 2,
    "cover_grass": 3 / 8,
    "cover_clover": 1 / 8,
    "volume_grass": 10 / 4 + 30 / 8,
    "volume_clover": 5 / 8,
    "canopy_height": 55 / 4,
    "canopy_skewness": stats.skew([10, 10, 30, 5]),
    "entropy_green": stats.entropy([5, 2, 1], base=2),
    "shadow_ratio": 5 / 8,
}


@pytest.fixture
def scene(tmp_path):
    """One photograph, in which a pixel's brightest colour is its class, and that colour's level is its depth."""
    pixels = np.eye(3)[MASK] * DEPTH[..., np.newaxis]
    Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / "scene.png")
    return pd.DataFrame({"path": [str(tmp_path / "scene.png")]})


def write_network(folder, task, n_planes, node):
    header = '<ir_version: 8, opset_import: ["": 17]>'
    graph = f"g (float[1,3,32,32] x) => (float[1,{n_planes},32,32] y) {{ y = {node} }}"
    onnx.save(onnx.parser.parse_model(f"{header} {graph}"), folder / f"{task}.onnx")
    card = {"task": task, "classes": CLASSES, "input": {"side": 32, "mean": 0, "std": 1 / 255}}
    (folder / f"{task}.json").write_text(json.dumps(card))
    return folder / f"{task}.onnx"


def test_a_scene_of_known_geometry_from_files(scene, tmp_path):
    Image.fromarray(MASK).save(tmp_path / "mask.png")
    Image.fromarray(DEPTH.repeat(2, axis=1)).save(tmp_path / "depth.png")
    table = scene.assign(mask_path=str(tmp_path / "mask.png"), depth_path=str(tmp_path / "depth.png"))

    measured = pb.measure_pasture(table, classes=CLASSES).iloc[0]
    assert measured[list(EXPECTED)].to_dict() == pytest.approx(EXPECTED, rel=1e-5)
    assert (measured.cover_from, measured.depth_from) == ("masks", "maps")


def test_a_scene_of_known_geometry_from_networks(scene, tmp_path):
    segmenter = write_network(tmp_path, "segmenter", 3, "Identity (x)")
    depth_model = write_network(tmp_path, "depth", 1, "ReduceMax <axes = [1]> (x)")

    measured = pb.measure_pasture(scene, segmenter=segmenter, depth_model=depth_model).iloc[0]
    assert measured[list(EXPECTED)].to_dict() == pytest.approx(EXPECTED, rel=1e-5)
    assert (measured.cover_from, measured.depth_from) == ("segmenter.onnx", "depth.onnx")


def test_cover_by_colour(tmp_path):
    green_straw_grey_and_earth = np.uint8([(60, 140, 40), (200, 180, 120), (200, 200, 200), (90, 60, 40)])
    pixels = green_straw_grey_and_earth.repeat([5, 2, 1, 2], axis=0)
    Image.fromarray(pixels[np.newaxis]).save(tmp_path / "strip.png")

    measured = pb.measure_pasture(pd.DataFrame({"path": [str(tmp_path / "strip.png")]})).iloc[0]
    assert list(measured[["cover_green", "cover_dead", "cover_soil"]]) == [0.5, 0.3, 0.2]


def test_a_missing_depth_map_is_reported(scene, tmp_path):
    with pytest.warns(pb.DataWarning, match="lack a mask, a depth map"):
        measured = pb.measure_pasture(scene.assign(depth_path=str(tmp_path / "lost.png")))
    assert measured.canopy_height.isna().all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"device": "tpu"}, "`device` must be one of"),
        ({"device": "cpu"}, "`device` does not apply"),
        ({"classes": CLASSES}, "`classes` does not apply to a table with no `mask_path`"),
        ({"classes": CLASSES, "segmenter": "any.onnx"}, "`classes` does not apply with a `segmenter`"),
    ],
)
def test_no_argument_is_ignored(scene, arguments, message):
    with pytest.raises(pb.InputError, match=message):
        pb.measure_pasture(scene, **arguments)
