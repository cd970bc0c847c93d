"""The settings of a training run. This module alone does not need PyTorch."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from pybiomass.errors import InputError, check_between, check_choice, listed, whole_number
from pybiomass.io.files import PathLike, as_path

NETWORKS = ("metadata", "single", "multi")
LOSSES = ("log_l1", "log_l2", "log_percentage", "l1", "l2", "percentage")
AUGMENTATIONS = ("flips", "rotation", "photometric", "none")
COLOUR_FEATURES = 6  # that a trained network gives after its encoder's


@dataclass(frozen=True)
class Recipe:
    network: str = "metadata"
    loss: str = "log_l1"
    augmentation: str = "flips"
    head_layers: int = 2
    side: int = 128
    epochs: int = 30
    batch_size: int = 32
    learning_rate: float = 3e-4
    validation_share: float = 0.2
    pretrained: bool = True
    freeze: bool = False
    mmd_weight: float = 1.0

    @classmethod
    def of(cls, options: dict[str, Any], function: str, fixed: dict[str, Any] | None = None) -> Recipe:
        """The recipe that a user's `options` ask for. They may not set what is `fixed`."""
        fixed = fixed or {}
        if unknown := set(options) - {field.name for field in fields(cls)}:
            raise InputError(f"{listed(sorted(unknown))} is not an argument of `{function}`.")
        if clash := [name for name in options if options[name] != fixed.get(name, options[name])]:
            raise InputError(f"{listed(clash)} cannot be chosen here: it must be {listed(fixed[n] for n in clash)}.")
        given = options | fixed
        given.setdefault("head_layers", 2 if given.get("network", cls.network) == "metadata" else 1)
        for name, least in (("head_layers", 1), ("side", 32), ("epochs", 1), ("batch_size", 2)):
            given[name] = whole_number(name, given.get(name, getattr(cls, name)), least)
        recipe = cls(**given)
        choices = {"network": NETWORKS, "loss": LOSSES, "augmentation": AUGMENTATIONS, "head_layers": (1, 2)}
        for name, allowed in (choices | dict.fromkeys(["pretrained", "freeze"], (True, False))).items():
            check_choice(name, getattr(recipe, name), allowed)
        for name, most in (("learning_rate", 1), ("validation_share", 0.51), ("side", 1025), ("mmd_weight", 100)):
            check_between(name, getattr(recipe, name), 0, most)
        return recipe


@dataclass(frozen=True)
class Job:
    """A recipe, and what belongs to this machine and this run."""

    recipe: Recipe
    encoder: str
    seed: int
    device: str
    encoder_dir: PathLike | None
    checkpoint: PathLike | None = None  # a folder
    start: bytes | None = None  # the graph of a model to fine-tune
    target: tuple[tuple[str, ...], ...] = ()  # the images of each specimen of the domain to adapt to
    classes: int = 0  # of a classifier
    robust_outputs: tuple[bool, ...] = ()  # which of a pasture model's components take Huber's loss

    def __post_init__(self) -> None:
        if self.checkpoint is not None and as_path(self.checkpoint, "checkpoint").is_file():
            raise InputError(f"`checkpoint` must be a folder, and '{self.checkpoint}' is a file.")
