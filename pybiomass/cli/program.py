"""Carrying out a command line, and turning what goes wrong into a message and an exit status."""

from __future__ import annotations

import io
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import pybiomass as pb
from pybiomass.cli.definitions import Command, Given, InputFile
from pybiomass.cli.destinations import checked_destinations
from pybiomass.cli.parser import parse
from pybiomass.errors import BiomassError, DataWarning
from pybiomass.extras import cause_and_remedy

SUCCESS = 0
FAILURE = 1
INTERRUPTED = 130  # what a shell gives for Ctrl-C


def main(words: Sequence[str] | None = None) -> int:
    """Carry out a command line, by default this process's own, and return the exit status."""
    _allow_any_character()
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
        except ImportError as error:
            print(f"error: A library cannot be loaded {cause_and_remedy(error)}", file=sys.stderr)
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

    destinations = checked_destinations(command, typed)
    given = {**_with_inputs_read(command, typed), **destinations}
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


def _allow_any_character() -> None:
    """Write UTF-8 to a pipe, as to our files. On Windows it would get a code page, which lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _print_warning(message: Warning | str, *location: object, **named_location: object) -> None:
    """Stands in for `warnings.showwarning`, and leaves out the place in the code."""
    print(f"warning: {message}", file=sys.stderr)


def _discard_further_output() -> None:
    """Python flushes its output as it exits, and would complain of the closed pipe again."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, sys.stdout.fileno())
