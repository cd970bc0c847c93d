"""The commands that make a mass model, describe it, and estimate with it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pybiomass as pb
from pybiomass.cli import image_work, inputs, options
from pybiomass.cli.definitions import Argument, Command, InputFile, Switch
from pybiomass.cli.outputs import MODEL_OUTPUT, TABLE_OUTPUT
from pybiomass.errors import check_not_given
from pybiomass.training.recipe import LOSSES, NETWORKS

if TYPE_CHECKING:
    import pandas as pd

    from pybiomass.pasture.model import PastureModel

_EFFECTS = ["fixed", "ran_coefs", "ran_vals", "ran_vcov", "ran_pars", "scatter", "terms", "history"]

_CONDITIONS = [
    Argument("--mass-type", "the kind of mass", choices=["dry", "ash-free", "wet"]),
    Argument("--ethanol-pct", "the ethanol's strength", type=float),
]

# Cross-validation and the learning curve take these too.
FIT_OPTIONS = [
    Argument("--formula", "in lme4's notation"),
    options.MASS_METHOD,
    *options.TAXON_OR_NONE,
    options.BY,
    options.SIZE,
    options.INSIST,
    Switch("--no-speed", "use size alone", parameter="speed", value=False),
    Switch("--ml", "fit by maximum likelihood, not REML", parameter="reml", value=False),
    Switch("--robust", "limit the pull of outliers"),
    Argument("--weights", "the column of case weights, as in lm and lmer"),
    Argument("--subset", "the rows to fit: a true-or-false column, or a condition such as 'length_mm > 2'"),
    Argument("--contrasts", "the coding of the formula's factors, such as contr.sum"),
    Argument("--batch", "the column that names rows weighed together"),
    Argument("--censored", "the column that marks upper limits"),
    *_CONDITIONS,
    options.SPLIT,
    options.SEED,
    inputs.OPTIONAL_FRAMES,
    options.ENCODER,
    options.MAX_FRAMES,
    *options.WHERE_NEW_NETWORK_RUNS,
    Argument("--network", "what a cnn sees: an image and metadata, one image, or two cameras'", choices=NETWORKS),
    Argument("--loss", "the training loss", choices=LOSSES),
    *options.CNN_TRAINING,
    *options.CNN_ADAPTATION,
]

_SUMMING = [
    options.LEVEL,
    Switch("--ignore-weights", "estimate the weighed animals too", parameter="use_weights", value=False),
    options.DRAWS,
    options.SEED,
    inputs.OPTIONAL_FRAMES,
    options.PER_FRAME,
    *options.WHERE_SAVED_NETWORK_RUNS,
]


def _tidy(model: pb.Model | pb.Classifier | PastureModel, **arguments: Any) -> pd.DataFrame:
    if isinstance(model, pb.Model):
        return model.tidy(**arguments)
    check_not_given(f"to a {inputs.kind_in_words(model)}", effects="effects" in arguments, level="level" in arguments)
    return model.tidy()


def _diagnose(model: pb.Model) -> pd.DataFrame:
    return model.diagnose()


def _predict(model: pb.Model, **arguments: Any) -> pd.DataFrame:
    return model.predict(**arguments)


COMMANDS = [
    Command(
        name="plan-weighing",
        summary="choose the animals to weigh, as a sheet to fill in",
        function="plan_weighing",
        arguments=[
            inputs.SPECIMENS,
            Argument("--n", "the number of further weighings", type=int),
            Argument("--precision", "in place of --n, half the width of the total's interval, such as 0.1", type=float),
            replace(options.SIZE, help="the column of sizes; area_px, or else the only one, by default"),
            *options.TAXON_OR_NONE,
            options.SAMPLES,
            options.BALANCE_LIMIT,
            options.SEED,
        ],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="fit",
        summary="fit a mass model",
        function="fit",
        arguments=[inputs.ANY_TABLE, *FIT_OPTIONS],
        output=MODEL_OUTPUT,
        check=image_work.check_method_uses_images,
    ),
    Command(
        name="equations",
        summary="make a model of published equations",
        function="from_equations",
        arguments=[
            InputFile("table", "your equations; by default the shipped ones", parameter="equations", optional=True),
            Argument("--without", "sources to leave out, such as Benke", several=True),
            Argument("--life-stage", "of the insects for which none is given", choices=["larva", "adult"]),
            Argument("--ethanol-loss", "the share of mass lost in ethanol", type=float),
            Argument("--ash-share", "the share of dry mass that is ash, for ash-free estimates", type=float),
            *_CONDITIONS,
        ],
        output=MODEL_OUTPUT,
    ),
    Command(
        name="from-onnx",
        summary="make a model of your own ONNX network",
        function="from_onnx",
        arguments=[
            InputFile("network", "an ONNX file", parameter="path"),
            InputFile("--card", "its JSON card; by default the one beside it"),
            options.MAX_FRAMES,
        ],
        output=MODEL_OUTPUT,
    ),
    Command(
        name="tidy",
        summary="a model's coefficients",
        function=_tidy,
        arguments=[
            inputs.ANY_MODEL,
            Argument("--effects", "which estimates of a mass model", choices=_EFFECTS),
            options.LEVEL,
        ],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="diagnose",
        summary="check a model's assumptions",
        function=_diagnose,
        arguments=[inputs.MASS_MODEL],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="predict",
        summary="estimate each animal",
        function=_predict,
        arguments=[
            inputs.MASS_MODEL,
            inputs.ANY_TABLE,
            options.LEVEL,
            Argument("--interval", "for one animal, or for the line", choices=["prediction", "confidence"]),
            Argument("--re-form", "the random effects to use: NA for none, or terms such as '~(1 | site)'"),
            Switch("--no-new-levels", "refuse a group that was not fitted", parameter="allow_new_levels", value=False),
            inputs.OPTIONAL_FRAMES,
            options.PER_FRAME,
            *options.WHERE_SAVED_NETWORK_RUNS,
        ],
        output=TABLE_OUTPUT,
        check=image_work.check_model_uses_images,
    ),
    Command(
        name="totals",
        summary="sum the biomass",
        function="totals",
        arguments=[
            inputs.MASS_MODEL,
            inputs.SPECIMENS,
            options.GROUP_BY,
            options.SAMPLES,
            *_SUMMING,
        ],
        output=TABLE_OUTPUT,
        check=image_work.check_model_uses_images,
    ),
    Command(
        name="sample-means",
        summary="the mean of replicate samples, and ratios between sites or dates",
        function="sample_means",
        arguments=[
            inputs.MASS_MODEL,
            inputs.SPECIMENS,
            replace(options.SAMPLES, required=True),
            options.GROUP_BY,
            Argument("--reference", "the site, date or other value of --by that the rest are compared with"),
            *_SUMMING,
        ],
        output=TABLE_OUTPUT,
        check=image_work.check_model_uses_images,
    ),
]
