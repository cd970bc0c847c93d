"""The commands that go from an export to frames, and from frames to specimens."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pybiomass as pb
from pybiomass.cli import inputs, options
from pybiomass.cli.definitions import OVERWRITE, Argument, Command, OutputFolder
from pybiomass.cli.destinations import Destination
from pybiomass.cli.outputs import TABLE_OUTPUT, write_or_print

_AREA_TOLERANCE = Argument(
    "--area-tolerance", "flag a frame whose area is this share from its track's median", type=float
)


def _measure(
    out: Destination | None = None, overlays: bool | str | None = None, overwrite: bool = False, **arguments: Any
) -> None:
    folder = _overlays_folder(overlays, out)
    frames = pb.measure(overlays=folder, overwrite=overwrite and folder is not None, **arguments)
    write_or_print(frames, out)


def _overlays_folder(overlays: bool | str | None, out: Destination | None) -> Path | None:
    """With no folder after `--overlays`, they go beside the table, or in the current folder if that is printed."""
    if overlays is None:
        return None
    if isinstance(overlays, str):
        return Path(overlays)
    if out is None:
        return Path("overlays")
    return out.path.parent / "overlays"


COMMANDS = [
    Command(
        name="measure",
        summary="measure every frame from its pixels",
        function=_measure,
        arguments=[
            inputs.EXPORT,
            TABLE_OUTPUT.option,
            OutputFolder(
                "--overlays", "draw contact sheets of the outlines, in this folder or beside the output", if_bare=True
            ),
            options.SCALES,
            options.SCALE_BAR,
            options.SPECIMEN_FROM,
            options.REGION,
            options.MIN_AREA,
            Argument("--rival-share", "flag a frame whose second object is this share of the animal", type=float),
            _AREA_TOLERANCE,
            options.WORKERS,
            options.CACHE,
            options.SCHEDULER,
            OVERWRITE,
        ],
    ),
    Command(
        name="read-frames",
        summary="read the device's own measurements",
        function="read_frames",
        arguments=[inputs.EXPORT, options.PX_PER_MM, _AREA_TOLERANCE],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="summarize",
        summary="a row for each animal, with its weight",
        function="summarize",
        arguments=[
            inputs.MEASURED_FRAMES,
            *options.WEIGHTS_SHEET,
            *options.CONVERSIONS,
            options.SAMPLE_FROM,
            options.CORRECTIONS,
            options.PX_PER_MM,
            Argument("--min-frames", "flag a shorter sequence", type=int),
            Argument("--min-speed-px-s", "flag a slower animal as not sinking", type=float),
            Argument("--speed-ratio", "flag cameras or drops whose speeds differ by this factor", type=float),
            Argument("--camera-area-ratio", "flag cameras whose areas differ by this factor", type=float),
            Argument("--drop-area-ratio", "flag drops whose areas differ by this factor", type=float),
        ],
        output=TABLE_OUTPUT,
    ),
]
