"""The options that the commands of several steps share. An option of one step is beside its commands."""

from __future__ import annotations

from dataclasses import replace

from pybiomass.cli.definitions import Argument, InputFile, OutputFile, Switch
from pybiomass.cli.inputs import frames_table
from pybiomass.errors import InputError
from pybiomass.training.recipe import AUGMENTATIONS

# Measuring, and the users' sheets.

PX_PER_MM = Argument("--px-per-mm", "the scale; adds millimetre columns", type=float)
SCALE_BAR = Argument("--scale-bar-mm", "the length of the scale bar in every photograph", type=float)
WORKERS = Argument("--workers", "threads; every core by default", type=int)
SPECIMEN_FROM = Argument(
    "--specimen-from",
    "for images with no table: is each file an animal, or each folder, or each object on a tray?",
    choices=["auto", "file", "folder", "object"],
)


def _scale(word: str) -> float | str:
    try:
        return float(word)
    except ValueError:
        return word


SCALES = InputFile(
    "--px-per-mm", "the scale: a number, a sheet with each photograph's, or 'resolution' for scans", read=_scale
)


def _region(words: list[str]) -> object:
    """A sheet; one area's numbers, as words of their own; or several areas, each with commas between its numbers."""
    try:
        areas = [[float(number) for number in word.split(",")] for word in words]
    except ValueError:
        if len(words) == 1:
            return words[0]
        raise InputError(f"--region takes numbers or one sheet, not '{' '.join(words)}'.") from None
    if all(len(area) == 1 for area in areas):
        return [number for (number,) in areas]
    return areas


REGION = InputFile(
    "--region",
    "where to look on a tray, in pixels: LEFT,TOP,RIGHT,BOTTOM or X,Y,RADIUS, or several of those, or a sheet",
    several=True,
    read=_region,
)
MIN_AREA = Argument("--min-area-px", "smaller objects are dust or grit", type=float)
SAMPLES = InputFile("--samples", "a sample sheet with sample, fraction and area_m2")
CORRECTIONS = InputFile("--corrections", "a sheet of animals to leave out, and of taxa, samples and sizes to change")
BALANCE_LIMIT = Argument("--balance-limit-mg", "the least mass that the balance weighs well, for batches", type=float)
SAMPLE_FROM = InputFile(
    "--sample-from",
    'where the samples come from: folder, export, "station + date", "{sample}_*", or a sheet with specimen and sample',
    several=True,
)
WEIGHTS_SHEET = [
    InputFile("--masses", "the weights sheet (CSV or Excel), or several", several=True),
    Argument("--unit", "mg, µg, ug or g, where the sheet's header gives none"),
    Argument("--mass-column", "the sheet's column of weights"),
    Argument("--specimen-column", "the sheet's column of names"),
    Argument("--batch-column", "the sheet's column that names the animals that were weighed together"),
    Switch("--no-batch-column", "no column says which were weighed together", parameter="batch_column", value=False),
    Argument("--decimal", "the sheet's decimal mark, where it is not clear"),
    Argument("--worksheet", "the worksheet, where a workbook has several"),
]


def _share_or_column(typed: str) -> float | str:
    try:
        return float(typed)
    except ValueError:
        return typed


CONVERSIONS = [
    Argument("--ethanol-loss", "the share of dry mass lost in ethanol, or a column of them", type=_share_or_column),
    Argument("--ash-share", "the share of dry mass that is ash, or a column of them", type=_share_or_column),
]

# Which mass model is fitted.

MASS_METHOD = Argument("--method", "by default the table decides", choices=["ols", "mixed", "deep", "cnn"])
BY = Argument("--by", "a column of groups, in place of the taxon")
SIZE = Argument("--size", "the column of sizes for the default model; by default area_px, or else the only one")
INSIST = Argument("--insist", "specimens whose weights are right, however unlikely", several=True)
TAXON_OR_NONE = [
    Argument("--taxon", "the column of taxa; by default taxon, or else one such as species or family"),
    Switch("--no-taxon", "take no column for the taxon", parameter="taxon", value=False),
]
REFIT = Switch("--refit", "fit the model again, to its own weighed animals and the new ones together")

# Holding out, and chance.

FOLDS = Argument("--folds", "the number of folds", type=int)
SPLIT = Argument("--split", "a column whose rows stay together when some are held out, such as the individual")
REPEATS = Argument("--repeats", "the number of random splits", type=int)
SEED = Argument("--seed", "the same seed gives the same result", type=int)
DRAWS = Argument("--draws", "draws behind the intervals or errors", type=int)

# Estimates and reports.

LEVEL = Argument("--level", "the intervals' coverage", type=float)
PER_FRAME = Switch("--per-frame", "estimate each frame of --frames, and take each camera's median")
GROUP_BY = Argument("--by", "the columns to group by", several=True)
REPORT_FILE = OutputFile("--out", "the HTML file to write", parameter="path", required=True)
TITLE = Argument("--title", "the report's heading")

# Where images are worked on. A command that has these options needs a check from image_work.py, unless it always uses
# them all.

DEVICE = Argument("--device", "where networks run", choices=["auto", "cpu", "cuda"])
ENCODER_DIR = InputFile("--encoder-dir", "a folder of pretrained networks, in place of a download")
CACHE = Argument("--cache", "a folder that keeps the work on images, so that it resumes")
SCHEDULER = Argument("--scheduler", "the address of a Dask scheduler to do the work on images")

_CONFIGURATION = [replace(CACHE, goes_to="configure"), replace(SCHEDULER, goes_to="configure")]
WHERE_NEW_NETWORK_RUNS = [DEVICE, ENCODER_DIR, *_CONFIGURATION]
WHERE_SAVED_NETWORK_RUNS = [replace(DEVICE, goes_to="load"), replace(ENCODER_DIR, goes_to="load"), *_CONFIGURATION]

# Networks, and their training.

ENCODER = Argument("--encoder", "resnet18, efficientnet_b0 or dinov2_small; to train, any of timm's networks")
MAX_FRAMES = Argument("--max-frames", "how many frames of each animal a network sees", type=int)
TRAINING = [
    Argument("--side", "the side of the network's input, in pixels", type=int),
    Argument("--epochs", "passes over the training images", type=int),
    Argument("--batch-size", "images in one training step", type=int),
    Argument("--learning-rate", "where the cosine schedule starts", type=float),
    Argument("--validation-share", "the share that is set aside to choose the epoch", type=float),
    Argument("--augmentation", "how training images are varied", choices=AUGMENTATIONS),
    Argument("--checkpoint", "a folder from which the same command resumes"),
]
CNN_TRAINING = [
    *TRAINING,
    Argument("--head-layers", "the layers of the network's head", type=int, choices=[1, 2]),
    Switch("--no-pretrained", "start from random weights", parameter="pretrained", value=False),
    Switch("--freeze", "train only the head"),
]
CNN_ADAPTATION = [
    InputFile("--start-from", "a saved cnn model to fine-tune"),
    frames_table("--target", "another device's frames table, to adapt to by an MMD loss"),
    Argument("--mmd-weight", "the weight of that loss", type=float),
]
