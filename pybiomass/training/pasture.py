"""The pasture write-up's network: a vision transformer with LoRA, learned fusion, and a head for each component."""

from __future__ import annotations

from typing import Any

import peft
import torch
from torch import nn
from torch.nn import functional

from pybiomass.errors import InputError
from pybiomass.training.networks import Trainable, backbone
from pybiomass.training.recipe import Job

RANK, FUSED = 32, 512


class PastureNet(Trainable):
    """Both halves of a photograph go through one encoder."""

    def __init__(self, job: Job, metadata: torch.Tensor, targets: torch.Tensor) -> None:
        super().__init__(metadata)
        encoder = backbone(job)
        if not any(name.endswith("qkv") for name, _ in encoder.named_modules()):
            raise InputError(f"LoRA needs a vision transformer, such as 'dinov2_small', and not '{job.encoder}'.")
        adapters = peft.LoraConfig(r=RANK, lora_alpha=RANK, lora_dropout=0.1, target_modules=["qkv"])
        self.encoders = nn.ModuleList([peft.inject_adapter_in_model(adapters, encoder)])
        widths = encoder.num_features, max(metadata.shape[1], 1)
        self.image, self.auxiliary = (
            nn.Sequential(nn.Linear(n, FUSED), nn.LayerNorm(FUSED), nn.GELU()) for n in widths
        )
        self.fusion = nn.Sequential(nn.Linear(2 * FUSED, FUSED), nn.GELU(), nn.Dropout(0.1))
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Linear(FUSED, FUSED // 4), nn.GELU(), nn.Linear(FUSED // 4, 1)) for _ in targets.T
        )
        self.has_metadata = metadata.shape[1] > 0
        self.register_buffer("usual", targets.mean(0).clamp(min=1e-6))
        self.robust = torch.tensor(job.robust_outputs)

    def features(self, views: Any) -> torch.Tensor:
        return self.encoders[0](torch.cat(list(views[:2]))).unflatten(0, (2, -1)).mean(0)

    def finish(self, features: torch.Tensor, metadata: torch.Tensor) -> torch.Tensor:
        known = self.scaled(metadata).clamp(-5, 5) if self.has_metadata else torch.zeros_like(features[:, :1])
        fused = self.fusion(torch.cat([self.image(features), self.auxiliary(known)], 1))
        return self.usual * functional.softplus(torch.cat([head(fused) for head in self.heads], 1) + 0.54)  # 1 at 0

    def loss(self, predicted: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        """Squared errors, Huber's for dead matter, and the total's in log space. Heavy quadrats count for more.

        Masses are in units of the mean total, and a quadrat of twice that counts three times as much as an empty one.
        """
        predicted, truth = predicted / self.usual.sum(), truth / self.usual.sum()
        huber = 2 * functional.huber_loss(predicted, truth, reduction="none", delta=0.2)
        parts = torch.where(self.robust.to(truth.device), huber, (predicted - truth).square()).sum(1)
        total = ((predicted.sum(1) + 0.02) / (truth.sum(1) + 0.02)).log().square()
        return ((1 + truth.sum(1)) * (parts + total)).mean()

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        features = self.features(inputs)
        return self.finish(features, inputs[-1]), features
