"""The main paper's three networks, on any timm encoder."""

from __future__ import annotations

from typing import Any

import timm
import torch
from torch import nn

from pybiomass.deep.pretrained import ENCODERS, read_card, weights_file
from pybiomass.errors import InputError
from pybiomass.training.recipe import Job

HIDDEN = 512


def timm_config(encoder: str) -> tuple[str, Any]:
    """timm's own name for an encoder, and its settings."""
    name = read_card(encoder)["source"].removeprefix("timm/") if encoder in ENCODERS else encoder
    try:
        config = timm.get_pretrained_cfg(name, allow_unregistered=False) if timm.is_model(name) else None
    except RuntimeError:
        config = None
    if config is None:
        raise InputError(f"`encoder` must be the name of one of timm's networks, such as 'resnet18'; not {encoder!r}.")
    return name, config


def _backbone(job: Job) -> nn.Module:
    name, config = timm_config(job.encoder)
    options: dict[str, Any] = {"img_size": job.recipe.side} if config.fixed_input_size else {}
    if job.recipe.pretrained and job.start is None:
        if not config.hf_hub_id:
            raise InputError(f"timm has no pretrained weights for '{job.encoder}'.")
        file = weights_file(config.hf_hub_id, job.encoder, job.weights)
        options |= {"pretrained": True, "pretrained_cfg_overlay": {"file": str(file.absolute()), "custom_load": False}}
    try:
        return timm.create_model(name, num_classes=0, **options)
    except Exception as error:
        raise InputError(f"'{job.encoder}' could not be built, or its weights are damaged: {error}"[:500]) from error


class Net(nn.Module):
    """An encoder for each view and one for the metadata, joined by a head."""

    def __init__(self, job: Job, outputs: int, metadata: int) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(_backbone(job) for _ in range(1 + (job.recipe.network == "multi")))
        with torch.no_grad():
            self.width = self.eval().features([torch.zeros(1, 3, job.recipe.side, job.recipe.side)] * 2).shape[1]
        size = 2 * metadata
        self.metadata = nn.Sequential(nn.Linear(metadata, size), nn.ReLU(), nn.Linear(size, size)) if size else None
        self.head = nn.Sequential(nn.Linear(self.width + size, outputs))
        if job.recipe.head_layers == 2:
            self.head = nn.Sequential(nn.Linear(self.width + size, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, outputs))
        # The images start with no say, so that the first steps do not scramble the pretrained encoder.
        self.head[0].weight.data[:, : self.width] = 0
        self.register_buffer("metadata_centre", torch.zeros(max(metadata, 1)))
        self.register_buffer("metadata_scale", torch.ones(max(metadata, 1)))
        self.register_buffer("target_centre", torch.zeros(1))
        self.register_buffer("target_scale", torch.ones(1))

    def features(self, views: Any) -> torch.Tensor:
        return torch.cat([encoder(view) for encoder, view in zip(self.encoders, views, strict=False)], 1)

    def finish(self, features: torch.Tensor, metadata: torch.Tensor | None) -> torch.Tensor:
        """The head always runs in float32: a bfloat16 has too few digits for a mass."""
        if self.metadata is not None:
            features = torch.cat([features, self.metadata((metadata - self.metadata_centre) / self.metadata_scale)], 1)
        return self.head(features) * self.target_scale + self.target_centre

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The prediction, and the features that tell a familiar image.

        Training teaches an encoder to ignore the light, yet its estimates fail under another. So the features end with
        the mean colours of the image and of its first row.
        """
        features, colours = self.features(inputs), [inputs[0].mean((2, 3)), inputs[0][:, :, 0].mean(2)]
        return self.finish(features, inputs[-1]), torch.cat([features, *colours], 1)
