"""Environment variables that R sets after Python has started. The R package's settings.R is the other half."""

from __future__ import annotations

import importlib
import os
import sys


def adopt(variables: dict[str, bytearray]) -> None:
    """Make `os.environ`, which is a copy from Python's start, agree with all of R's `variables`.

    The values are bytes, because a path need not be valid text.
    """
    current = {name: os.fsdecode(bytes(value)) for name, value in variables.items()}
    if sys.platform == "win32":  # where os.environ has every name in capitals
        current = {name.upper(): value for name, value in current.items()}

    removed = set(os.environ) - set(current)
    changed = {name: value for name, value in current.items() if os.environ.get(name) != value}
    for name in removed:
        del os.environ[name]
    os.environ.update(changed)
    if removed or changed:
        _refresh_hub()


def _refresh_hub() -> None:
    """Hugging Face's client reads its settings as it is imported, and those of a proxy as it first connects."""
    if "huggingface_hub.constants" in sys.modules:
        importlib.reload(sys.modules["huggingface_hub.constants"])
        sys.modules["huggingface_hub"].close_session()
