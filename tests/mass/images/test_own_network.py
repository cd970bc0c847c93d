"""A user's own ONNX network: here, one that gives an image's mean colours."""

import json

import numpy as np
import onnx.parser
import pandas as pd
import pytest
from PIL import Image

import pybiomass as pb

INPUT = {"side": 8, "mean": 0, "std": 1}
REGRESSOR = {"task": "regressor", "input": INPUT, "output": "log10", "unit": "g", "residual_sd": 0.2}


def network(path, axes, batch="n"):
    text = f"""<ir_version: 8, opset_import: ["": 17]> mean (float[{batch},3,8,8] x) => (float[] y) {{
        y = ReduceMean <axes = {axes}, keepdims = 0> (x) }}"""
    onnx.save(onnx.parser.parse_model(text.replace("float[]", "float[m]" if 1 in axes else "float[m,3]")), path)
    return path


@pytest.fixture
def colours(tmp_path):
    for name in ("red", "blue"):
        Image.new("RGB", (30, 20), name).save(tmp_path / f"{name}.png")
    return pd.DataFrame({"specimen": ["r", "b"], "path": [str(tmp_path / "red.png"), str(tmp_path / "blue.png")]})


@pytest.mark.parametrize("batch", ["n", 1, 3])
def test_regressor(colours, tmp_path, batch):
    (tmp_path / "n.json").write_text(json.dumps(REGRESSOR))
    pb.from_onnx(network(tmp_path / "n.onnx", [1, 2, 3], batch)).save(tmp_path / "m.pbm")
    model = pb.load(tmp_path / "m.pbm")
    predicted = model.predict(colours)
    np.testing.assert_allclose(predicted.pred_median, 1000 * 10 ** (1 / 3), rtol=1e-5)
    np.testing.assert_allclose(predicted.pred_upper / predicted.pred_median, np.exp(1.959964 * 0.2), rtol=1e-5)
    assert pb.totals(model, colours).biomass_mg[0] == pytest.approx(2000 * 10 ** (1 / 3) * np.exp(0.02), rel=1e-5)


def test_classifier(colours, tmp_path):
    card = {"task": "classifier", "input": INPUT, "output": "logits", "classes": ["red", "green", "blue"]}
    named = pb.from_onnx(network(tmp_path / "n.onnx", [2, 3]), card).predict(colours)
    assert list(named.pred_taxon) == ["red", "blue"]
    np.testing.assert_allclose(named.confidence, np.e / (np.e + 2), rtol=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"input": INPUT | {"side": 16}}, "has the shape"),
        ({"input": {"side": 8}}, "needs `side`"),
        ({"unit": None}, "`unit` must be"),
        ({"task": "classifier"}, "has no field"),
    ],
)
def test_a_wrong_card(tmp_path, change, cause):
    with pytest.raises(pb.InputError, match=cause):
        pb.from_onnx(network(tmp_path / "n.onnx", [1, 2, 3]), REGRESSOR | change)


def test_a_wrong_network(tmp_path):
    with pytest.raises(pb.InputError, match="gives 3 values"):
        pb.from_onnx(network(tmp_path / "n.onnx", [2, 3]), REGRESSOR)
    (tmp_path / "n.onnx").write_bytes(b"half a file")
    with pytest.raises(pb.InputError, match="damaged"):
        pb.from_onnx(tmp_path / "n.onnx", REGRESSOR)
