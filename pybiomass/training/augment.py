"""Random changes to the images that are trained on. None changes the animal's size, which would change its mass."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from torch.nn.functional import affine_grid, grid_sample
from torchvision.transforms.v2 import functional as transforms

_MOST_CHANGE = 0.9  # of the factor for brightness, saturation, contrast or sharpness
_MOST_BITS_LOST = 6  # of the 8 in each colour

# TrivialAugment without its warps. Each takes an image and a strength from -1 to 1.
_PHOTOMETRIC: list[Callable[[torch.Tensor, float], torch.Tensor]] = [
    lambda image, _: image,
    lambda image, strength: transforms.adjust_brightness(image, 1 + _MOST_CHANGE * strength),
    lambda image, strength: transforms.adjust_saturation(image, 1 + _MOST_CHANGE * strength),
    lambda image, strength: transforms.adjust_contrast(image, 1 + _MOST_CHANGE * strength),
    lambda image, strength: transforms.adjust_sharpness(image, 1 + _MOST_CHANGE * strength),
    lambda image, strength: transforms.posterize(image, bits=8 - round(_MOST_BITS_LOST * abs(strength))),
    lambda image, strength: transforms.solarize(image, threshold=255 * (1 - abs(strength))),
    lambda image, _: transforms.equalize(image),
]


def augmented(images: torch.Tensor, kind: str, rng: np.random.Generator) -> torch.Tensor:
    """(n, 3, side, side) uint8 images, each changed in its own way.

    "flips" turns by right angles and mirrors. "rotation" then turns by any angle, and "photometric" then changes the
    colours. "none" changes nothing.
    """
    if kind == "none":
        return images
    quarter_turns = rng.integers(4, size=len(images)).tolist()
    changed = [_flipped(image, turns, rng) for image, turns in zip(images, quarter_turns, strict=True)]
    if kind == "photometric":
        changed = [_recoloured(image, rng) for image in changed]
    batch = torch.stack(changed)
    if kind == "rotation":
        return _rotated(batch, rng)
    return batch


def _flipped(image: torch.Tensor, quarter_turns: int, rng: np.random.Generator) -> torch.Tensor:
    """One image turned, and mirrored half of the time."""
    turned = image.rot90(quarter_turns, dims=(1, 2))
    if rng.random() < 0.5:
        return turned.flip(2)
    return turned


def _recoloured(image: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    change = _PHOTOMETRIC[rng.integers(len(_PHOTOMETRIC))]
    strength = rng.uniform(-1, 1)
    return change(image, strength)


def _rotated(images: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Each image turned by any angle. The corners take the colour of the nearest edge."""
    angles = torch.from_numpy(rng.uniform(0, 2 * np.pi, len(images))).float().to(images.device)
    cos = angles.cos()
    sin = angles.sin()
    no_shift = torch.zeros_like(angles)
    matrices = torch.stack([cos, -sin, no_shift, sin, cos, no_shift], dim=1).view(-1, 2, 3)
    grid = affine_grid(matrices, images.shape, align_corners=False)
    rotated = grid_sample(images.float(), grid, mode="bilinear", padding_mode="border", align_corners=False)
    return rotated.round().byte()
