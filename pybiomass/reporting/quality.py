"""The report's account of flagged animals and frames."""

from __future__ import annotations

import pandas as pd
from PIL import Image

from pybiomass.io.text import as_text
from pybiomass.measuring.flags import flag
from pybiomass.reporting.blocks import (
    Block,
    Columns,
    Section,
    bullets,
    count,
    embedded,
    table,
    text,
)

MOST_THUMBNAILS = 24
IMAGE_FLAGS = ["flag_unfamiliar", "flag_no_image"]
FLAG_MEANINGS = {
    "flag_no_area": "No frame gave an area, so there is no estimate.",
    "flag_short_sequence": "Few frames. The speed is rough, bounded or unknown, and the interval allows for that.",
    "flag_not_sinking": "It floated or stuck, and is estimated from area alone.",
    "flag_cameras_disagree": "The two cameras' areas or speeds differ much.",
    "flag_drops_disagree": "Repeated drops differ much. They may be two animals under one name.",
    "flag_bad_mass": "Its weight could not be used.",
    "flag_unfamiliar": "It looks unlike the training images, so its estimate is mostly or wholly the linear model's.",
    "flag_no_image": "No image could be shown to the network, so its estimate is the linear model's.",
    "flag_unknown_taxon": "It looks like none of the classifier's taxa, and is left without one.",
    "flag_edge": "It touches the image's edge, and may be cut off.",
    "flag_multiple": "Something else of some size is in the image.",
    "flag_summary_only": "Only the device's summary of the run was at hand.",
    "flag_resized": "The image has another size than the device's table says, so its pixels may be at another scale.",
    "flag_unreadable": "The image is missing or damaged. Not used.",
    "flag_empty": "Nothing larger than dust. Not used.",
    "flag_area_outlier": "The area is out of line with its run. Not used.",
    "flag_repeated": "The device repeated an earlier row. Not used.",
    "flag_not_in_table": "The device's table lacks this image, so its position is unknown.",
}


def quality(specimens: pd.DataFrame, frames: pd.DataFrame | None, notes: list[str]) -> Section:
    blocks = [bullets(notes)] if notes else []
    for rows, what in ((specimens, "animals"), (frames, "frames")):
        if rows is None or rows.filter(FLAG_MEANINGS).columns.empty:
            continue
        counts = pd.Series({name: flag(rows, name).sum() for name in FLAG_MEANINGS})
        listed = pd.DataFrame({"flag": counts.index, "n": counts, "meaning": FLAG_MEANINGS.values()})[counts > 0]
        columns: Columns = {
            "flag": ("flag", str),
            "n": (what, count),
            "meaning": ("meaning", str),
        }
        none = text(f"None of the {len(rows):,} {what} is flagged.")
        blocks.append(table(listed, f"Flags on the {len(rows):,} {what}.", columns) if len(listed) else none)
    if frames is not None and {"path", "specimen"} <= set(frames.columns) and "specimen" in specimens:
        blocks += _thumbnails(specimens, frames)
    return Section("Data quality", blocks)


def _thumbnails(specimens: pd.DataFrame, frames: pd.DataFrame) -> list[Block]:
    """A frame of each flagged animal, those with the rarest flags first."""
    from pybiomass.measuring.overlays import outlined

    flags = pd.DataFrame(
        {name: flag(specimens, name).to_numpy() for name in FLAG_MEANINGS}, as_text(specimens["specimen"])
    )
    flags = flags.loc[:, ~flags.all() | (len(flags) == 1)]  # a flag on every animal singles out none
    pictured = frames[frames["path"].notna() & ~flag(frames, "flag_unreadable")]
    paths = pictured["path"].groupby(as_text(pictured["specimen"]))
    flags = flags[flags.any(axis=1) & flags.index.isin(list(paths.groups))]
    tiles = []
    for position in (-(flags / flags.sum()).max(axis=1)).to_numpy().argsort(kind="stable")[:MOST_THUMBNAILS]:
        raised, own = flags.iloc[position], paths.get_group(flags.index[position])
        source = embedded(Image.fromarray(outlined(own.iloc[len(own) // 2], 240)), "jpeg")
        reasons = ", ".join(name.removeprefix("flag_").replace("_", " ") for name in raised.index[raised])
        tiles.append({"source": source, "title": raised.name, "caption": reasons})
    caption = (
        f"{len(tiles)} of the {len(flags):,} flagged animals with images. The line is the outline that was measured."
    )
    return [{"kind": "tiles", "tiles": tiles, "caption": caption}] if tiles else []
