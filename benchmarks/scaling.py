"""Every public function through Python, R and the command line, at a usual size and at ten times it.

It prints a Markdown table. The data are simulated. The R package must be installed.

Usage: python benchmarks/scaling.py [function ...]   (all by default)
"""

import contextlib
import inspect
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import peak_mb, rscript, run_command, seconds_once
from scaling_calls import CALLS, UNTIMED, Call, Model, NewPath, Scaled, Table
from scaling_inputs import write_inputs

import pybiomass as pb
from pybiomass.cli.commands import COMMANDS
from pybiomass.deep.network import REMEMBERED
from pybiomass.plots.style import render

LARGE_SCALE = 10
R_SCRIPT = Path(__file__).absolute().with_suffix(".R")
SECONDS_FILE = Path("seconds.txt")
OTHER_COMMAND_NAMES = {"from_equations": "equations"}  # the rest are the function's name, with dashes


def arguments_of(name, scale, convert):
    """The arguments of a function's call, with each table and model as `convert` makes it."""

    def value_of(argument):
        if isinstance(argument, Table | Model):
            return convert(argument)
        if isinstance(argument, NewPath):
            return f"{tempfile.mkdtemp(dir='.')}/new{argument.suffix}"
        if isinstance(argument, Scaled):
            return argument.usual * scale
        return argument

    call = CALLS[name]
    positional = [value_of(argument) for argument in call.positional]
    named = {key: value_of(argument) for key, argument in call.named.items()}
    return Call(*positional, **named)


def for_python(argument):
    if isinstance(argument, Table):
        return pb.read_table(argument.file)
    return pb.load(argument.file)


def for_r(argument):
    if isinstance(argument, Table):
        return {"table": argument.file}
    return {"model": argument.file}


def for_command_line(argument):
    return argument.file


def python_work(name, scale):
    """The call, ready to be made, with its inputs read and no network's outputs remembered."""
    call = arguments_of(name, scale, for_python)
    REMEMBERED.clear()

    def work():
        result = getattr(pb, name)(*call.positional, **call.named)
        if name.startswith("plot_"):
            render(result)

    return work


def python_cost(name, scale):
    """The seconds of a call in a new process, and that process's peak resident memory."""
    megabytes = peak_mb(f"import scaling; scaling.write_seconds({name!r}, {scale})")
    return float(SECONDS_FILE.read_text()), megabytes


def write_seconds(name, scale):
    """A first call, at the usual size, loads the libraries."""
    with contextlib.chdir(Path("..") / folder_name(1)):
        python_work(name, 1)()
    SECONDS_FILE.write_text(str(seconds_once(python_work(name, scale))))


def folder_name(scale):
    return f"scale-{scale}"


def r_seconds(names, scale):
    calls = []
    for name in names:
        call = arguments_of(name, scale, for_r)
        calls.append({"name": f"bm_{name}", "positional": call.positional, "named": call.named})
    Path("calls.json").write_text(json.dumps(calls))
    return rscript("source(commandArgs(TRUE))", R_SCRIPT)


def command_seconds(name, scale):
    """Missing for a function that has no command."""
    command = COMMANDS.get(OTHER_COMMAND_NAMES.get(name, name.replace("_", "-")))
    if command is None:
        return np.nan
    call = arguments_of(name, scale, for_command_line)
    parameters = inspect.signature(getattr(pb, name)).parameters
    values = dict(zip(parameters, call.positional, strict=False)) | call.named
    values.setdefault("out", "written.csv")  # for a command that would otherwise print its table
    words = command_words(command, values)
    return seconds_once(lambda: run_command(*words))


def command_words(command, values):
    """The line that gives a command these values, which go by their names in Python."""
    words = [command.name]
    for argument in command.all_arguments:
        if argument.name not in values:
            continue
        if isinstance(values[argument.name], list):
            words += [argument.flag, *values[argument.name]]
        elif argument.flag.startswith("--"):
            words.append(f"{argument.flag}={values[argument.name]}")
        else:
            words.append(values[argument.name])
    return words


def measured(names, scale):
    """A row for each function: its seconds by each way of calling it, and its peak resident memory."""
    table = pd.DataFrame(index=names)
    Path(folder_name(scale)).mkdir()
    with contextlib.chdir(folder_name(scale)):
        write_inputs(scale)
        table[["python", "memory"]] = [python_cost(name, scale) for name in names]
        table["r"] = r_seconds(names, scale)
        table["command"] = [command_seconds(name, scale) for name in names]
    return table


def print_markdown(usual, large):
    print(f"| function | Python | R | command | time, {LARGE_SCALE}× | memory, {LARGE_SCALE}× |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, ratios in (large / usual).iterrows():
        times = [both_sizes(usual.at[name, way], large.at[name, way]) for way in ("python", "r", "command")]
        cells = [f"`{name}`", *times, f"{ratios.python:.1f}", f"{ratios.memory:.1f}"]
        print(f"| {' | '.join(cells)} |")


def both_sizes(usual_s, large_s):
    if np.isnan(usual_s):
        return ""
    return f"{usual_s:.2f}, {large_s:.2f}"


def check_every_function_is_listed():
    public = {name for name in pb.__all__ if inspect.isfunction(getattr(pb, name))}
    differing = public.symmetric_difference({*CALLS, *UNTIMED})
    if differing:
        raise SystemExit(f"scaling_calls.py and the public functions differ in: {', '.join(sorted(differing))}.")


def main():
    check_every_function_is_listed()
    names = sys.argv[1:] or list(CALLS)
    unknown = [name for name in names if name not in CALLS]
    if unknown:
        raise SystemExit(f"scaling_calls.py has no call of: {', '.join(unknown)}.")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print_markdown(measured(names, scale=1), measured(names, LARGE_SCALE))


if __name__ == "__main__":
    main()
