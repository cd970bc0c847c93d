"""Every command, by name, in the order of `--help`.

To add one, add a `Command` to the file of its step. To add an option, add an `Argument` that is named after the
function's own argument to that command's list.
"""

from pybiomass.cli.commands import (
    adaptation,
    analysis,
    evaluation,
    identification,
    installation,
    masses,
    measuring,
    pasture,
    synthetic,
)

_IN_ORDER = [
    *analysis.COMMANDS,
    *measuring.COMMANDS,
    *masses.COMMANDS,
    *evaluation.COMMANDS,
    *identification.COMMANDS,
    *adaptation.COMMANDS,
    *pasture.COMMANDS,
    *synthetic.COMMANDS,
    *installation.COMMANDS,
]
COMMANDS = {command.name: command for command in _IN_ORDER}
