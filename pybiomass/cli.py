"""The command line: arguments in, public functions called. Nothing heavy is imported until a command runs."""

from __future__ import annotations

import argparse
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pybiomass
from pybiomass.errors import BiomassError, DataWarning
from pybiomass.io.files import check_not_input

pb: Any = pybiomass


def _switch(help: str, on: bool = True) -> dict[str, Any]:
    return {"action": "store_true" if on else "store_false", "help": help}


def _value(help: str, kind: type = str, **more: Any) -> dict[str, Any]:
    return {"type": kind, "help": help, **more}


# An option that is not given is not passed on, so the defaults are the functions' own.
_OPTIONS: dict[str, dict[str, Any]] = {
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
    "--method": _value("by default the table decides", choices=["ols", "mixed"]),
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
_SHEET = "--unit --mass-column --specimen-column --decimal --worksheet"
_FIT = "--formula --method --by --no-speed --ml --robust --batch --censored --mass-type --ethanol-pct"
_INPUTS = ("export", "frames", "table", "model", "masses", "samples")


def _demo(out: str = "pybiomass-demo", **options: Any) -> None:
    print("These animals are simulated. The accuracy shown says nothing about real ones.")
    _announce(pb.demo(out, **options), out)


def _run(export: str, out: str, overlays: str | None = None, **options: Any) -> None:
    _announce(pb.run(export, out, overlays=overlays is not None, **options), out)


def _announce(estimates: Any, out: str) -> None:
    print(
        f"Estimated {estimates['pred_median'].count():,} of {len(estimates):,} animals. Open {Path(out) / 'report.html'}"
    )


def _simulate(folder: str, **options: Any) -> None:
    print(f"Wrote {len(pb.simulate(folder, **options)):,} simulated animals to {folder}")


def _measure(export: str, overlays: str | None = None, beside: str = ".", **options: Any) -> Any:
    return pb.measure(export, overlays=Path(beside) / "overlays" if overlays == "" else overlays, **options)


def _save(model: Any, out: str) -> None:
    model.save(out)
    print(model)


def _report(model: Any, table: Any, out: str, **options: Any) -> None:
    print(f"Open {pb.report(model, table, out, **options)}")


def _on_table(name: str) -> Callable[..., Any]:
    return lambda table, **options: getattr(pb, name)(table, **options)


# Each command's summary, arguments and work. Tables and models arrive already read.
_COMMANDS: dict[str, tuple[str, str, Callable[..., Any]]] = {
    "demo": ("simulate an export and analyse it", "--demo-out --specimens --seed", _demo),
    "run": (
        "from an export to estimates, totals, a model and a report",
        f"export --out --masses --model --samples --method --by {_SHEET} --px-per-mm --specimen-from --device-areas --overlays --workers",
        _run,
    ),
    "simulate": (
        "write a simulated export with known truth",
        "folder --specimens --layout --sideways --background --frame-gap-s --weighed --no-faults --no-images --seed --workers",
        _simulate,
    ),
    "measure": (
        "measure every frame from its pixels",
        "export --to --overlays --px-per-mm --specimen-from --min-area-px --rival-share --area-tolerance --workers",
        _measure,
    ),
    "read-frames": (
        "read the device's own measurements",
        "export --to --px-per-mm --area-tolerance",
        lambda export, **o: pb.read_frames(export, **o),
    ),
    "summarize": (
        "a row for each animal, with its weight",
        f"frames --to --masses {_SHEET} --px-per-mm --min-frames --min-speed-px-s --speed-ratio --camera-area-ratio --drop-area-ratio",
        lambda frames, **o: pb.summarize(frames, **o),
    ),
    "fit": ("fit a mass model", f"table --out {_FIT}", lambda table, out, **o: _save(pb.fit(table, **o), out)),
    "equations": (
        "make a model of published equations",
        "table --out --ethanol-loss --mass-type --ethanol-pct",
        lambda table, out, **o: _save(pb.from_equations(table, **o), out),
    ),
    "tidy": ("a model's coefficients", "model --to --effects --level", lambda model, **o: model.tidy(**o)),
    "diagnose": ("check a model's assumptions", "model --to", lambda model: model.diagnose()),
    "predict": (
        "estimate each animal",
        "model table --to --level --frames",
        lambda model, table, **o: model.predict(table, **o),
    ),
    "totals": (
        "sum the biomass",
        "model table --to --sum-by --samples --level --ignore-weights --draws --seed --frames",
        lambda model, table, **o: pb.totals(model, table, **o),
    ),
    "cross-validate": (
        "predict each weighed animal without it",
        f"table --to {_FIT} --folds --split --leave-out --seed --frames",
        _on_table("cross_validate"),
    ),
    "metrics": ("score the output of cross-validate", "table --to --sum-by --draws --seed", _on_table("metrics")),
    "compare-groups": (
        "compare its true and predicted masses",
        "table --to --sum-by --level --draws --seed",
        _on_table("compare_groups"),
    ),
    "evaluate": (
        "compare the standard models",
        "table --to --frames --by --folds --split --seed",
        _on_table("evaluate"),
    ),
    "learning-curve": (
        "error against the number weighed",
        f"table --to {_FIT} --sizes --repeats --split --seed",
        _on_table("learning_curve"),
    ),
    "report": ("write the HTML report", "model table --out --frames --samples --sum-by --title", _report),
    "doctor": (
        "say what is installed, and which device will be used",
        "",
        lambda: print(pb.doctor().to_string(index=False)),
    ),
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("pybiomass", description=pybiomass.__doc__, epilog="Start with 'pybiomass demo'.")
    parser.add_argument("--version", action="version", version=f"pybiomass {pybiomass.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, arguments, _) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, argument_default=argparse.SUPPRESS)
        for argument in arguments.split():
            option = dict(_OPTIONS[argument])
            if argument == "--to":
                command.add_argument("--out", dest="to", metavar="OUT", **option)
            else:
                command.add_argument(option.pop("flag", argument), **option)
    return parser


def _execute(command: str, to: str | None = None, **given: Any) -> None:
    written = [Path(path).expanduser() for path in (to, given.get("out")) if path and command != "run"]
    check_not_input(written, *(given.get(name) for name in _INPUTS))
    readers = {
        "frames": "read_frames" if command == "summarize" else "read_table",
        "table": "read_table",
        "model": "load",
    }
    for name in given.keys() & readers if command not in ("run", "equations") else ():
        given[name] = getattr(pb, readers[name])(given[name])
    if command == "measure" and to:
        given["beside"] = str(Path(to).parent)
    if (table := _COMMANDS[command][2](**given)) is None:
        return
    if to:
        pb.write_table(table, to)
        print(f"Wrote {len(table):,} rows to {to}")
    elif sys.stdout.isatty():
        print(table.to_string(index=False, max_rows=60, float_format="{:.4g}".format))
    else:
        from pybiomass.io.sheets import write_csv

        write_csv(table, sys.stdout)


def main(arguments: Sequence[str] | None = None) -> int:
    given = vars(_parser().parse_args(arguments))
    with warnings.catch_warnings():
        warnings.simplefilter("default", DataWarning)
        warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
        try:
            _execute(**given)
        except BrokenPipeError:  # as in `pybiomass measure export | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (BiomassError, OSError, MemoryError) as error:
            print(f"error: {error or 'There is not enough memory.'}", file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)
            return 130
    return 0
