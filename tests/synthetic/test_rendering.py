"""Meshes to frames."""

import numpy as np
import pandas as pd
import pytest
import trimesh
from PIL import Image

import pybiomass as pb
from pybiomass.synthetic.studio import directions


def test_spheres_keep_their_true_scale(tmp_path):
    (tmp_path / "balls").mkdir()
    trimesh.creation.icosphere(4, 2).apply_translation([9, 0, 5]).export(tmp_path / "balls" / "large.stl")
    trimesh.creation.icosphere(4, 1).export(tmp_path / "balls" / "small.ply")
    (tmp_path / "broken.glb").write_text("not a mesh")
    (tmp_path / "empty.obj").touch()
    with pytest.warns(pb.DataWarning, match="skipped") as said:
        frames = pb.render(tmp_path, tmp_path / "out", 3, scale="true", px_per_unit=40, background="#203050")
    assert all(name in "".join(str(warning.message) for warning in said) for name in ("broken.glb", "empty.obj"))
    assert set(frames.taxon) == {"balls"}
    radius = np.repeat([2, 1], 3)
    for table in (frames, pb.measure(tmp_path / "out" / "frames.csv")):
        np.testing.assert_allclose(table.area_px, np.pi * (40 * radius) ** 2, rtol=0.01)
    np.testing.assert_allclose(pb.summarize(frames).volume, 4 / 3 * np.pi * np.array([8, 1]), rtol=0.01)


@pytest.mark.parametrize("suffix", ["obj", "glb"])
def test_a_texture_is_the_right_way_up(tmp_path, suffix):
    sheet = trimesh.Trimesh([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [[0, 1, 2], [0, 2, 3]])
    texture = np.zeros((8, 8, 3), np.uint8)
    texture[:4, :4, 0], texture[:4, 4:, 1], texture[4:, :, 2] = 255, 255, 255
    sheet.visual = trimesh.visual.TextureVisuals(sheet.vertices[:, :2], image=Image.fromarray(texture))
    sheet.export(tmp_path / f"sheet.{suffix}")
    frames = pb.render(tmp_path / f"sheet.{suffix}", tmp_path / "out", 1, side=64)
    image = np.asarray(Image.open(frames.path[0]))
    assert [image[y, x].argmax() for y, x in ((22, 22), (22, 42), (42, 32))] == [0, 1, 2]
    assert frames.volume.isna().all()


def test_real_meshes(real_data, tmp_path):
    options = {"side": 64, "light": "varied", "background": "varied"}
    first, second = (pb.render(real_data / "meshes", tmp_path / name, 2, **options) for name in "ab")
    assert first.specimen.nunique() == 4
    assert first.area_px.between(0.03 * 64**2, 0.65 * 64**2).all()
    assert all(Image.open(a).tobytes() == Image.open(b).tobytes() for a, b in zip(first.path, second.path, strict=True))


def test_the_papers_angles():
    counts = pd.Series(directions(92)[:, 1]).value_counts().sort_index()
    assert counts.to_dict() == {-90: 1, -60: 18, -30: 18, 0: 18, 30: 18, 60: 18, 90: 1}


def test_r_renders_and_quits_cleanly(rscript, tmp_path):
    trimesh.creation.box().export(tmp_path / "box.stl")
    code = "cat(pybiomass::bm_render(commandArgs(TRUE), tempfile(), 2, side = 32)$volume)"
    assert rscript(code, tmp_path) == "1 1"
