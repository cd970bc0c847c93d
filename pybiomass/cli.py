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
from pybiomass.cli_options import OPTIONS
from pybiomass.errors import BiomassError, DataWarning, InputError
from pybiomass.io.files import check_not_input

pb: Any = pybiomass


_SHEET = "--unit --mass-column --specimen-column --decimal --worksheet"
_DEVICE = "--device --weights"
_IMAGES = (
    f"--encoder --max-frames --split --seed {_DEVICE} --augmentation --head-layers --side --epochs --batch-size "
    "--learning-rate --validation-share --no-pretrained --freeze --checkpoint"
)
_FIT = (
    "--formula --method --by --no-speed --ml --robust --batch --censored --mass-type --ethanol-pct --frames "
    f"{_IMAGES} --network --loss --start-from"
)
_CLASSIFIER = f"--label --classifier-method --combine {_IMAGES}"
_INPUTS = ("export", "frames", "table", "model", "masses", "samples", "classifier", "network", "card", "start_from")


def _demo(out: str = "pybiomass-demo", **options: Any) -> None:
    print("These animals are simulated. The accuracy shown says nothing about real ones.")
    _announce(pb.demo(out, **options), out)


def _run(export: str, out: str, overlays: str | None = None, **options: Any) -> None:
    _announce(pb.run(export, out, overlays=overlays is not None, **options), out)


def _announce(estimates: Any, out: str) -> None:
    print(
        f"Estimated {estimates['pred_median'].count():,} of {len(estimates):,} animals. "
        f"Open {Path(out) / 'report.html'}"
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
        f"export --out --masses --model --samples --method --by --classifier --no-identify {_DEVICE} {_SHEET} "
        "--px-per-mm --specimen-from --device-areas --overlays --workers",
        _run,
    ),
    "simulate": (
        "write a simulated export with known truth",
        "folder --specimens --layout --sideways --background --frame-gap-s --weighed --no-faults --no-images --seed "
        "--workers",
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
        f"frames --to --masses {_SHEET} --px-per-mm --min-frames --min-speed-px-s --speed-ratio --camera-area-ratio "
        "--drop-area-ratio",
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
        f"model table --to --level --frames {_DEVICE}",
        lambda model, table, **o: model.predict(table, **o),
    ),
    "totals": (
        "sum the biomass",
        f"model table --to --sum-by --samples --level --ignore-weights --draws --seed --frames {_DEVICE}",
        lambda model, table, **o: pb.totals(model, table, **o),
    ),
    "cross-validate": (
        "predict each weighed animal without it",
        f"table --to {_FIT} --folds --leave-out --identify",
        _on_table("cross_validate"),
    ),
    "metrics": ("score the output of cross-validate", "table --to --sum-by --draws --seed", _on_table("metrics")),
    "compare-groups": (
        "compare its true and predicted masses",
        "table --to --sum-by --predicted-by --level --draws --seed",
        _on_table("compare_groups"),
    ),
    "evaluate": (
        "compare the standard models",
        "table --to --frames --by --folds --split --seed",
        _on_table("evaluate"),
    ),
    "learning-curve": (
        "error against the number weighed",
        f"table --to {_FIT} --sizes --repeats",
        _on_table("learning_curve"),
    ),
    "fit-classifier": (
        "learn to identify animals from their frames",
        f"frames --out {_CLASSIFIER}",
        lambda frames, out, **o: _save(pb.fit_classifier(frames, **o), out),
    ),
    "classify": (
        "identify every animal",
        f"classifier frames --to {_DEVICE}",
        lambda classifier, frames: classifier.predict(frames),
    ),
    "identify": (
        "give a taxon to the animals that have none",
        f"classifier table frames --to {_DEVICE}",
        lambda classifier, table, frames: pb.identify(classifier, table, frames),
    ),
    "cross-validate-classifier": (
        "identify each labelled animal without it",
        f"frames --to --folds {_CLASSIFIER}",
        lambda **o: pb.cross_validate_classifier(**o),
    ),
    "classification-metrics": ("score those identifications", "table --to", _on_table("classification_metrics")),
    "confusion-matrix": ("count what each taxon was taken for", "table --to", _on_table("confusion_matrix")),
    "classifier-curve": (
        "accuracy against the number labelled",
        f"frames --to --sizes --repeats {_CLASSIFIER}",
        lambda **o: pb.classifier_curve(**o),
    ),
    "rank-frames": (
        "rank frames by how odd they look",
        f"frames --to --encoder {_DEVICE}",
        lambda **o: pb.rank_frames(**o),
    ),
    "from-onnx": (
        "make a model of your own ONNX network",
        "network --out --card --max-frames",
        lambda network, out, **o: _save(pb.from_onnx(network, **o), out),
    ),
    "report": (
        "write the HTML report",
        f"model table --out --frames --samples --sum-by --classifier --title {_DEVICE}",
        _report,
    ),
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
            option = dict(OPTIONS[argument])
            if argument == "--to":
                command.add_argument("--out", dest="to", metavar="OUT", **option)
            else:
                command.add_argument(option.pop("flag", argument), **option)
    return parser


def _opened(command: str, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments with their tables and models read."""
    stored = given.keys() & {"model", "classifier"}
    where = {name: given.pop(name) for name in ("device", "weights") if stored and name in given}
    for name in stored:
        path, given[name] = given[name], pb.load(given[name], **where)
        if isinstance(given[name], pb.Classifier) != (name == "classifier") and command != "tidy":
            raise InputError(f"'{path}' does not hold a {'mass model' if name == 'model' else name}.")
    for name in given.keys() & {"frames", "table"}:
        given[name] = (pb.read_frames if command == "summarize" else pb.read_table)(given[name])
    return given


def _execute(command: str, to: str | None = None, **given: Any) -> None:
    written = [Path(path).expanduser() for path in (to, given.get("out")) if path and command != "run"]
    check_not_input(written, *(given.get(name) for name in _INPUTS))
    if command not in ("run", "equations"):
        given = _opened(command, given)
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
