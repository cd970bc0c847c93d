"""The settings of a training run. They can be made and checked without PyTorch."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from pybiomass.errors import InputError, check_between, check_choice, listed, whole_number
from pybiomass.io.files import PathLike, as_path

NETWORKS = ("metadata", "single", "multi")
LOSSES = ("log_l1", "log_l2", "log_percentage", "l1", "l2", "percentage")
AUGMENTATIONS = ("flips", "rotation", "photometric", "none")
COLOUR_FEATURES = 6  # that a trained network gives after its encoder's

_LEAST_WHOLE_NUMBER = {"head_layers": 1, "side": 32, "epochs": 1, "batch_size": 2}
_LARGEST_SIDE = 1024


@dataclass(frozen=True)
class Recipe:
    """What a user may choose about training. `Recipe.of` makes one from their arguments, and checks them.

    Attributes
    ----------
    network
        What it is shown: one image ("single"), one from each of two cameras ("multi"), or an image and "metadata".
    loss
        For masses, one of `LOSSES`.
    augmentation
        One of `AUGMENTATIONS`.
    head_layers
        The number of linear layers after the encoder, 1 or 2.
    side
        The side of the network's input, in pixels.
    epochs, batch_size
        How often each image is trained on, and how many make one step.
    learning_rate
        At the first step. It then falls to zero along a cosine.
    validation_share
        The share of the specimens that is set aside to validate the network.
    pretrained
        Whether the encoder starts from its pretrained weights, and not from random ones.
    freeze
        Whether only the head is trained.
    mmd_weight
        The weight in the loss of the distance between the source's features and a target domain's.
    """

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
        """The recipe that a user's `options` to `function` ask for.

        `fixed` has the settings that are not theirs to choose in this call, such as those of a model to fine-tune.
        """
        fixed = fixed or {}
        _check_known(options, function)
        _check_fixed_are_kept(options, fixed)
        given = options | fixed
        if given.get("network", cls.network) != "metadata":
            given.setdefault("head_layers", 1)  # a hidden layer is for combining the image with the metadata
        for name, least in _LEAST_WHOLE_NUMBER.items():
            if name in given:
                given[name] = whole_number(name, given[name], least)
        recipe = cls(**given)
        recipe._check_values()
        return recipe

    def _check_values(self) -> None:
        check_choice("network", self.network, NETWORKS)
        check_choice("loss", self.loss, LOSSES)
        check_choice("augmentation", self.augmentation, AUGMENTATIONS)
        check_choice("head_layers", self.head_layers, (1, 2))
        check_choice("pretrained", self.pretrained, (True, False))
        check_choice("freeze", self.freeze, (True, False))
        check_between("learning_rate", self.learning_rate, 0, 1)
        check_between("validation_share", self.validation_share, 0, 0.51)  # so that a half is allowed
        check_between("side", self.side, 0, _LARGEST_SIDE + 1)
        check_between("mmd_weight", self.mmd_weight, 0, 100)


def _check_known(options: dict[str, Any], function: str) -> None:
    unknown = set(options) - {field.name for field in fields(Recipe)}
    if unknown:
        raise InputError(f"{listed(sorted(unknown))} is not an argument of `{function}`.")


def _check_fixed_are_kept(options: dict[str, Any], fixed: dict[str, Any]) -> None:
    changed = [name for name in options if name in fixed and options[name] != fixed[name]]
    if changed:
        required = [fixed[name] for name in changed]
        raise InputError(f"{listed(changed)} cannot be chosen here: it must be {listed(required)}.")


@dataclass(frozen=True)
class Job:
    """A recipe, and what belongs to this machine and this run."""

    recipe: Recipe
    encoder: str  # one of the shipped encoders, or any of timm's networks
    seed: int
    device: str
    encoder_dir: PathLike | None
    checkpoint: PathLike | None = None  # a folder in which the state is kept after each epoch
    start: bytes | None = None  # the graph of a model to fine-tune
    target: tuple[tuple[str, ...], ...] = ()  # the image files of each specimen of the domain to adapt to
    classes: int = 0  # how many a classifier has; 0 for any other network
    robust_outputs: tuple[bool, ...] = ()  # which of a pasture model's components take Huber's loss

    def __post_init__(self) -> None:
        # Deferred: it loads NumPy, and `pybiomass --help` imports this module for its lists of choices.
        from pybiomass.deep.arguments import check_device_and_encoder_dir

        check_device_and_encoder_dir(self.device, self.encoder_dir)
        if self.checkpoint is not None and as_path(self.checkpoint, "checkpoint").is_file():
            raise InputError(f"`checkpoint` must be a folder, and '{self.checkpoint}' is a file.")
