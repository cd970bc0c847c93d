"""Where in an image a classifier looks, by Grad-CAM."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from pybiomass.adaptation.inspection import check_inspectable, draw_frames
from pybiomass.deep.attention import Attention, frozen_attention
from pybiomass.errors import check_choice, check_not_given
from pybiomass.extras import optional
from pybiomass.identification.classifier import Classifier
from pybiomass.io.files import PathLike, as_path
from pybiomass.io.outputs.pictures import Pictures
from pybiomass.io.outputs.writer import Writer
from pybiomass.measuring.segment import segment
from pybiomass.measuring.trays.cutouts import with_photographs
from pybiomass.parallel import progress_bar

_JPEG_QUALITY = 90


class _Row(NamedTuple):
    """What `grad_cam` says of one frame."""

    pred_taxon: str | None = None
    attention_on_animal: float = np.nan
    animal_share: float = np.nan
    overlay: str | None = None
    flag_unreadable: bool = False


def grad_cam(
    classifier: Classifier,
    frames: pd.DataFrame,
    folder: PathLike | None = None,
    *,
    most: int = 100,
    seed: int = 0,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Find where a classifier looks, by Grad-CAM, and how much of that is on the animal.

    Parameters
    ----------
    classifier
        From `fit_classifier`. One that was trained end to end needs the `train` extra, and a convolutional encoder.
    frames
        A frames table, with `path` and `specimen`.
    folder
        Where to draw the overlays; by default none are drawn.
    most
        How many frames are drawn at random.
    seed
        The same seed draws the same frames.
    overwrite
        Whether to replace an overlay that has been edited, or another file of its name. Otherwise that is an error.

    Returns
    -------
    A data frame with a row for each frame that was drawn: `specimen`, `taxon`, `path`, and `pred_taxon` from that frame
    alone. `attention_on_animal` is the share of the attention for `pred_taxon` that falls on the animal's mask.
    `animal_share` is the mask's share of the image, which blind attention would score. `flag_unreadable` marks an image
    that could not be read. With `folder`, `overlay` is the file that shows the attention.

    Notes
    -----
    Both shares need a plain background, on which the animal can be found. The map is much coarser than the image, so
    attention to a thin leg or antenna spills onto the background.
    """
    check_inspectable(classifier)
    check_choice("overwrite", overwrite, [True, False])
    check_not_given("without `folder`", overwrite=overwrite and folder is None)
    drawn = draw_frames(frames, most, seed)
    overlays = None
    if folder is not None:
        overlays = Pictures(as_path(folder, "folder"), "attention", Writer(overwrite=overwrite))
        overlays.check(len(drawn))
    attend = _attention_of(classifier)

    rows = []
    with progress_bar("Grad-CAM", len(drawn), "frames") as bar:
        for number, path in enumerate(drawn["path"], start=1):
            rows.append(_inspect_frame(classifier, attend, path, overlays, number))
            bar.update()
    if overlays is not None:
        overlays.remove_earlier([Path(row.overlay) for row in rows if row.overlay is not None])

    table = with_photographs(drawn)[["specimen", "taxon", "path"]].join(pd.DataFrame(rows, columns=_Row._fields))
    return table.drop(columns="overlay") if folder is None else table


def _attention_of(classifier: Classifier) -> Attention:
    if classifier.head is not None:
        return frozen_attention(classifier.network, classifier.head)
    optional("torch", "train")
    from pybiomass.training.attention import trained_attention  # deferred, because it loads PyTorch

    # It rebuilds the network from `encoder`, `head_layers` and `side`.
    return trained_attention(classifier.network, classifier.origin.columns(), len(classifier.classes))


def _inspect_frame(
    classifier: Classifier, attend: Attention, path: str, overlays: Pictures | None, number: int
) -> _Row:
    """Where the classifier looks in one frame. That is also drawn, as this `number` of any `overlays`."""
    framing = classifier.network.framing
    window = framing.window(path)
    if window is None:
        return _Row(flag_unreadable=True)

    image = window.pixels
    best_class, maps = attend(framing.normalised(image[None]))
    heat = _heat_map(maps, image)
    attention_on_animal, animal_share = _shares_on_animal(image, heat)
    row = _Row(classifier.classes[best_class], attention_on_animal, animal_share)
    if overlays is None:
        return row
    overlay = overlays.path(number)
    with overlays.writer.writing(overlay) as scratch:
        _save_overlay(image, heat, scratch)
    return row._replace(overlay=str(overlay))


def _heat_map(maps: list[np.ndarray], image: np.ndarray) -> np.ndarray:
    """The sum of each depth's map at the image's size. Evidence against the class is left out."""
    height, width, _ = image.shape
    enlarged = [cv2.resize(each.astype(np.float32), (width, height)) for each in maps]
    return np.sum(enlarged, axis=0).clip(min=0)


def _shares_on_animal(image: np.ndarray, heat: np.ndarray) -> tuple[float, float]:
    """The animal's share of the heat, and of the pixels; missing if there is no animal or no heat."""
    animal = segment(image)
    if animal is None or not heat.any():
        return np.nan, np.nan
    rows, columns = animal.mask.nonzero()
    on_animal = heat[rows + animal.top, columns + animal.left]
    return float(on_animal.sum() / heat.sum()), on_animal.size / heat.size


def _save_overlay(image: np.ndarray, heat: np.ndarray, path: Path) -> None:
    """Draw the image, and beside it the image blended with its heat map."""
    peak = heat.max() or 1
    levels = (255 * heat / peak).astype(np.uint8)
    colours = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
    blended = image // 2 + colours // 2
    Image.fromarray(np.hstack([image, blended])).save(path, quality=_JPEG_QUALITY)
