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

ANIMALS = 24
STORED_ROWS = 12
MEAN_BRIGHTNESS = """
<ir_version: 8, opset_import: ["": 17]>
g (float[n,3,8,8] x) => (float[n] y) {y = ReduceMean <axes = [1,2,3], keepdims = 0> (x)}
"""


def blob(number, folder):
    width = 20 + number * 7 % 30
    height = 14 + number * 5 % 17
    taxon = number % 3
    image = Image.new("RGB", (96, 96), (30, 50, 90))
    ImageDraw.Draw(image).ellipse([20, 30, 20 + width, 30 + height], (90 + 60 * taxon, 200, 80))
    path = Path(folder) / f"{number}.png"
    image.save(path)

    area = np.pi / 4 * width * height
    mass = area**1.3 * (1 + taxon) * (1 + 0.1 * np.sin(number)) / 1e4
    return {
        "specimen": str(number),
        "path": str(path),
        "taxon": "abc"[taxon],
        "site": str(number % 4),
        "area_px": area,
        "mass_mg": mass,
        "green_g": 10 * mass,
        "dead_g": area / 50,
    }


def blobs(folder):
    """Simulated ellipses, as a table that serves every kind of model. Nothing in it is random."""
    return pd.DataFrame([blob(number, folder) for number in range(ANIMALS)])


def predictions(model, table):
    found = model.predict(table.assign(image=table.specimen) if model.kind == "pasture" else table)
    return found.filter(["pred_median", "pred_mean", "confidence"])[:STORED_ROWS]


def models(table, folder):
    network = Path(folder) / "network.onnx"
    onnx.save(onnx.parser.parse_model(MEAN_BRIGHTNESS), network)
    card = {"task": "regressor", "input": {"side": 8, "mean": 0, "std": 1}, "output": "log", "unit": "mg"}
    equation = {"taxon": list("abc"), "a": -9, "b": 1.3, "log_base": "e", "predictor": "area_px", "residual_sd": 0.2}
    tiny = {"encoder": "test_efficientnet", "pretrained": False, "side": 32, "epochs": 1, "head_layers": 1}
    yield pb.fit(table)
    yield pb.fit(table, "log(mass_mg) ~ log(area_px) + (1 | taxon)")
    yield pb.from_equations(pd.DataFrame(equation))
    yield pb.recalibrate(pb.fit(table), table[:5].assign(area_px=2 * table.area_px))
    yield pb.from_onnx(network, card | {"residual_sd": 0.2})
    yield pb.fit(table, method="deep", encoder="resnet18", by="site")
    yield pb.fit(table, method="cnn", **tiny)
    yield pb.fit_classifier(table, encoder="resnet18")
    yield pb.fit_pasture(table.assign(image=table.specimen), encoder="resnet18")


def write_predictions(out, table):
    """What the models in a folder predict, by the version that is installed."""
    by_kind = {path.stem: predictions(pb.load(path, "cpu"), table) for path in sorted(out.glob("*.pbm"))}
    pd.concat(by_kind, names=["kind", "row"]).to_csv(out / "predictions.csv")


def main():
    out = Path(__file__).parent / f"format-{FORMAT_VERSION}"
    out.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        table = blobs(scratch)
        for model in models(table, scratch):
            model.save(out / f"{model.kind}.pbm")
        write_predictions(out, table)


if __name__ == "__main__":
    main()
