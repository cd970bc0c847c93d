"""Meshes to frames."""

import numpy as np
import pandas as pd
import pytest
import trimesh
from PIL import Image

import pybiomass as pb
from pybiomass.synthetic.studio import directions

RED, GREEN, BLUE = range(3)


def test_spheres_keep_their_true_scale(tmp_path):
    (tmp_path / "balls").mkdir()
    trimesh.creation.icosphere(4, radius=2).apply_translation([9, 0, 5]).export(tmp_path / "balls" / "large.stl")
    trimesh.creation.icosphere(4, radius=1).export(tmp_path / "balls" / "small.ply")
    rendered = pb.render(tmp_path, tmp_path / "out", views=3, scale="true", px_per_unit=40, background="#203050")
    measured = pb.measure(tmp_path / "out" / "frames.csv")

    radii = np.array([2, 1])
    areas_px = np.repeat(np.pi * (40 * radii) ** 2, 3)
    assert set(rendered.taxon) == {"balls"}
    np.testing.assert_allclose(rendered.area_px, areas_px, rtol=0.01)
    np.testing.assert_allclose(measured.area_px, areas_px, rtol=0.01)
    np.testing.assert_allclose(pb.summarize(rendered).volume, 4 / 3 * np.pi * radii**3, rtol=0.01)


def test_broken_meshes_are_named_and_skipped(tmp_path):
    trimesh.creation.box().export(tmp_path / "box.stl")
    (tmp_path / "broken.glb").write_text("not a mesh")
    (tmp_path / "empty.obj").touch()
    with pytest.warns(pb.DataWarning, match="skipped") as caught:
        frames = pb.render(tmp_path, tmp_path / "out", views=1, side=16)
    messages = " ".join(str(warning.message) for warning in caught)
    assert "broken.glb" in messages
    assert "empty.obj" in messages
    assert list(frames.specimen) == ["box"]


@pytest.mark.parametrize("suffix", ["obj", "glb"])
def test_a_texture_is_the_right_way_up(tmp_path, suffix):
    texture = np.zeros((8, 8, 3), np.uint8)
    texture[:4, :4, RED] = 255
    texture[:4, 4:, GREEN] = 255
    texture[4:, :, BLUE] = 255
    square = trimesh.Trimesh(vertices=[[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], faces=[[0, 1, 2], [0, 2, 3]])
    square.visual = trimesh.visual.TextureVisuals(uv=square.vertices[:, :2], image=Image.fromarray(texture))
    square.export(tmp_path / f"square.{suffix}")

    frames = pb.render(tmp_path / f"square.{suffix}", tmp_path / "out", views=1, side=64)
    strongest_channel = np.asarray(Image.open(frames.path[0])).argmax(axis=2)
    assert strongest_channel[22, 22] == RED
    assert strongest_channel[22, 42] == GREEN
    assert strongest_channel[42, 32] == BLUE
    assert frames.volume.isna().all()  # a square is not closed


def test_real_meshes_give_the_same_images_twice(real_data, tmp_path):
    options = {"views": 2, "side": 64, "light": "varied", "background": "varied"}
    first = pb.render(real_data / "meshes", tmp_path / "first", **options)
    second = pb.render(real_data / "meshes", tmp_path / "second", **options)
    assert first.specimen.nunique() == 4
    assert (first.area_px / 64**2).between(0.03, 0.65).all()
    for first_path, second_path in zip(first.path, second.path, strict=True):
        assert Image.open(first_path).tobytes() == Image.open(second_path).tobytes()


def test_the_standard_views_are_two_poles_and_five_rings():
    _, pitches = directions(92).T
    assert pd.Series(pitches).value_counts().to_dict() == {-90: 1, -60: 18, -30: 18, 0: 18, 30: 18, 60: 18, 90: 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"px_per_unit": 40}, '`px_per_unit` does not apply unless `scale` is "true"'),
        ({"scale": "true", "px_per_unit": 0}, "`px_per_unit` must be a number above 0"),
        ({"scale": "real"}, "`scale` must be one of"),
        ({"side": 2049}, "`side` must be at most 2048"),
        ({"light": "bright"}, "`light` must be a number"),
        ({"background": "steel"}, "`background` must be a colour"),
    ],
)
def test_arguments_are_checked(tmp_path, options, message):
    with pytest.raises(pb.InputError, match=message):
        pb.render(tmp_path, tmp_path / "out", **options)


def test_r_renders_and_quits_cleanly(rscript, tmp_path):
    trimesh.creation.box().export(tmp_path / "box.stl")
    code = "cat(pybiomass::bm_render(commandArgs(TRUE), tempfile(), 2, side = 32)$volume)"
    assert rscript(code, tmp_path) == "1 1"
