"""Export the pretrained encoders as ONNX graphs without weights, and write their cards.

Usage: python models/export.py   (needs the `train` extra)

Every parameter keeps the name that it has in the hub's safetensors file and is marked as stored elsewhere, so that
ONNX Runtime can be handed the hub's own weights. Each graph is checked against PyTorch.
"""

from __future__ import annotations

import hashlib
import json
from pathlib import Path

import onnx
import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from torch import nn

from pybiomass.deep.pretrained import HUB_FILE, PARAMETER_PREFIX, EncoderCard, encoder_graph
from pybiomass.training.export import TOLERANCE, disagreement, to_onnx

HERE = Path(__file__).parent
SIDE = 224
OUTPUTS = ["early", "middle", "late"]
# Each encoder's name in timm, and the commit of its repository on the hub.
SOURCES = {
    "resnet18": ("resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf"),
    "efficientnet_b0": ("efficientnet_b0.ra_in1k", "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a"),
    "dinov2_small": ("vit_small_patch14_dinov2.lvd142m", "4610ca143709d58a633b6397a74412c2c3842454"),
}


class Convolutional(nn.Module):
    """A convolutional network's feature maps at its last three resolutions, each averaged over the image."""

    any_size = True

    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net  # this name is the PARAMETER_PREFIX

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        (images,) = inputs
        # `late` has the resolution of the last stage, and has been through whatever layers follow that.
        late, (early, middle, _) = self.net.forward_intermediates(images, indices=3)
        return tuple(feature_map.mean(dim=(2, 3)) for feature_map in (early, middle, late))


class Transformer(nn.Module):
    """A vision transformer's mean patch two thirds of the way through and at the end, and its class token."""

    any_size = False
    early_blocks = 8  # of 12

    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net  # this name is the PARAMETER_PREFIX
        # The position embeddings were learnt on a larger grid of patches. Resampling them is a linear map, so it is one
        # small matrix, applied from both sides. The graph can then take the hub's embeddings as they are.
        old_side, _ = net.patch_embed.grid_size
        patch_side, _ = net.patch_embed.patch_size
        identity = torch.eye(old_side)[None, None]
        resampling = nn.functional.interpolate(identity, (SIDE // patch_side, old_side), mode="bicubic", antialias=True)
        self.register_buffer("resampling", resampling[0, 0])

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        (images,) = inputs
        net = self.net
        early_tokens = net.blocks[: self.early_blocks](self._tokens(images))
        last_tokens = net.norm(net.blocks[self.early_blocks :](early_tokens))
        early_patches = net.norm(early_tokens)[:, 1:].mean(dim=1)
        last_patches = last_tokens[:, 1:].mean(dim=1)
        class_token = last_tokens[:, 0]
        return early_patches, last_patches, class_token

    def _tokens(self, images: torch.Tensor) -> torch.Tensor:
        """The class token and then each patch, with their position embeddings: (images, tokens, channels)."""
        net = self.net
        old_side = self.resampling.shape[1]
        old_positions = net.pos_embed[0, 1:].T.reshape(-1, old_side, old_side)
        patches = net.patch_embed.proj(images) + self.resampling @ old_positions @ self.resampling.T
        class_token = (net.cls_token + net.pos_embed[:, :1]).expand(images.shape[0], -1, -1)
        return torch.cat([class_token, patches.flatten(2).mT], dim=1)


def export(name: str, timm_name: str, revision: str) -> None:
    """Write an encoder's graph and card."""
    source = f"timm/{timm_name}"
    weights_file = Path(hf_hub_download(source, HUB_FILE, revision=revision))
    net = timm.create_model(timm_name, pretrained=True, pretrained_cfg_overlay={"file": str(weights_file)})
    encoder = Transformer(net) if timm_name.startswith("vit") else Convolutional(net)
    encoder.eval()
    images = torch.rand(2, 3, SIDE, SIDE)

    free_axes = (0, 2, 3) if encoder.any_size else (0,)
    model = to_onnx(encoder, {"images": images.numpy()}, OUTPUTS, free_axes)
    remove_weights(model, weights_file)
    onnx.save(model, HERE / f"{name}.onnx")
    card = make_card(encoder, source, revision, weights_file, images)
    (HERE / f"{name}.json").write_text(json.dumps(card, indent=2) + "\n", "utf-8", newline="\n")
    check(name, encoder, images)


def remove_weights(model: onnx.ModelProto, weights_file: Path) -> None:
    """Take out of the graph the tensors that are in the hub's file."""
    weights = load_file(weights_file)
    for tensor in model.graph.initializer:
        if tensor.name.removeprefix(PARAMETER_PREFIX) in weights:
            onnx.external_data_helper.set_external_data(tensor, HUB_FILE)
            tensor.ClearField("raw_data")


def make_card(
    encoder: Convolutional | Transformer, source: str, revision: str, weights_file: Path, images: torch.Tensor
) -> EncoderCard:
    config = encoder.net.pretrained_cfg
    with torch.no_grad():
        feature_counts = [output.shape[1] for output in encoder(images)]
    return {
        "task": "encoder",
        "source": source,
        "revision": revision,
        "licence": config.get("license") or "apache-2.0",
        "weights": {"file": weights_file.name, "sha256": hashlib.sha256(weights_file.read_bytes()).hexdigest()},
        "input": {"side": SIDE, "mean": list(config["mean"]), "std": list(config["std"])},
        "any_size": encoder.any_size,
        "outputs": dict(zip(OUTPUTS, feature_counts, strict=True)),
    }


def check(name: str, encoder: nn.Module, images: torch.Tensor) -> None:
    """Load the graph that was written, as a user's program would, and compare it with PyTorch."""
    error = disagreement(encoder, encoder_graph(name, encoder_dir=None), {"images": images.numpy()})
    print(f"{name}: at most {error:.1e} from PyTorch")
    if error > TOLERANCE:
        raise SystemExit(f"{name} does not agree with PyTorch.")


def main() -> None:
    for name, (timm_name, revision) in SOURCES.items():
        export(name, timm_name, revision)


if __name__ == "__main__":
    main()
