"""The commands for photographs of pasture quadrats."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pybiomass as pb
from pybiomass.cli import image_work, inputs, options
from pybiomass.cli.definitions import Argument, Command, InputFile, OutputFile, Switch
from pybiomass.cli.destinations import Destination
from pybiomass.cli.outputs import MODEL_OUTPUT, TABLE_OUTPUT, write_report

if TYPE_CHECKING:
    import pandas as pd

    from pybiomass.pasture.model import PastureModel

_FIT_OPTIONS = [
    Argument("--components", "the columns that add up to the total", several=True),
    Argument("--method", "a head on frozen features, or LoRA", choices=["frozen", "lora"]),
    options.ENCODER,
    Argument("--split", "the column whose rows are held out together; by default the date, or else the site"),
    Switch("--no-post-process", "try no correction by differential evolution", parameter="post_process", value=False),
    options.SEED,
    *options.WHERE_NEW_NETWORK_RUNS,
    *options.TRAINING,
]


def _predict(model: PastureModel, submission: Destination | None = None, **arguments: Any) -> pd.DataFrame:
    predictions = model.predict(**arguments)
    if submission is not None:
        with submission.writing() as scratch:
            pb.write_submission(predictions, scratch)
    return predictions


def _report(quadrats: pd.DataFrame, **arguments: Any) -> None:
    write_report(specimens=quadrats, **arguments)


COMMANDS = [
    Command(
        name="measure-pasture",
        summary="cover, texture and height of quadrat photographs",
        function="measure_pasture",
        arguments=[
            inputs.QUADRATS,
            Argument("--classes", "the names of the masks' values, from 0", several=True),
            InputFile("--segmenter", "an ONNX file that gives masks"),
            InputFile("--depth-model", "an ONNX file that gives depths"),
            options.DEVICE,
        ],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="fit-pasture",
        summary="fit a model of pasture components",
        function="fit_pasture",
        arguments=[inputs.QUADRATS, *_FIT_OPTIONS],
        output=MODEL_OUTPUT,
        check=image_work.check_quadrats_use_images,
    ),
    Command(
        name="predict-pasture",
        summary="estimate each quadrat",
        function=_predict,
        arguments=[
            inputs.PASTURE_MODEL,
            inputs.QUADRATS,
            options.LEVEL,
            OutputFile("--submission", "also write the format of the CSIRO Image2Biomass competition to this file"),
            *options.WHERE_SAVED_NETWORK_RUNS,
        ],
        output=TABLE_OUTPUT,
        check=image_work.check_model_uses_images,
    ),
    Command(
        name="cross-validate-pasture",
        summary="predict each quadrat without its date or site",
        function="cross_validate_pasture",
        arguments=[inputs.QUADRATS, options.FOLDS, options.LEVEL, *_FIT_OPTIONS],
        output=TABLE_OUTPUT,
        check=image_work.check_quadrats_use_images,
    ),
    Command(
        name="pasture-metrics",
        summary="score those predictions",
        function="pasture_metrics",
        arguments=[inputs.table("held_out", "the output of 'cross-validate-pasture'")],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="pasture-curve",
        summary="accuracy against the number of dates or sites",
        function="pasture_curve",
        arguments=[
            inputs.QUADRATS,
            Argument("--sizes", "the numbers of dates or sites to try", type=int, several=True),
            options.REPEATS,
            *_FIT_OPTIONS,
        ],
        output=TABLE_OUTPUT,
        check=image_work.check_quadrats_use_images,
    ),
    Command(
        name="report-pasture",
        summary="write a pasture model's HTML report",
        function=_report,
        arguments=[
            inputs.PASTURE_MODEL,
            inputs.QUADRATS,
            options.REPORT_FILE,
            options.TITLE,
            *options.WHERE_SAVED_NETWORK_RUNS,
        ],
        check=image_work.check_model_uses_images,
    ),
]
