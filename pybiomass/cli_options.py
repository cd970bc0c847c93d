"""Each argument of the command line, as argparse takes it."""

from __future__ import annotations

from typing import Any

from pybiomass.training.recipe import AUGMENTATIONS, LOSSES, NETWORKS


def _switch(help: str, on: bool = True) -> dict[str, Any]:
    return {"action": "store_true" if on else "store_false", "help": help}


def _value(help: str, kind: type = str, **more: Any) -> dict[str, Any]:
    return {"type": kind, "help": help, **more}


# An option that is not given is not passed on, so the defaults are the functions' own.
OPTIONS: dict[str, dict[str, Any]] = {
    "export": _value("an export folder, a folder of images, or a table"),
    "folder": _value("a new or empty folder"),
    "frames": _value("a frames table, from 'measure' or 'read-frames'"),
    "table": _value("a specimens table, or any table"),
    "model": _value("a model file"),
    "--out": _value("where to write the result", required=True),
    "--to": _value("write the table to this .csv or .parquet file, instead of printing it"),
    "--masses": _value("the weights sheet (CSV or Excel)"),
    "--model": _value("a saved model to apply"),
    "--frames": _value("the frames table"),
    "--samples": _value("a sample sheet with sample, fraction and area_m2"),
    "--unit": _value("mg, µg, ug or g, where the sheet's header gives none"),
    "--mass-column": _value("the sheet's column of weights"),
    "--specimen-column": _value("the sheet's column of names"),
    "--decimal": _value("the sheet's decimal mark, where it is not clear"),
    "--worksheet": _value("the worksheet, where a workbook has several"),
    "--px-per-mm": _value("the scale; adds millimetre columns", float),
    "--specimen-from": _value(
        "for images with no table: is each file an animal, or each folder?", choices=["auto", "file", "folder"]
    ),
    "--workers": _value("threads; every core by default", int),
    "--overlays": _value(
        "draw contact sheets of the outlines, in this folder or beside the output", nargs="?", const=""
    ),
    "--device-areas": _switch("use the device's own areas even where there are images"),
    "--min-area-px": _value("smaller objects are dust", float),
    "--rival-share": _value("flag a frame whose second object is this share of the animal", float),
    "--area-tolerance": _value("flag a frame whose area is this share from its track's median", float),
    "--min-frames": _value("flag a shorter sequence", int),
    "--min-speed-px-s": _value("flag a slower animal as not sinking", float),
    "--speed-ratio": _value("flag cameras or drops whose speeds differ by this factor", float),
    "--camera-area-ratio": _value("flag cameras whose areas differ by this factor", float),
    "--drop-area-ratio": _value("flag drops whose areas differ by this factor", float),
    "--formula": _value("in lme4's notation"),
    "--method": _value("by default the table decides", choices=["ols", "mixed", "deep", "cnn"]),
    "classifier": _value("a classifier's file"),
    "network": _value("an ONNX file"),
    "--card": _value("its JSON card; by default the one beside it"),
    "--classifier": _value("a saved classifier, for the animals that have no taxon"),
    "--no-identify": _switch("leave the animals that have no taxon without one", False) | {"dest": "identify"},
    "--identify": _switch("identify each animal too, and estimate it as that taxon"),
    "--predicted-by": _value("the column of predicted groups, such as pred_taxon"),
    "--device": _value("where networks run", choices=["auto", "cpu", "cuda"]),
    "--weights": _value("a folder of pretrained weights, in place of a download"),
    "--encoder": _value("resnet18, efficientnet_b0 or dinov2_small; for cnn, any of timm's networks"),
    "--max-frames": _value("how many frames of each animal a network sees", int),
    "--label": _value("the column to learn; taxon by default"),
    "--classifier-method": _value("a head on frozen features, or training", choices=["frozen", "cnn"], flag="--method"),
    "--combine": _value("how an animal's frames decide", choices=["sum", "vote"]),
    "--network": _value("which of the paper's networks", choices=NETWORKS),
    "--loss": _value("the training loss", choices=LOSSES),
    "--augmentation": _value("how training images are varied", choices=AUGMENTATIONS),
    "--head-layers": _value("the layers of the network's head", int, choices=[1, 2]),
    "--side": _value("the side of the network's input, in pixels", int),
    "--epochs": _value("passes over the training images", int),
    "--batch-size": _value("images in one training step", int),
    "--learning-rate": _value("where the cosine schedule starts", float),
    "--validation-share": _value("the share of animals that choose the epoch", float),
    "--no-pretrained": _switch("start from random weights", False) | {"dest": "pretrained"},
    "--freeze": _switch("train only the head"),
    "--start-from": _value("a saved cnn model to fine-tune"),
    "--checkpoint": _value("a folder from which the same command resumes"),
    "--by": _value("the column of groups"),
    "--sum-by": _value("the columns to group by", nargs="+", flag="--by"),
    "--no-speed": _switch("use area alone", False) | {"dest": "speed"},
    "--ml": _switch("fit by maximum likelihood, not REML", False) | {"dest": "reml"},
    "--robust": _switch("limit the pull of outliers"),
    "--batch": _value("the column that names rows weighed together"),
    "--censored": _value("the column that marks upper limits"),
    "--mass-type": _value("the kind of mass", choices=["dry", "ash-free", "wet"]),
    "--ethanol-pct": _value("the ethanol's strength", float),
    "--ethanol-loss": _value("the share of mass lost in ethanol", float),
    "--level": _value("the intervals' coverage", float),
    "--draws": _value("draws behind the intervals or errors", int),
    "--ignore-weights": _switch("estimate the weighed animals too", False) | {"dest": "use_weights"},
    "--folds": _value("the number of folds", int),
    "--split": _value("a column whose rows stay in one fold"),
    "--leave-out": _value("leave out each value of this column in turn"),
    "--sizes": _value("the numbers of animals to try", int, nargs="+"),
    "--repeats": _value("random splits", int),
    "--effects": _value("which estimates", choices=["fixed", "ran_coefs", "ran_vals", "ran_pars", "scatter", "terms"]),
    "--title": _value("the report's heading"),
    "--seed": _value("the same seed gives the same result", int),
    "--specimens": _value("the number of simulated animals", int),
    "--layout": _value("the device software's year", choices=["2021", "2024"]),
    "--sideways": _switch("animals cross the image from left to right"),
    "--background": _value("the cuvette's colour", choices=["steel", "violet"]),
    "--frame-gap-s": _value("the mean time between frames", float),
    "--weighed": _value("the share of animals with a weight", float),
    "--no-faults": _switch("leave out the faults of real exports", False) | {"dest": "faults"},
    "--no-images": _switch("write only the tables", False) | {"dest": "images"},
    "--demo-out": _value("the folder for the results; pybiomass-demo by default", flag="--out"),
}
