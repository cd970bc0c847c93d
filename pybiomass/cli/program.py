"""Carrying out a command line, and turning what goes wrong into a message and an exit status."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import pybiomass as pb
from pybiomass.cli.definitions import Command, Given, InputFile, OutputFile
from pybiomass.cli.parser import parse
from pybiomass.errors import BiomassError, DataWarning, InputError
from pybiomass.io.files import as_path, check_not_input

SUCCESS = 0
FAILURE = 1
INTERRUPTED = 130  # what a shell gives for Ctrl-C


def main(words: Sequence[str] | None = None) -> int:
    """Carry out a command line, by default this process's own, and return the exit status."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", DataWarning)
        warnings.showwarning = _print_warning
        try:
            command, given = parse(words)
            _carry_out(command, given)
        except BrokenPipeError:  # as in `pybiomass measure export | head`
            _discard_further_output()
        except (BiomassError, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            return FAILURE
        except MemoryError as error:
            print(f"error: There is not enough memory. {error}".rstrip(), file=sys.stderr)
            return FAILURE
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)
            return INTERRUPTED
    return SUCCESS


def _carry_out(command: Command, typed: Given) -> None:
    from pybiomass.jobs import configured  # deferred: `--help` does not need it

    _check_nothing_is_overwritten(command, typed)
    given = _with_inputs_read(command, typed)
    if command.check is not None:
        command.check(given)

    function = function_of(command)
    configuration = _arguments_for("configure", command, given)
    with configured(configuration.get("cache"), configuration.get("scheduler")):
        result = function(**_arguments_for("function", command, given))
    if command.output is not None:
        command.output.write(result, given.get(command.output.option.name))


def function_of(command: Command) -> Callable[..., object]:
    if isinstance(command.function, str):
        return getattr(pb, command.function)
    return command.function


def _check_nothing_is_overwritten(command: Command, typed: Given) -> None:
    arguments = [argument for argument in command.all_arguments if argument.name in typed]
    inputs = [typed[argument.name] for argument in arguments if isinstance(argument, InputFile)]
    outputs = [as_path(typed[argument.name]) for argument in arguments if isinstance(argument, OutputFile)]
    check_not_input(outputs, *inputs)
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("Two outputs are to go to one file. Give each its own.")


def _with_inputs_read(command: Command, typed: Given) -> Given:
    """The same arguments, with each table and model in place of its path."""
    given = dict(typed)
    for argument in command.arguments:
        if isinstance(argument, InputFile) and argument.read is not None and argument.name in typed:
            others = {name: typed[name] for name in argument.read_with if name in typed}
            given[argument.name] = argument.read(typed[argument.name], **others)
    return given


def _arguments_for(receiver: str, command: Command, given: Given) -> dict[str, Any]:
    names = [argument.name for argument in command.arguments if argument.goes_to == receiver]
    return {name: given[name] for name in names if name in given}


def _print_warning(message: Warning | str, *location: object, **named_location: object) -> None:
    """Stands in for `warnings.showwarning`, and leaves out the place in the code."""
    print(f"warning: {message}", file=sys.stderr)


def _discard_further_output() -> None:
    """Python flushes its output as it exits, and would complain of the closed pipe again."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, sys.stdout.fileno())
