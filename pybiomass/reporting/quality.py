"""The report's account of flagged animals and frames."""

from __future__ import annotations

import pandas as pd
from PIL import Image

from pybiomass.io.exports.frames import frames_of
from pybiomass.io.text import as_text
from pybiomass.jobs import for_each
from pybiomass.measuring import flags as measuring
from pybiomass.measuring.flags import chosen_places, flag
from pybiomass.measuring.overlays import outlined
from pybiomass.measuring.segment import Point
from pybiomass.measuring.trays.cutouts import outlines_of, with_cutouts
from pybiomass.reporting.blocks import Block, Columns, Section, Tile, Tiles, bullets, count, embedded, table, text

MOST_THUMBNAILS = 24
_THUMBNAIL_PX = 240
IMAGE_FLAGS = ["flag_unfamiliar", "flag_new_device", "flag_no_image"]  # of the estimates
FLAG_MEANINGS = measuring.FLAG_MEANINGS | {
    "flag_unfamiliar": "It looks unlike the training images, so its estimate is mostly or wholly the linear model's.",
    "flag_new_device": "It seems to be from another device or camera distance, and its interval allows for that.",
    "flag_no_image": "No image could be shown to the network, so its estimate is the linear model's.",
    "flag_unknown_taxon": "It looks like none of the classifier's taxa, and is left without one.",
}


def quality(specimens: pd.DataFrame, frames: pd.DataFrame | None, notes: list[str], of_weights: list[Block]) -> Section:
    blocks: list[Block] = [bullets(notes)] if notes else []
    blocks += of_weights
    blocks += _flag_counts(specimens, "animals")
    if frames is not None:
        blocks += _flag_counts(frames, "frames")
        if "path" in frames and "specimen" in frames and "specimen" in specimens:
            blocks += _thumbnails(specimens, frames_of(specimens, frames, ["path", "specimen"]))
    return Section("Data quality", blocks)


def _flag_counts(rows: pd.DataFrame, noun: str) -> list[Block]:
    names = [name for name in FLAG_MEANINGS if name in rows]
    if not names:
        return []
    counts = pd.DataFrame([(name, flag(rows, name).sum(), FLAG_MEANINGS[name]) for name in names])
    raised = counts.set_axis(["flag", "n", "meaning"], axis=1).query("n > 0")
    if raised.empty:
        return [text(f"None of the {len(rows):,} {noun} is flagged.")]
    columns: Columns = {"flag": ("flag", str), "n": (noun, count), "meaning": ("meaning", str)}
    return [table(raised, f"Flags on the {len(rows):,} {noun}.", columns)]


def _thumbnails(specimens: pd.DataFrame, frames: pd.DataFrame) -> list[Block]:
    """A frame of each flagged animal, those with the rarest flags first."""
    readable = frames[frames["path"].notna() & ~flag(frames, "flag_unreadable")]
    by_specimen = readable.groupby("specimen")
    flags = pd.DataFrame({name: flag(specimens, name) for name in FLAG_MEANINGS})
    flags = flags.set_axis(as_text(specimens["specimen"]))
    if len(flags) > 1:
        flags = flags.loc[:, ~flags.all()]  # a flag on every animal singles out none
    flags = flags[flags.any(axis=1) & flags.index.isin(list(by_specimen.groups))]
    if flags.empty:
        return []

    rarity = (flags / flags.sum()).max(axis=1).to_numpy()
    rarest_first = (-rarity).argsort(kind="stable")[:MOST_THUMBNAILS]
    shown = flags.iloc[rarest_first]
    middles = [own.index[len(own) // 2] for own in map(by_specimen.get_group, shown.index)]
    middle_frames = with_cutouts(readable.loc[middles])
    pictures = for_each(
        _draw_batch,
        list(zip(middle_frames["path"], outlines_of(middle_frames), chosen_places(middle_frames), strict=True)),
        paths_of=lambda frame: frame[:1],
        settings=f"report tile {_THUMBNAIL_PX}",
        label="Drawing thumbnails",
        batch=MOST_THUMBNAILS,
        workers=1,
    )
    tiles = [_tile(raised, picture) for (_, raised), picture in zip(shown.iterrows(), pictures, strict=True)]
    caption = (
        f"{len(tiles)} of the {len(flags):,} flagged animals with images. The line is the outline that was measured."
    )
    return [Tiles(tiles, caption)]


def _draw_batch(frames: list[tuple[str, str, Point | None]]) -> list[bytes | None]:
    tiles = [outlined(path, _THUMBNAIL_PX, outline=outline, near=near) for path, outline, near in frames]
    return [embedded(Image.fromarray(tile), "jpeg").encode() for tile in tiles]


def _tile(raised: pd.Series, picture: bytes | None) -> Tile:
    reasons = [name.removeprefix("flag_").replace("_", " ") for name in raised.index[raised]]
    return Tile((picture or b"").decode(), str(raised.name), ", ".join(reasons))
