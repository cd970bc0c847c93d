"""The three networks of "Computer vision-based estimation of invertebrate biomass", on any of timm's encoders.

The names of a network's modules and buffers are those of the weights in its ONNX graph and its checkpoints. Renaming
one would keep stored models from being fine-tuned.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import timm
import torch
from timm.models import PretrainedCfg
from torch import nn

from pybiomass.deep.pretrained import ENCODERS, read_card, weights_file
from pybiomass.errors import InputError
from pybiomass.training.losses import CROSS_ENTROPY, mean_loss
from pybiomass.training.recipe import Job

HIDDEN_WIDTH = 512  # of a head of two layers
_LEAST_METADATA_SD = 1e-4  # a column that varies less is taken to be constant, and is not scaled
_LONGEST_MESSAGE = 500  # characters; timm's own can list every parameter

_WARM_UP_STEPS = 400
_WARM_UP_BATCH_SIZE = 64
_WARM_UP_LEARNING_RATE = 0.01


class TimmEncoder(NamedTuple):
    name: str  # as timm knows it
    config: PretrainedCfg
    revision: str | None  # the commit on the hub, if the user named one


def timm_encoder(encoder: str) -> TimmEncoder:
    """Look up one of the shipped encoders, or any other of timm's networks. A commit may follow, after an @."""
    name, pinned, revision = encoder.partition("@")
    if pinned and not re.fullmatch("[0-9a-f]{40}", revision):
        raise InputError(f"After its @, `encoder` must have the 40 characters of a commit; not {revision!r}.")
    if name in ENCODERS:
        name = read_card(name)["source"].removeprefix("timm/")
    config = _registered_config(name)
    if config is None:
        raise InputError(f"`encoder` must be the name of one of timm's networks, such as 'resnet18'; not {encoder!r}.")
    return TimmEncoder(name, config, revision or None)


def _registered_config(name: str) -> PretrainedCfg | None:
    if not timm.is_model(name):
        return None
    try:
        return timm.get_pretrained_cfg(name, allow_unregistered=False)
    except RuntimeError:  # timm knows the architecture, but not the tag after its dot
        return None


def backbone(job: Job) -> nn.Module:
    """The job's encoder, which gives a row of features for each image."""
    name, config, revision = timm_encoder(job.encoder)
    options: dict[str, Any] = {}
    if config.fixed_input_size:
        options["img_size"] = job.recipe.side
    if job.recipe.pretrained and job.start is None:  # a model to fine-tune brings its own weights
        if not config.hf_hub_id:
            raise InputError(f"timm has no pretrained weights for '{job.encoder}'.")
        file = weights_file(config.hf_hub_id, job.encoder.partition("@")[0], job.encoder_dir, revision)
        options["pretrained"] = True
        options["pretrained_cfg_overlay"] = {"file": str(file.absolute()), "custom_load": False}
    try:
        return timm.create_model(name, num_classes=0, **options)
    except Exception as error:
        message = f"'{job.encoder}' could not be built, or its pretrained file is damaged: {error}"
        raise InputError(message[:_LONGEST_MESSAGE]) from error


class Trainable(nn.Module):
    """What the loop trains. It is in two stages, because only the first may run in bfloat16.

    A subclass has a list of `encoders`. Its `forward` takes each view's images and then any metadata, and gives the
    prediction and the features that tell a familiar image. That is what is exported.
    """

    encoders: nn.ModuleList

    def __init__(self, metadata: torch.Tensor) -> None:
        """`metadata` is that of the training examples, (n, m). It sets how later metadata is standardised."""
        super().__init__()
        centre = torch.zeros(1)
        scale = torch.ones(1)
        if metadata.numel():
            centre = metadata.mean(dim=0)
            sd = metadata.std(dim=0)
            scale = torch.where(sd > _LEAST_METADATA_SD, sd, 1)
        self.register_buffer("metadata_centre", centre)
        self.register_buffer("metadata_scale", scale)

    def standardised(self, metadata: torch.Tensor) -> torch.Tensor:
        return (metadata - self.metadata_centre) / self.metadata_scale

    def features(self, views: Sequence[torch.Tensor]) -> torch.Tensor:
        """The first stage: from each view's normalised (n, 3, side, side) images to (n, features)."""
        raise NotImplementedError

    def predict(self, features: torch.Tensor, metadata: torch.Tensor | None) -> torch.Tensor:
        """The second stage: (n, outputs). It runs in float32, since a bfloat16 has too few digits for a mass."""
        raise NotImplementedError

    def loss(self, predicted: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        """The mean loss of a batch."""
        raise NotImplementedError

    def freeze_encoders(self) -> None:
        """Leave only the head to be trained."""
        self.encoders.requires_grad_(False)


# Makes a network for a job, from the metadata and the targets of the training examples.
type NetworkClass = Callable[[Job, torch.Tensor, torch.Tensor], Trainable]


class Net(Trainable):
    """An encoder for each view, and a small one for any metadata, joined by a head. It gives a mass or class scores."""

    def __init__(self, job: Job, metadata: torch.Tensor, targets: torch.Tensor) -> None:
        super().__init__(metadata)
        self.loss_name = CROSS_ENTROPY if job.classes else job.recipe.loss
        view_count = 2 if job.recipe.network == "multi" else 1
        self.encoders = nn.ModuleList(backbone(job) for _ in range(view_count))
        self.image_width = self._count_image_features(job.recipe.side)

        metadata_width = 2 * metadata.shape[1]
        self.metadata = _metadata_encoder(metadata.shape[1], metadata_width)
        output_count = job.classes or 1
        self.head = _head(self.image_width + metadata_width, output_count, job.recipe.head_layers)
        # The images start with no weight in the head, so that the first steps do not scramble the pretrained encoder.
        self.head[0].weight.data[:, : self.image_width] = 0

        # The head works on standardised masses. Class scores are left as they are.
        self.register_buffer("target_centre", torch.zeros(1) if job.classes else targets.median()[None])
        self.register_buffer("target_scale", torch.ones(1) if job.classes else targets.std()[None])
        if self.metadata is not None and job.start is None:
            self._warm_up([*self.metadata.parameters(), *self.head.parameters()], metadata, targets)

    def _count_image_features(self, side: int) -> int:
        """Found by running a blank image, since not all of timm's networks give their `num_features`."""
        blank_views = [torch.zeros(1, 3, side, side) for _ in self.encoders]
        self.eval()
        with torch.no_grad():
            return self.features(blank_views).shape[1]

    def _warm_up(self, parameters: list[nn.Parameter], metadata: torch.Tensor, targets: torch.Tensor) -> None:
        """Fit `parameters` to the metadata alone. Otherwise, in a short run, the many image features would swamp it."""
        optimiser = torch.optim.Adam(parameters, fused=True)
        no_images = torch.zeros(_WARM_UP_BATCH_SIZE, self.image_width)
        for step in range(_WARM_UP_STEPS):
            set_learning_rate(optimiser, _WARM_UP_LEARNING_RATE * (1 - step / _WARM_UP_STEPS))
            rows = torch.randint(len(targets), (_WARM_UP_BATCH_SIZE,))
            loss = self.loss(self.predict(no_images, metadata[rows]), targets[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

    def features(self, views: Sequence[torch.Tensor]) -> torch.Tensor:
        by_view = [encoder(images) for encoder, images in zip(self.encoders, views, strict=True)]
        return torch.cat(by_view, dim=1)

    def predict(self, features: torch.Tensor, metadata: torch.Tensor | None) -> torch.Tensor:
        if self.metadata is not None:
            metadata_features = self.metadata(self.standardised(metadata))
            features = torch.cat([features, metadata_features], dim=1)
        return self.head(features) * self.target_scale + self.target_centre

    def loss(self, predicted: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        return mean_loss(self.loss_name, predicted, truth)

    def freeze_encoders(self) -> None:
        super().freeze_encoders()
        if self.metadata is not None:
            self.metadata.requires_grad_(False)

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The prediction, and the features that tell a familiar image.

        Training teaches an encoder to ignore the light, yet its estimates fail under another. So the features end with
        the mean colours of the first view and of its top row: these are the recipe's `COLOUR_FEATURES`.
        """
        views = inputs[: len(self.encoders)]
        metadata = None if self.metadata is None else inputs[-1]
        features = self.features(views)
        images = views[0]
        mean_colour = images.mean(dim=(2, 3))
        top_row_colour = images[:, :, 0].mean(dim=2)
        return self.predict(features, metadata), torch.cat([features, mean_colour, top_row_colour], dim=1)


def _metadata_encoder(column_count: int, width: int) -> nn.Module | None:
    if column_count == 0:
        return None
    return nn.Sequential(nn.Linear(column_count, width), nn.ReLU(), nn.Linear(width, width))


def _head(input_count: int, output_count: int, layers: int) -> nn.Sequential:
    head = nn.Sequential(nn.Linear(input_count, output_count))
    if layers == 2:
        head = nn.Sequential(nn.Linear(input_count, HIDDEN_WIDTH), nn.ReLU(), nn.Linear(HIDDEN_WIDTH, output_count))
    return head


def set_learning_rate(optimiser: torch.optim.Optimizer, rate: float) -> None:
    for group in optimiser.param_groups:
        group["lr"] = rate
