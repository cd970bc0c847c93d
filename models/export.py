"""Export the pretrained encoders as ONNX graphs without weights, and write their cards.

Usage: python models/export.py   (needs the `train` extra)

Every parameter keeps the name that it has in the hub's safetensors file and is marked as stored elsewhere, so that
ONNX Runtime can be handed the hub's own weights. Each graph is checked against PyTorch.
"""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from pybiomass.deep.pretrained import encoder_graph
from pybiomass.training.export import TOLERANCE, disagreement, to_onnx

HERE = Path(__file__).parent
SIDE = 224
ENCODERS = {
    "resnet18": "resnet18.a1_in1k",
    "efficientnet_b0": "efficientnet_b0.ra_in1k",
    "dinov2_small": "vit_small_patch14_dinov2.lvd142m",
}


class Pooled(torch.nn.Module):
    """A convolutional network's last three resolutions, each averaged over the image."""

    def __init__(self, net: Any) -> None:
        super().__init__()
        self.net = net

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        last, stages = self.net.forward_intermediates(inputs[0], indices=3)
        return tuple(stage.mean((2, 3)) for stage in (*stages[:2], last))


class Tokens(torch.nn.Module):
    """A vision transformer's mean patch two thirds of the way through and at the end, and its class token."""

    def __init__(self, net: Any) -> None:
        super().__init__()
        self.net = net
        # The positions were learnt on a larger grid. Resampling them is one small matrix, applied from both sides.
        old, new = net.patch_embed.grid_size[0], SIDE // net.patch_embed.patch_size[0]
        resampling = torch.nn.functional.interpolate(
            torch.eye(old)[None, None], (new, old), mode="bicubic", antialias=True
        )
        self.register_buffer("resampling", resampling[0, 0])

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        (images,), net, old = inputs, self.net, self.resampling.shape[1]
        grid = net.pos_embed[0, 1:].T.reshape(-1, old, old)
        patches = net.patch_embed.proj(images) + self.resampling @ grid @ self.resampling.T
        first = (net.cls_token + net.pos_embed[:, :1]).expand(images.shape[0], -1, -1)
        middle = net.blocks[:8](torch.cat([first, patches.flatten(2).mT], 1))
        last = net.norm(net.blocks[8:](middle))
        return net.norm(middle)[:, 1:].mean(1), last[:, 1:].mean(1), last[:, 0]


def export(name: str, source: str) -> None:
    net = timm.create_model(source, pretrained=True).eval()
    encoder = (Tokens if "vit" in source else Pooled)(net).eval()
    file = Path(hf_hub_download(f"timm/{source}", "model.safetensors"))
    weights, images = load_file(file), torch.rand(2, 3, SIDE, SIDE)
    outputs = ["early", "middle", "late"]
    graph = to_onnx(encoder, {"images": images.numpy()}, outputs, (0,) if "vit" in source else (0, 2, 3))
    onnx.save(without_weights(graph, weights), HERE / f"{name}.onnx")
    with torch.no_grad():
        expected = [part.numpy() for part in encoder(images)]
    card = {
        "task": "encoder",
        "source": f"timm/{source}",
        "licence": net.pretrained_cfg.get("license") or "apache-2.0",
        "weights": {"file": file.name, "sha256": hashlib.sha256(file.read_bytes()).hexdigest()},
        "input": {"side": SIDE, "mean": list(net.pretrained_cfg["mean"]), "std": list(net.pretrained_cfg["std"])},
        "any_size": "vit" not in source,
        "outputs": {output: part.shape[1] for output, part in zip(outputs, expected, strict=True)},
    }
    (HERE / f"{name}.json").write_text(json.dumps(card, indent=2) + "\n")
    error = disagreement(encoder, encoder_graph(name, None), {"images": images.numpy()})
    print(f"{name}: at most {error:.1e} from PyTorch")
    if error > TOLERANCE:
        raise SystemExit(f"{name} does not agree with PyTorch.")


def without_weights(model: onnx.ModelProto, weights: dict[str, np.ndarray]) -> onnx.ModelProto:
    """The graph with the hub's tensors left out."""
    for tensor in model.graph.initializer:
        if tensor.name.removeprefix("net.") in weights:
            onnx.external_data_helper.set_external_data(tensor, "model.safetensors")
            tensor.ClearField("raw_data")
    return model


if __name__ == "__main__":
    for encoder_name, timm_name in ENCODERS.items():
        export(encoder_name, timm_name)
