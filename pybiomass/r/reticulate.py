"""The R package's one way in. Only lists, strings, numbers and NumPy arrays cross, and no exception does.

A table, a model or a figure crosses as a named list whose first name says which it is. The R package's
conversion.R is the other half.
"""

from __future__ import annotations

import atexit
import sys
import warnings
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

import pybiomass
from pybiomass.errors import BiomassError, DataWarning, FitError, notices
from pybiomass.evaluation.sequence import compare_in_sequence
from pybiomass.extras import CannotLoad, cause_and_remedy
from pybiomass.io.columns import from_columns, to_columns
from pybiomass.parallel import SHOW_PROGRESS
from pybiomass.r import crosscheck, figures, fits, fitting, generics, shared, updating
from pybiomass.r.arguments import checked_arguments
from pybiomass.r.recent import RecentModels
from pybiomass.r.wording import in_r_terms
from pybiomass.storage.stored import Stored

# R reads these as it starts.
R_FILES = shared.R_FILES
VERSION = pybiomass.__version__

_models = RecentModels()


def call(name: str, sent: dict[str, Any], progress: bool) -> dict[str, Any]:
    """Call a function with the arguments that R `sent` or, if `self` is among them, a method of that model.

    The reply has the `notices` and `warnings`, and either the `value` or an `error` with its `kind` and `message`.
    """
    sent = dict(sent)  # R's empty list has no names, and arrives as a list
    SHOW_PROGRESS.set(progress)
    reply: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught, notices(pass_on=False) as heard:
        warnings.simplefilter("always", DataWarning)
        try:
            reply["value"] = _encoded(_invoke(name, _decoded(sent)), sent)
        except Exception as error:
            kind, message = _explained(error)
            if kind != "internal":  # Python's own words are then what a report of the fault needs
                message = in_r_terms(message, arguments=sent)
            reply["error"] = {"kind": kind, "message": message}
    _models.forget_oldest()
    reply["notices"] = [in_r_terms(message, arguments=sent) for message in heard]
    reply["warnings"] = [in_r_terms(message, arguments=sent) for message in _distinct_messages(caught)]
    return reply


def at_exit() -> None:
    """Run Python's exit handlers, which reticulate skips. Without its own, Mitsuba aborts R as it quits."""
    if "mitsuba" in sys.modules:
        atexit._run_exitfuncs()


def _invoke(name: str, arguments: dict[str, Any]) -> Any:
    if "self" in arguments:
        function = getattr(arguments.pop("self"), name)
    elif name in _FOR_R_ALONE:
        return _FOR_R_ALONE[name](**arguments)
    else:
        function = getattr(pybiomass, name)
    return function(**checked_arguments(function, arguments))


def _explained(error: Exception) -> tuple[str, str]:
    """The kind of R's condition, and its message."""
    if isinstance(error, CannotLoad):
        return "setup", str(error)
    if isinstance(error, ImportError):
        return "setup", f"A library cannot be loaded {cause_and_remedy(error)}"
    if isinstance(error, FitError):
        return "fit", str(error)
    if isinstance(error, BiomassError | OSError):
        return "input", str(error)
    return "internal", f"pybiomass met something that it did not expect ({type(error).__name__}: {error})."


def _distinct_messages(caught: list[warnings.WarningMessage]) -> list[str]:
    """Those that concern the user, and not such as a library's notices of deprecation."""
    messages = [str(each.message) for each in caught if issubclass(each.category, DataWarning | RuntimeWarning)]
    return list(dict.fromkeys(messages))


# From R


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    if not isinstance(value, dict):
        return value
    if ".columns" in value:
        return from_columns(map(_with_listed_levels, value[".columns"]), value["rows"])
    if ".model" in value:
        return _models.find(value[".model"], value["bytes"])
    return {name: _decoded(item) for name, item in value.items()}


def _with_listed_levels(column: dict[str, Any]) -> dict[str, Any]:
    """reticulate hands over a vector of one level as a string."""
    if isinstance(column.get("levels"), str):
        return column | {"levels": [column["levels"]]}
    return column


# To R


def _encoded(value: Any, sent: dict[str, Any]) -> Any:
    """The result of a call, for which R `sent` these arguments."""
    if isinstance(value, pd.DataFrame):
        return {".columns": to_columns(value), "rows": len(value)}
    if isinstance(value, Stored):
        return {".model": _models.add(value, sent)}
    if _is_figure(value):
        return {".figure": value}
    if isinstance(value, dict):
        return {name: _encoded(item, sent) for name, item in value.items()}
    if isinstance(value, list):
        return [_encoded(item, sent) for item in value]
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, np.generic):
        return value.item()
    return value


def _is_figure(value: object) -> bool:
    """Told by its module's name, because plotnine is slow to import."""
    return type(value).__module__.startswith("plotnine")


# What R calls, besides the public functions and the models' methods


def _compare_models(models: dict[str, Any], **options: Any) -> pd.DataFrame:
    """R names every argument, and Python takes the models by position."""
    return pybiomass.compare_models(models, **checked_arguments(pybiomass.compare_models, options))


def _identity(x: Any) -> Any:
    """For testing and timing the crossing itself."""
    return x


_FOR_R_ALONE: dict[str, Callable[..., Any]] = {
    "arguments_of_fit": updating.arguments_of_fit,
    "check_refittable": fits.check_refittable,
    "compare_in_sequence": compare_in_sequence,
    "compare_models": _compare_models,
    "copy_figure": figures.copy_figure,
    "df_residual": fits.df_residual,
    "figure_bytes": figures.figure_bytes,
    "figure_format": figures.figure_format,
    "formula_if_any": generics.formula_if_any,
    "ggplot_calls": figures.ggplot_calls,
    "identity": _identity,
    "line_summary": fits.line_summary,
    "log_lik": fits.log_lik,
    "model_frame": generics.model_frame,
    "on_model_scale": generics.on_model_scale,
    "own_contrasts": updating.own_contrasts,
    "own_rows": updating.own_rows,
    "predict_fitted": generics.predict_fitted,
    "refit": fits.refit,
    "refit_inputs": crosscheck.refit_inputs,
    "residuals": fits.residuals,
    "same_fits": fitting.same_fits,
    "side_by_side": crosscheck.side_by_side,
    "terms_learnt_from_other_rows": updating.terms_learnt_from_other_rows,
    "tidy_if_any": generics.tidy_if_any,
    "with_aliased": fits.with_aliased,
}
