"""Augmentations of (n, 3, side, side) uint8 images. None changes the animal's size."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from torchvision.transforms.v2 import functional as change

# TrivialAugment without its warps. Each takes an image and a strength from -1 to 1.
_PHOTOMETRIC: list[Callable[[torch.Tensor, float], torch.Tensor]] = [
    lambda image, _: image,
    lambda image, strength: change.adjust_brightness(image, 1 + 0.9 * strength),
    lambda image, strength: change.adjust_saturation(image, 1 + 0.9 * strength),
    lambda image, strength: change.adjust_contrast(image, 1 + 0.9 * strength),
    lambda image, strength: change.adjust_sharpness(image, 1 + 0.9 * strength),
    lambda image, strength: change.posterize(image, 8 - round(6 * abs(strength))),
    lambda image, strength: change.solarize(image, 255 * (1 - abs(strength))),
    lambda image, _: change.equalize(image),
]


def augmented(images: torch.Tensor, kind: str, rng: np.random.Generator) -> torch.Tensor:
    if kind == "none":
        return images
    turned = [
        image.rot90(int(code % 4), (1, 2))
        for image, code in zip(images, rng.integers(4, size=len(images)), strict=True)
    ]
    turned = [image.flip(2) if rng.random() < 0.5 else image for image in turned]
    if kind == "photometric":
        turned = [_PHOTOMETRIC[rng.integers(len(_PHOTOMETRIC))](image, rng.uniform(-1, 1)) for image in turned]
    return _rotated(torch.stack(turned), rng) if kind == "rotation" else torch.stack(turned)


def _rotated(images: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """The corners take the colour of the nearest edge."""
    angles = torch.from_numpy(rng.uniform(0, 2 * np.pi, len(images))).float().to(images.device)
    cos, sin, zero = angles.cos(), angles.sin(), torch.zeros_like(angles)
    grid = torch.nn.functional.affine_grid(
        torch.stack([cos, -sin, zero, sin, cos, zero], 1).view(-1, 2, 3), images.shape, False
    )
    return torch.nn.functional.grid_sample(images.float(), grid, "bilinear", "border", False).round().byte()
