"""The command line: arguments in, public functions called. Nothing heavy is imported until a command runs."""

from __future__ import annotations

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pybiomass
from pybiomass.cli.commands import COMMANDS
from pybiomass.cli.options import OPTIONS
from pybiomass.errors import BiomassError, DataWarning, InputError
from pybiomass.io.files import check_not_input

pb: Any = pybiomass


_INPUTS = "export frames table model masses samples classifier network card start_from source target quadrats pasture"
_KIND_NAMES = {"model": "mass model", "classifier": "classifier", "pasture": "pasture model"}
_ANY_KIND = {(command, "model") for command in ("tidy", "adapt")}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("pybiomass", description=pybiomass.__doc__, epilog="Start with 'pybiomass demo'.")
    parser.add_argument("--version", action="version", version=f"pybiomass {pybiomass.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, arguments, _) in COMMANDS.items():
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
    stored = given.keys() & {"model", "classifier", "pasture"}
    where = {name: given.pop(name) for name in ("device", "encoder_dir") if stored and name in given}
    for name in stored:
        path, given[name] = given[name], pb.load(given[name], **where)
        held = "model" if isinstance(given[name], pb.Model) else given[name].kind
        if held != name and (command, name) not in _ANY_KIND:
            raise InputError(f"'{path}' holds a {_KIND_NAMES[held]}, and this command needs a {_KIND_NAMES[name]}.")
    if "quadrats" in given:
        given["quadrats"] = pb.read_pasture(given["quadrats"], given.get("components"))
    for name in given.keys() & {"frames", "table", "source", "target"}:
        if command == "summarize":
            given[name] = pb.read_frames(given[name])
        else:
            given[name] = pb.read_table(given[name]) if name == "table" else _frames(given[name])
    return given


def _frames(path: str) -> Any:
    """A frames table with its paths resolved, or the frames of a folder."""
    from pybiomass.io.export import list_frames

    return list_frames(path)


def _execute(command: str, to: str | None = None, **given: Any) -> None:
    written = [
        Path(path).expanduser()
        for path in (to, *map(given.get, ["out", "figure", "submission"]))
        if path and command != "run"
    ]
    check_not_input(written, *(given.get(name) for name in _INPUTS.split()))
    where = {name: given.pop(name, None) for name in ("cache", "scheduler")}
    if command not in ("run", "equations"):
        given = _opened(command, given)
    if command == "measure" and to:
        given["beside"] = str(Path(to).parent)
    from pybiomass.jobs import configured

    with configured(where["cache"], where["scheduler"]):
        table = COMMANDS[command][2](**given)
    if table is None:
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
