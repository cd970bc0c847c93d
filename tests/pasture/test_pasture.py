"""Quadrat photographs."""

import json

import numpy as np
import onnx.parser
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

import pybiomass as pb
from pybiomass.cli import main
from pybiomass.pasture.correction import corrected, nested_gain
from pybiomass.pasture.targets import Targets

GREEN, STRAW, EARTH = (60, 140, 40), (200, 180, 120), (90, 60, 40)


@pytest.fixture(scope="module")
def sward(tmp_path_factory):
    """Simulated photographs whose masses follow their cover, and their wide table."""
    folder, rng, rows = tmp_path_factory.mktemp("sward"), np.random.default_rng(0), []
    for number in range(40):
        shares = rng.dirichlet([2, 2, 2])
        cells = rng.choice(3, (16, 32), p=shares).repeat(4, 0).repeat(4, 1)
        Image.fromarray(np.uint8([GREEN, STRAW, EARTH])[cells]).save(folder / f"{number:03}.png")
        rows.append((f"{number:03}.png", f"2020-01-{number % 8 + 1:02}", *(100 * shares[:2] * rng.normal(1, 0.05, 2))))
    pd.DataFrame(rows, columns=["photo", "Date", "grass (g)", "dead (g)"]).to_csv(folder / "wide.csv", index=False)
    return folder


def test_the_competitions_table_and_score(real_data):
    quadrats = pb.read_pasture(real_data / "pasture" / "train.csv")
    assert (len(quadrats), quadrats.flag_missing_image.sum()) == (357, 357 - 118)
    long = quadrats.filter(regex="_g$").melt(var_name="component", value_name="observed")
    means = long.assign(pred_mean=long.groupby("component")["observed"].transform("mean"))
    assert pb.pasture_metrics(means).r_squared[0] == pytest.approx(0.24, abs=0.005)


def test_the_head_on_supplied_features(real_data):
    folder = real_data / "pasture"
    names = pd.Series((folder / "dinov2_features.paths.txt").read_text().split()).str.extract(r"(ID\d+)")[0]
    features = pd.DataFrame(np.load(folder / "dinov2_features.npy"), names).add_prefix("feature_")
    quadrats = pb.read_pasture(folder / "train.csv").join(features, on="image")
    held_out = pb.cross_validate_pasture(quadrats)
    assert held_out.merge(quadrats[["image", "Sampling_Date"]]).groupby("Sampling_Date").fold.nunique().max() == 1
    scores = pb.pasture_metrics(held_out).iloc[0]
    assert scores.r_squared > 0.66
    assert 0.92 < scores.coverage < 0.98
    wide = held_out.pivot(index="image", columns="component", values="pred_mean")
    assert wide.min(axis=None) >= 0
    np.testing.assert_allclose(wide.Dry_Green_g + wide.Dry_Clover_g, wide.GDM_g, rtol=1e-12)
    np.testing.assert_allclose(wide.GDM_g + wide.Dry_Dead_g, wide.Dry_Total_g, rtol=1e-12)


def test_faults_are_reported_by_image(sward):
    rows = [("000", 1, 2, 3), ("001", 1, 2, 9), ("002", 1, 2, 3), ("002", 1, 2, 3), ("003", 1, 2, 3), ("003", 2, 1, 3)]
    table = pd.DataFrame([*rows, ("lost", 1, 2, 3)], columns=["path", "green_g", "dead_g", "Total_g"])
    with pytest.warns(pb.DataWarning) as said:
        read = pb.read_pasture(table.assign(path=str(sward) + "/" + table.path + ".png"))
    flagged = {name: list(read.image[read[name]]) for name in read.filter(like="flag_")}
    expected = {"missing_image": ["lost"], "repeated": ["002", "003"], "bad_mass": ["003"], "sum_mismatch": ["001"]}
    assert flagged == {f"flag_{name}": images for name, images in expected.items()}
    assert len(said) == 4


def test_the_whole_path_at_the_command_line(sward, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (sward / "test.csv").write_text("sample_id,image_path,target_name\n007__total,007.png,dead (g)\n")
    for line in (
        f"fit-pasture {sward}/wide.csv --encoder resnet18 --out m.pbm",
        f"predict-pasture m.pbm {sward}/test.csv --submission s.csv",
        f"report-pasture m.pbm {sward}/wide.csv --out r.html",
    ):
        assert main(line.split()) == 0
    assert list(pd.read_csv("s.csv").sample_id) == ["007__grass (g)", "007__dead (g)", "007__total"]
    about = pb.load("m.pbm").glance().iloc[0]
    assert (about.split, about.r_squared > 0.9, "cover_green" in about.auxiliary) == ("Date", True, True)
    assert "canopy" not in about.auxiliary


def test_lora(sward, tmp_path):
    quadrats = pb.read_pasture(sward / "wide.csv")
    pb.fit_pasture(quadrats, method="lora", side=56, epochs=8, device="cpu").save(tmp_path / "m.pbm")
    model = pb.load(tmp_path / "m.pbm")
    assert model.glance().export_error[0] <= 1e-4
    assert model.glance().r_squared[0] > 0.7
    assert b"lora_A" in model.network.graph
    wide = model.predict(quadrats).pred_mean.to_numpy().reshape(-1, 3)
    np.testing.assert_allclose(wide[:, :2].sum(axis=1), wide[:, 2])


@pytest.mark.parametrize("through", ["networks", "files"])
def test_a_scene_of_known_geometry(tmp_path, through):
    """Soil 100 away; grass 10 high on a quarter of it, and 30 high on an eighth; clover 5 high on an eighth."""
    mask = np.repeat([0, 1, 1, 2], [16, 8, 4, 4])[None].repeat(32, 0).astype(np.uint8)
    depth = np.repeat([100, 90, 70, 95], [16, 8, 4, 4])[None].repeat(32, 0).astype(np.uint16)
    classes, table = ["soil", "grass", "clover"], pd.DataFrame({"path": [str(tmp_path / "scene.png")]})
    # The brightest colour is the class, and its level the depth.
    Image.fromarray((np.eye(3)[mask] * depth[..., None]).astype(np.uint8)).save(tmp_path / "scene.png")
    if through == "files":
        Image.fromarray(mask).save(tmp_path / "mask.png")
        Image.fromarray(depth.repeat(2, 1)).save(tmp_path / "depth.png")
        table, options = (
            table.assign(mask_path=str(tmp_path / "mask.png"), depth_path=str(tmp_path / "depth.png")),
            {"classes": classes},
        )
    else:
        nodes = {"segmenter": ("1,3,32,32", "Identity (x)"), "depth": ("1,1,32,32", "ReduceMax <axes = [1]> (x)")}
        for task, (shape, node) in nodes.items():
            text = (
                f'<ir_version: 8, opset_import: ["": 17]> g (float[1,3,32,32] x) => (float[{shape}] y) {{ y = {node} }}'
            )
            onnx.save(onnx.parser.parse_model(text), tmp_path / f"{task}.onnx")
            card = {"task": task, "classes": classes, "input": {"side": 32, "mean": 0, "std": 1 / 255}}
            (tmp_path / f"{task}.json").write_text(json.dumps(card))
        options = {"segmenter": tmp_path / "segmenter.onnx", "depth_model": tmp_path / "depth.onnx"}
    expected = {"cover_soil": 1 / 2, "cover_grass": 3 / 8, "cover_clover": 1 / 8, "volume_grass": 10 / 4 + 30 / 8}
    expected |= {"volume_clover": 5 / 8, "canopy_height": 55 / 4, "canopy_skewness": stats.skew([10, 10, 30, 5])}
    expected |= {"entropy_green": stats.entropy([5, 2, 1], base=2), "shadow_ratio": 5 / 8}
    assert pb.measure_pasture(table, **options).iloc[0][list(expected)].to_dict() == pytest.approx(expected, rel=1e-5)


def test_cover_by_colour(sward):
    found, pixels = (
        pb.measure_pasture(pb.read_pasture(sward / "wide.csv")[:1]),
        np.asarray(Image.open(sward / "000.png")),
    )
    expected = [(pixels == colour).all(axis=2).mean() for colour in (GREEN, STRAW, EARTH)]
    assert list(found.iloc[0][["cover_green", "cover_dead", "cover_soil"]]) == expected


@pytest.mark.parametrize("bias", [0, 6])
def test_post_processing_is_kept_only_for_a_real_gain(bias):
    rng, targets = np.random.default_rng(1), Targets(["a", "b"], {"total": ["a", "b"]})
    parts = rng.uniform(20, 60, (5, 2, 60, 2))
    folds = [[(each, each + rng.normal(bias, 5, each.shape)) for each in fold] for fold in parts]
    assert nested_gain(folds, targets, 0)[1] == bool(bias)
    np.testing.assert_array_equal(corrected(parts[0, 0], np.zeros(10)), parts[0, 0])
