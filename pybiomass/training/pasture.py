"""A network for pasture, after the fourth-place solution of the CSIRO Image2Biomass competition.

A vision transformer is tuned with low-rank adapters (LoRA). Its features are fused with the auxiliary ones, and each
component of the biomass has its own head.
"""

from __future__ import annotations

from collections.abc import Sequence

import peft
import torch
from torch import nn
from torch.nn import functional

from pybiomass.errors import InputError
from pybiomass.training.networks import Trainable, backbone
from pybiomass.training.recipe import Job

LORA_RANK = 32
FUSED_WIDTH = 512
_HEAD_WIDTH = 128
_DROPOUT = 0.1
_ATTENTION_LAYER = "qkv"  # timm's name for the layers that get adapters
_MOST_SDS = 5  # standardised auxiliary features are winsorized here
_SOFTPLUS_OF_ONE = 0.54  # softplus(0.54) is 1, so a head that gives 0 predicts its component's mean
_LEAST_MEAN_MASS = 1e-6

# These are in units of the mean total mass.
_HUBER_DELTA = 0.2
_LOG_OFFSET = 0.02  # gives an empty quadrat a log


class PastureNet(Trainable):
    """From the two halves of a photograph, which go through one encoder, to the mass of each component."""

    def __init__(self, job: Job, metadata: torch.Tensor, targets: torch.Tensor) -> None:
        super().__init__(metadata)
        encoder = _with_adapters(backbone(job), job.encoder)
        self.encoders = nn.ModuleList([encoder])
        self.has_metadata = metadata.shape[1] > 0
        self.image = _projection(encoder.num_features)
        self.auxiliary = _projection(metadata.shape[1] if self.has_metadata else 1)
        self.fusion = nn.Sequential(nn.Linear(2 * FUSED_WIDTH, FUSED_WIDTH), nn.GELU(), nn.Dropout(_DROPOUT))
        component_count = targets.shape[1]
        self.heads = nn.ModuleList(_component_head() for _ in range(component_count))
        mean_masses = targets.mean(dim=0).clamp(min=_LEAST_MEAN_MASS)
        self.register_buffer("usual", mean_masses)
        self.takes_huber_loss = torch.tensor(job.robust_outputs)

    def features(self, views: Sequence[torch.Tensor]) -> torch.Tensor:
        """The mean of the two halves' features. They are encoded as one batch."""
        (encoder,) = self.encoders
        both_halves = encoder(torch.cat(list(views)))
        return both_halves.unflatten(0, (2, -1)).mean(dim=0)

    def predict(self, features: torch.Tensor, metadata: torch.Tensor | None) -> torch.Tensor:
        """Each head gives a positive multiple of its component's mean mass."""
        if self.has_metadata:
            auxiliary = self.standardised(metadata).clamp(-_MOST_SDS, _MOST_SDS)
        else:
            auxiliary = torch.zeros_like(features[:, :1])
        fused = self.fusion(torch.cat([self.image(features), self.auxiliary(auxiliary)], dim=1))
        outputs = torch.cat([head(fused) for head in self.heads], dim=1)
        return self.usual * functional.softplus(outputs + _SOFTPLUS_OF_ONE)

    def loss(self, predicted: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        """The components' squared errors (Huber's loss for dead matter), plus that of the log of their total.

        Heavy quadrats count for more: one with twice the mean total counts three times as much as an empty one.
        """
        mean_total = self.usual.sum()
        predicted = predicted / mean_total
        truth = truth / mean_total
        # Doubled, Huber's loss equals the squared error where that is small.
        huber = 2 * functional.huber_loss(predicted, truth, reduction="none", delta=_HUBER_DELTA)
        squared = (predicted - truth).square()
        component_loss = torch.where(self.takes_huber_loss.to(truth.device), huber, squared).sum(dim=1)
        true_total = truth.sum(dim=1)
        total_ratio = (predicted.sum(dim=1) + _LOG_OFFSET) / (true_total + _LOG_OFFSET)
        total_loss = total_ratio.log().square()
        weights = 1 + true_total
        return (weights * (component_loss + total_loss)).mean()

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The components' masses and the features, from the two halves and then any auxiliary features."""
        halves = inputs[:2]
        metadata = inputs[-1] if self.has_metadata else None
        features = self.features(halves)
        return self.predict(features, metadata), features


def _with_adapters(encoder: nn.Module, name: str) -> nn.Module:
    """The encoder with its own weights frozen, and a trainable low-rank adapter on each attention layer."""
    if not any(layer.endswith(_ATTENTION_LAYER) for layer, _ in encoder.named_modules()):
        raise InputError(f"LoRA needs a vision transformer, such as 'dinov2_small', and not '{name}'.")
    config = peft.LoraConfig(
        r=LORA_RANK, lora_alpha=LORA_RANK, lora_dropout=_DROPOUT, target_modules=[_ATTENTION_LAYER]
    )
    return peft.inject_adapter_in_model(config, encoder)


def _projection(input_count: int) -> nn.Module:
    return nn.Sequential(nn.Linear(input_count, FUSED_WIDTH), nn.LayerNorm(FUSED_WIDTH), nn.GELU())


def _component_head() -> nn.Module:
    return nn.Sequential(nn.Linear(FUSED_WIDTH, _HEAD_WIDTH), nn.GELU(), nn.Linear(_HEAD_WIDTH, 1))
