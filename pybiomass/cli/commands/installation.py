"""The command that says what is installed."""

import pybiomass as pb
from pybiomass.cli.definitions import Command


def _doctor() -> None:
    print(pb.doctor().to_string(index=False))


COMMANDS = [
    Command(name="doctor", summary="say what is installed, and which device will be used", function=_doctor),
]
