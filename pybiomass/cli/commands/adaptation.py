"""The commands that carry a model to a new device, and look at how the devices differ."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pybiomass as pb
from pybiomass.cli import image_work, inputs, options
from pybiomass.cli.commands.identification import CLASSIFIER_OPTIONS
from pybiomass.cli.definitions import OVERWRITE, Argument, Command, OutputFile, OutputFolder
from pybiomass.cli.destinations import Destination
from pybiomass.cli.outputs import MODEL_OUTPUT, TABLE_OUTPUT

if TYPE_CHECKING:
    import pandas as pd

_SOURCE = inputs.frames_table("source", "the source domain's frames table")
_TARGET = inputs.frames_table("target", "the target domain's frames table")
_MOST = Argument("--most", "how many frames are drawn at random", type=int)


def _embed_domains(figure: Destination | None = None, **arguments: Any) -> pd.DataFrame:
    embedding = pb.embed_domains(**arguments)
    if figure is not None:
        with figure.writing() as scratch:
            pb.save_figure(pb.plot_domains(embedding), scratch)
    return embedding


def _grad_cam(folder: str | None = None, overwrite: bool = False, **arguments: Any) -> pd.DataFrame:
    """With no folder, `--overwrite` is for the table alone."""
    return pb.grad_cam(folder=folder, overwrite=overwrite and folder is not None, **arguments)


COMMANDS = [
    Command(
        name="adapt",
        summary="align a frozen model with another device's images",
        function="adapt",
        arguments=[inputs.ANY_MODEL, inputs.FRAMES, *options.WHERE_SAVED_NETWORK_RUNS],
        output=MODEL_OUTPUT,
        check=image_work.check_model_uses_images,
    ),
    Command(
        name="recalibrate",
        summary="carry a model to a new device, by a few weights",
        function="recalibrate",
        arguments=[
            inputs.MASS_MODEL,
            inputs.SPECIMENS,
            inputs.OPTIONAL_FRAMES,
            options.REFIT,
            *options.WHERE_SAVED_NETWORK_RUNS,
        ],
        output=MODEL_OUTPUT,
        check=image_work.check_model_uses_images,
    ),
    Command(
        name="compare-regimes",
        summary="compare six ways of adapting a classifier",
        function="compare_regimes",
        arguments=[
            _SOURCE,
            _TARGET,
            Argument("--subset", "the share of the target's labels that the subset has", type=float),
            Argument("--test-share", "the share of the specimens that is set aside", type=float),
            options.REPEATS,
            *CLASSIFIER_OPTIONS,
        ],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="embed-domains",
        summary="map two domains' features by t-SNE",
        function=_embed_domains,
        arguments=[
            inputs.CLASSIFIER,
            _SOURCE,
            _TARGET,
            OutputFile("--figure", "save the map as this PNG, SVG or PDF file"),
            _MOST,
            options.SEED,
            *options.WHERE_SAVED_NETWORK_RUNS,
        ],
        output=TABLE_OUTPUT,
        check=image_work.check_classifier_uses_encoder,
    ),
    Command(
        name="silhouettes",
        summary="score that map",
        function="silhouettes",
        arguments=[inputs.table("embedding", "the output of 'embed-domains'")],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="grad-cam",
        summary="find where a classifier looks",
        function=_grad_cam,
        arguments=[
            inputs.CLASSIFIER,
            inputs.FRAMES,
            OutputFolder("--folder", "where to draw the overlays"),
            _MOST,
            options.SEED,
            *options.WHERE_SAVED_NETWORK_RUNS,
            OVERWRITE,
        ],
        output=TABLE_OUTPUT,
        check=image_work.check_grad_cam,
    ),
]
