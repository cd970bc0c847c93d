"""The R package's one way in. Only lists, strings, numbers and NumPy arrays cross, and no exception does."""

from __future__ import annotations

import atexit
import sys
import warnings
from collections import OrderedDict
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

import pybiomass
from pybiomass.errors import BiomassError, DataWarning, FitError, InputError
from pybiomass.io.columns import from_columns, to_columns
from pybiomass.parallel import SHOW_PROGRESS
from pybiomass.r import shared
from pybiomass.r.wording import in_r_terms
from pybiomass.storage.stored import Stored

R_FILES = shared.R_FILES
VERSION = pybiomass.__version__
_KEPT_MODELS = 16
_models: OrderedDict[str, Stored] = OrderedDict()  # by key, so that a model is not restored from its bytes at each call


def call(name: str, arguments: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Call a public function or, given `self`, a method. Return its value or error, and its warnings."""
    SHOW_PROGRESS.set(options["progress"])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        try:
            reply = {
                "value": _encoded(_invoke(name, {key: _decoded(value) for key, value in (arguments or {}).items()}))
            }
        except Exception as error:
            known = isinstance(error, BiomassError | OSError)
            kind = "fit" if isinstance(error, FitError) else "input" if known else "internal"
            message = (
                str(error)
                if known
                else f"pybiomass met something that it did not expect ({type(error).__name__}: {error})."
            )
            reply = {"error": {"kind": kind, "message": in_r_terms(message)}}
    said = (str(warning.message) for warning in caught if issubclass(warning.category, DataWarning | RuntimeWarning))
    return reply | {"warnings": [in_r_terms(message) for message in dict.fromkeys(said)]}


def at_exit() -> None:
    if "mitsuba" in sys.modules:
        atexit._run_exitfuncs()


def _invoke(name: str, arguments: dict[str, Any]) -> Any:
    if "self" in arguments:
        owner = arguments.pop("self")
        if not hasattr(owner, name):
            raise InputError(f"A model of this kind ({owner.kind}) has no {name}().")
        found = getattr(owner, name)
        return found(**arguments) if callable(found) else found
    if name == "compare_models":
        return pybiomass.compare_models(arguments.pop("models"), **arguments)
    helpers = {
        "refit_inputs": shared.refit_inputs,
        "side_by_side": shared.side_by_side,
        "figure_bytes": _render,
        "identity": lambda x: x,
    }
    return (helpers.get(name) or getattr(pybiomass, name))(**arguments)  # type: ignore[operator]


def _render(**arguments: Any) -> bytearray:
    from pybiomass.plots.style import render

    return bytearray(render(**arguments))


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    if not isinstance(value, dict):
        return value
    if ".columns" in value:
        # reticulate hands over a vector of one as a scalar.
        lists = [c | {"levels": [c["levels"]]} if isinstance(c.get("levels"), str) else c for c in value[".columns"]]
        return from_columns(lists, value["rows"])
    if ".model" in value:
        if value[".model"] not in _models:
            from pybiomass.loading import from_bytes

            _keep(value[".model"], from_bytes(bytes(value["bytes"])))
        _models.move_to_end(value[".model"])
        return _models[value[".model"]]
    return {key: _decoded(item) for key, item in value.items()}


def _encoded(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return {".columns": to_columns(value), "rows": len(value)}
    if isinstance(value, Stored):
        parts = shared.model_parts(value)
        _keep(parts["key"], value)
        return {".model": parts}
    if type(value).__module__.startswith("plotnine"):
        return {".figure": value}
    if isinstance(value, dict):
        return {key: _encoded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_encoded(item) for item in value]
    return str(value) if isinstance(value, PurePath) else value.item() if isinstance(value, np.generic) else value


def _keep(key: str, model: Stored) -> None:
    _models[key] = model
    if len(_models) > _KEPT_MODELS:
        _models.popitem(last=False)
