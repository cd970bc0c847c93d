"""The main paper's three networks, on any timm encoder."""

from __future__ import annotations

from typing import Any

import timm
import torch
from torch import nn

from pybiomass.deep.pretrained import ENCODERS, read_card, weights_file
from pybiomass.errors import InputError
from pybiomass.training.losses import CLASSES, mean_loss
from pybiomass.training.recipe import Job

HIDDEN, _WARM_UP_STEPS = 512, 400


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


def backbone(job: Job) -> nn.Module:
    name, config = timm_config(job.encoder)
    options: dict[str, Any] = {"img_size": job.recipe.side} if config.fixed_input_size else {}
    if job.recipe.pretrained and job.start is None:
        if not config.hf_hub_id:
            raise InputError(f"timm has no pretrained weights for '{job.encoder}'.")
        file = weights_file(config.hf_hub_id, job.encoder, job.encoder_dir)
        options |= {"pretrained": True, "pretrained_cfg_overlay": {"file": str(file.absolute()), "custom_load": False}}
    try:
        return timm.create_model(name, num_classes=0, **options)
    except Exception as error:
        raise InputError(f"'{job.encoder}' could not be built, or its weights are damaged: {error}"[:500]) from error


class Trainable(nn.Module):
    """What the loop trains: it has `encoders`, `features`, `finish` and `loss`, and is made from the training rows."""

    def __init__(self, metadata: torch.Tensor) -> None:
        super().__init__()
        known = metadata if metadata.numel() else torch.zeros(2, 1)
        self.register_buffer("metadata_centre", known.mean(0))
        self.register_buffer("metadata_scale", known.std(0).where(known.std(0) > 1e-4, 1))

    def scaled(self, metadata: torch.Tensor) -> torch.Tensor:
        return (metadata - self.metadata_centre) / self.metadata_scale


class Net(Trainable):
    """An encoder for each view and one for the metadata, joined by a head."""

    def __init__(self, job: Job, metadata: torch.Tensor, targets: torch.Tensor) -> None:
        super().__init__(metadata)
        self.loss_name, outputs, count = (
            CLASSES if job.classes else job.recipe.loss,
            job.classes or 1,
            metadata.shape[1],
        )
        self.encoders = nn.ModuleList(backbone(job) for _ in range(1 + (job.recipe.network == "multi")))
        with torch.no_grad():
            self.width = self.eval().features([torch.zeros(1, 3, job.recipe.side, job.recipe.side)] * 2).shape[1]
        size = 2 * count
        self.metadata = nn.Sequential(nn.Linear(count, size), nn.ReLU(), nn.Linear(size, size)) if size else None
        self.head = nn.Sequential(nn.Linear(self.width + size, outputs))
        if job.recipe.head_layers == 2:
            self.head = nn.Sequential(nn.Linear(self.width + size, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, outputs))
        # The images start with no say, so that the first steps do not scramble the pretrained encoder.
        self.head[0].weight.data[:, : self.width] = 0
        self.register_buffer("target_centre", torch.zeros(1) if job.classes else targets.median()[None])
        self.register_buffer("target_scale", torch.ones(1) if job.classes else targets.std()[None])
        if self.metadata is not None and job.start is None:
            self._warm_up(metadata, targets)

    def _warm_up(self, metadata: torch.Tensor, targets: torch.Tensor) -> None:
        """Fit the head to the metadata alone. In a short run the images would drown it out."""
        assert self.metadata is not None
        optimiser = torch.optim.Adam([*self.metadata.parameters(), *self.head.parameters()], fused=True)
        for step in range(_WARM_UP_STEPS):
            optimiser.param_groups[0]["lr"] = 0.01 * (1 - step / _WARM_UP_STEPS)
            rows = torch.randint(len(targets), (64,))
            optimiser.zero_grad()
            self.loss(self.finish(torch.zeros(64, self.width), metadata[rows]), targets[rows]).backward()
            optimiser.step()

    def loss(self, predicted: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        return mean_loss(self.loss_name, predicted, truth)

    def features(self, views: Any) -> torch.Tensor:
        return torch.cat([encoder(view) for encoder, view in zip(self.encoders, views, strict=False)], 1)

    def finish(self, features: torch.Tensor, metadata: torch.Tensor | None) -> torch.Tensor:
        """The head always runs in float32: a bfloat16 has too few digits for a mass."""
        if self.metadata is not None:
            features = torch.cat([features, self.metadata(self.scaled(metadata))], 1)
        return self.head(features) * self.target_scale + self.target_centre

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The prediction, and the features that tell a familiar image.

        Training teaches an encoder to ignore the light, yet its estimates fail under another. So the features end with
        the mean colours of the image and of its first row.
        """
        features, colours = self.features(inputs), [inputs[0].mean((2, 3)), inputs[0][:, :, 0].mean(2)]
        return self.finish(features, inputs[-1]), torch.cat([features, *colours], 1)
