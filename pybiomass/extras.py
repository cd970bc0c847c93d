"""Importing the libraries that come with an extra."""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any

from pybiomass.errors import BiomassError


def optional(module: str, extra: str) -> Any:
    """A module that comes with one of the extras."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, at ONNX Runtime's import
    try:
        return import_module(module)
    except ImportError as error:
        raise BiomassError(
            f"This needs {module.partition('.')[0]}, from pybiomass's '{extra}' extra. In a clone, "
            f'run pip install ".[{extra}]"; '
            f"in R, call bm_use({'' if extra in ('cpu', 'gpu') else extra + ' = TRUE'}) before anything else. ({error})"
        ) from error
