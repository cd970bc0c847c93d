"""Importing the libraries that come with an extra, and saying why a library is missing or will not load."""

from __future__ import annotations

import os
import platform
from importlib import import_module
from types import ModuleType
from typing import Any

from pybiomass.errors import BiomassError

_VISUAL_CPP = (
    "On Windows, that usually means that the Microsoft Visual C++ runtime is missing or old: install "
    "https://aka.ms/vs/17/release/vc_redist.x64.exe, and start Python or R again."
)
_REINSTALL = "Install it again, or install pybiomass in a new environment."


class NotInstalled(BiomassError):
    """A library is not there."""


class CannotLoad(BiomassError):
    """A library is there, and importing it fails."""


def optional(module: str, extra: str) -> Any:
    """A module that comes with one of the extras."""
    try:
        return load(module)
    except NotInstalled as error:
        library = module.partition(".")[0]
        raise NotInstalled(f"This needs {library}, from pybiomass's '{extra}' extra. {how_to_add(extra)}") from error


def load(module: str) -> ModuleType:
    """Import a module, and tell a library that is not installed from one that is broken."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, at ONNX Runtime's import
    library = module.partition(".")[0]
    try:
        return import_module(module)
    except Exception as error:  # for want of a DLL, PyTorch raises OSError
        if isinstance(error, ModuleNotFoundError) and error.name == library:
            raise NotInstalled(f"{library} is not installed.") from error
        raise CannotLoad(f"{library} is installed, but cannot be loaded {cause_and_remedy(error)}") from error


def cause_and_remedy(error: Exception) -> str:
    """Why an import failed, in brackets, and then what to do about it."""
    cause = " ".join(str(error).split())
    lacks_dll = platform.system() == "Windows" and "dll" in cause.lower()
    return f"({type(error).__name__}: {cause}). {_VISUAL_CPP if lacks_dll else _REINSTALL}"


def how_to_add(extra: str) -> str:
    """The commands that install an extra, or why this computer cannot have it."""
    on_mac = platform.system() == "Darwin"
    if on_mac and extra == "gpu":
        return "It cannot be installed on a Mac, which has no CUDA."
    if on_mac and extra == "train" and platform.machine() == "x86_64":
        return (
            "It cannot be installed on an Intel Mac, for which PyTorch is no longer built. "
            "Train on another computer: the saved model runs here."
        )
    in_r = f'"{extra}"' if extra in ("cpu", "gpu") else f"{extra} = TRUE"
    return f'In a clone, run pip install ".[{extra}]"; in R, call bm_use({in_r}) before anything else.'
