"""The command line."""

from pybiomass.cli.program import main

__all__ = ["main"]
