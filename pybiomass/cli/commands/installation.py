"""The command that says what is installed."""

import pybiomass as pb
from pybiomass.cli.definitions import Command


def _doctor() -> None:
    for row in pb.doctor().itertuples():  # a line each, since one long note would widen a whole table
        print(f"{row.item:<24}{row.value:<16}{row.note}".rstrip())


COMMANDS = [
    Command(name="doctor", summary="say what is installed, and which device will be used", function=_doctor),
]
