"""From the words of a command line to a command and its arguments' values."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any

import pybiomass as pb
from pybiomass.cli.commands import COMMANDS
from pybiomass.cli.definitions import Argument, Command, Given, Switch
from pybiomass.errors import InputError


def parse(words: Sequence[str] | None) -> tuple[Command, Given]:
    """A line that cannot be parsed ends the program with its usage and exit status 2, as is the custom."""
    parsed = _parser().parse_args(words)
    command = COMMANDS[parsed.command]
    given: dict[str, Any] = {}
    flags: dict[str, str] = {}
    for argument in command.all_arguments:
        if not hasattr(parsed, argument.key):
            continue
        if argument.name in given:
            raise InputError(f"Give {flags[argument.name]} or {argument.flag}, not both.")
        given[argument.name] = getattr(parsed, argument.key)
        flags[argument.name] = argument.flag
    return command, given


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("pybiomass", description=pb.__doc__, epilog="Start with 'pybiomass demo'.")
    parser.add_argument("--version", action="version", version=f"pybiomass {pb.__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for command in COMMANDS.values():
        subparser = subparsers.add_parser(
            command.name,
            help=command.summary,
            description=command.summary,
            argument_default=argparse.SUPPRESS,  # an option that is not typed is left out of the results
        )
        for argument in command.all_arguments:
            subparser.add_argument(argument.flag, help=argument.help, **_argparse_settings(argument))
    return parser


def _argparse_settings(argument: Argument) -> dict[str, Any]:
    if isinstance(argument, Switch):
        return {"action": "store_const", "const": argument.value}

    settings: dict[str, Any] = {"type": argument.type, "choices": argument.choices}
    if argument.several:
        settings |= {"nargs": "+", "action": "extend"}  # so that `--by a --by b` is `--by a b`
    if argument.if_bare is not None:
        settings |= {"nargs": "?", "const": argument.if_bare}
    if argument.optional:
        settings["nargs"] = "?"
    if argument.required:
        settings["required"] = True
    return settings
