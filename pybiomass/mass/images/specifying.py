"""The specification of method="deep" or "cnn", from the arguments of `fit`."""

from __future__ import annotations

import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.arguments import check_device_and_encoder_dir
from pybiomass.errors import InputError, check_columns, listed, whole_number
from pybiomass.io.text import as_text
from pybiomass.mass.default import DefaultSpecification
from pybiomass.mass.images.frozen import specify_frozen
from pybiomass.mass.images.model import ImageSettings, ImageSpecification
from pybiomass.mass.images.trained_fitting import specify_trained
from pybiomass.mass.options import Options
from pybiomass.mass.speeds import SPEED_COLUMNS
from pybiomass.measuring.frames import measure
from pybiomass.measuring.specimens import summarize


def specify(
    linear: DefaultSpecification, specimens: pd.DataFrame, frames: pd.DataFrame, options: Options
) -> ImageSpecification:
    check_device_and_encoder_dir(options.device, options.encoder_dir)
    default_encoder = "resnet18" if options.method == "cnn" else "efficientnet_b0"
    settings = ImageSettings(
        encoder=options.encoder or default_encoder,
        max_frames=whole_number("max_frames", options.max_frames, 1),
        seed=whole_number("seed", options.seed, 0),
    )
    if options.method == "cnn":
        return specify_trained(linear, settings, specimens, frames, options)
    return specify_frozen(linear, settings, specimens, frames, options)


def specimens_and_frames(data: pd.DataFrame, frames: pd.DataFrame | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A specimens table with areas, and its frames. `data` may be either, and is measured if it has not been."""
    check_columns(data, ["specimen"])
    if "path" in data and data["specimen"].duplicated().any():
        specimens = _summarized(data)
        return specimens, views.image_table(data if frames is None else frames, specimens)
    frames = views.image_table(frames, data)
    if "area_px" in data:
        return data, frames

    names = as_text(data["specimen"])
    own_frames = frames[frames["specimen"].isin(names)]
    if own_frames.empty:
        raise InputError(f"The frames table has none of these specimens ({listed(names, 3)}).")
    measured = _summarized(own_frames).set_index("specimen").reindex(names)
    lacking = [name for name in ["area_px", *SPEED_COLUMNS] if name not in data]
    return data.assign(**{name: measured[name].array for name in lacking}), frames


def _summarized(frames: pd.DataFrame) -> pd.DataFrame:
    return summarize(frames if "area_px" in frames else measure(frames))
