"""Write a small model of each kind, on simulated data, with what it predicts.

Run it once for each new format version, and never again for that version: the files stand for what users have stored.

Usage: python tests/models/make.py
"""

import tempfile
from pathlib import Path

import numpy as np
import onnx.parser
import pandas as pd
from PIL import Image, ImageDraw

import pybiomass as pb
from pybiomass.io.archive import FORMAT_VERSION


def blobs(folder):
    """Simulated ellipses, as a table that serves every kind of model. Nothing in it is random."""
    rows = []
    for n in range(24):
        width, height, taxon = 20 + n * 7 % 30, 14 + n * 5 % 17, "abc"[n % 3]
        image = Image.new("RGB", (96, 96), (30, 50, 90))
        ImageDraw.Draw(image).ellipse([20, 30, 20 + width, 30 + height], (90 + 60 * (n % 3), 200, 80))
        image.save(path := Path(folder) / f"{n}.png")
        area = np.pi / 4 * width * height
        mass = area**1.3 * (1 + n % 3) * (1 + 0.1 * np.sin(n)) / 1e4
        rows.append((str(n), str(path), taxon, str(n % 4), area, mass, 10 * mass, area / 50))
    return pd.DataFrame(rows, columns=["specimen", "path", "taxon", "site", "area_px", "mass_mg", "green_g", "dead_g"])


def predictions(model, table):
    found = model.predict(table.assign(image=table.specimen) if model.kind == "pasture" else table)
    return found.filter(["pred_mean", "pred_lower", "confidence"]).to_numpy().ravel()[:12]


def models(table, folder):
    text = '<ir_version: 8, opset_import: ["": 17]> g (float[n,3,8,8] x) => (float[n] y) {'
    onnx.save(onnx.parser.parse_model(text + "y = ReduceMean <axes = [1,2,3], keepdims = 0> (x)}"), f"{folder}/n.onnx")
    card = {"task": "regressor", "input": {"side": 8, "mean": 0, "std": 1}, "output": "log", "unit": "mg"}
    equation = {"taxon": list("abc"), "a": -9, "b": 1.3, "log_base": "e", "predictor": "area_px", "residual_sd": 0.2}
    tiny = {"encoder": "test_efficientnet", "pretrained": False, "side": 32, "epochs": 1, "head_layers": 1}
    yield pb.fit(table)
    yield pb.fit(table, "log(mass_mg) ~ log(area_px) + (1 | taxon)")
    yield pb.from_equations(pd.DataFrame(equation))
    yield pb.recalibrate(pb.fit(table), table[:5].assign(area_px=2 * table.area_px))
    yield pb.from_onnx(f"{folder}/n.onnx", card | {"residual_sd": 0.2})
    yield pb.fit(table, method="deep", encoder="resnet18", by="site")
    yield pb.fit(table, method="cnn", **tiny)
    yield pb.fit_classifier(table, encoder="resnet18")
    yield pb.fit_pasture(table.assign(image=table.specimen), encoder="resnet18")


if __name__ == "__main__":
    out = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
    out.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        table, expected = blobs(scratch), {}
        for model in models(table, scratch):
            model.save(out / f"{model.kind}.pbm")
            expected[model.kind] = predictions(model, table)
    pd.DataFrame(expected).to_csv(out / "predictions.csv", index=False)
