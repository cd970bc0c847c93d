"""The commands that make data: a simulated export, or views of meshes."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pybiomass as pb
from pybiomass.cli import options
from pybiomass.cli.definitions import Argument, Command, InputFile, Switch

_NEW_FOLDER = Argument("folder", "a new or empty folder")


def _simulate(folder: str, **arguments: Any) -> None:
    truth = pb.simulate(folder, **arguments)
    print(f"Wrote {len(truth):,} simulated animals to {folder}")


def _render(folder: str, **arguments: Any) -> None:
    frames = pb.render(folder=folder, **arguments)
    print(f"Rendered {len(frames):,} views, listed in {Path(folder) / 'frames.csv'}")


def brightness(text: str) -> float | str:
    """The value of `--light`. If that is not one, argparse's message calls it an "invalid brightness value"."""
    if text == "varied":
        return text
    return float(text)


COMMANDS = [
    Command(
        name="simulate",
        summary="write a simulated export with known truth",
        function=_simulate,
        arguments=[
            _NEW_FOLDER,
            Argument("--specimens", "the number of simulated animals", type=int),
            Argument("--layout", "the device software's year", choices=["2021", "2024"]),
            Switch("--sideways", "animals cross the image from left to right"),
            Argument("--background", "the cuvette's colour", choices=["steel", "violet"]),
            Argument("--frame-gap-s", "the mean time between frames", type=float),
            Argument("--weighed", "the share of animals with a weight", type=float),
            Switch("--no-faults", "leave out the faults of real exports", parameter="faults", value=False),
            Switch("--no-images", "write only the tables", parameter="images", value=False),
            options.SEED,
            options.WORKERS,
        ],
    ),
    Command(
        name="render",
        summary="render meshes as a frames table",
        function=_render,
        arguments=[
            InputFile("meshes", "a mesh, or a folder of them"),
            _NEW_FOLDER,
            Argument("--views", "views of each mesh", type=int),
            Argument("--side", "the images' side, in pixels", type=int),
            Argument("--scale", "each mesh fills the image, or all have one scale", choices=["standard", "true"]),
            Argument("--px-per-unit", "that scale", type=float),
            Argument("--light", "a brightness, or 'varied'", type=brightness),
            Argument("--background", "a colour, or 'varied'"),
            options.SEED,
        ],
    ),
]
