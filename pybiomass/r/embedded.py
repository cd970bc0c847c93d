"""The bridge to an R that is embedded in Python, through rpy2 (the `r` extra)."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import BiomassError, InputError
from pybiomass.io.columns import from_columns, to_columns
from pybiomass.io.files import PathLike, atomic, existing
from pybiomass.loading import from_bytes
from pybiomass.mass.model import Model
from pybiomass.r import shared
from pybiomass.storage.stored import Stored


@cache
def _session() -> tuple[Any, Any]:
    """rpy2's low-level interface, which no converter of the user's can affect, and our R functions."""
    try:
        from rpy2 import rinterface, robjects  # noqa: F401  (the second starts R)
    except Exception as error:  # not installed, or no R to load
        raise BiomassError(f"The bridge needs R, and rpy2 from pybiomass's 'r' extra: {error}") from error
    functions = rinterface.baseenv["new.env"](parent=rinterface.baseenv)
    for path in shared.R_FILES:
        rinterface.baseenv["sys.source"](path, functions)
    return rinterface, functions


@contextmanager
def _in_r() -> Iterator[tuple[Any, Any]]:
    r, functions = _session()
    try:
        yield r, functions
    except r.embedded.RRuntimeError as error:
        raise InputError(f"R says: {str(error).strip()}") from error


def _vector(r: Any, value: Any) -> Any:
    if isinstance(value, np.ndarray):
        kind = r.FloatSexpVector if value.dtype == float else r.IntSexpVector
        vector = (
            kind.from_memoryview(np.ascontiguousarray(value, float if value.dtype == float else np.int32).data)
            if len(value)
            else kind([])
        )
        return r.baseenv["as.logical"](vector) if value.dtype == bool else vector
    if isinstance(value, bytearray):
        return r.ByteSexpVector.from_memoryview(memoryview(value))
    return r.StrSexpVector(value) if isinstance(value, list) else value


def _to_r(value: pd.DataFrame | Stored) -> Any:
    with _in_r() as (r, functions):
        if isinstance(value, Stored):
            return functions["new_model"](
                **{name: _vector(r, part) for name, part in shared.model_parts(value).items()}
            )
        if not isinstance(value, pd.DataFrame):
            raise InputError(f"Only a data frame or a model can go to R, not {type(value).__name__}.")
        make = r.baseenv["list"]
        columns = [make(**{name: _vector(r, part) for name, part in column.items()}) for column in to_columns(value)]
        return functions["from_columns"](make(*columns), len(value))


def to_r(value: pd.DataFrame | Stored) -> Any:
    """A result as an R data frame, or a model as the R package's model object."""
    converted = _to_r(value)
    from rpy2 import robjects

    return (robjects.DataFrame if isinstance(value, pd.DataFrame) else robjects.ListVector)(converted)


def from_r(value: Any) -> pd.DataFrame | Stored:
    """An R data frame or model in Python. `value` is an rpy2 object, or the name of one in R's global environment."""
    with _in_r() as (r, functions):
        value = r.baseenv["get"](value, r.globalenv) if isinstance(value, str) else value
        classes = list(value.rclass) if isinstance(value, r.Sexp) else [type(value).__name__]
        if "bm_stored" in classes:
            return from_bytes(np.asarray(r.baseenv["[["](value, "bytes")).tobytes())
        if "data.frame" not in classes:
            raise InputError(f"Only a data frame or a pybiomass model can come from R, not a {classes[0]}.")
        columns = []
        for column in functions["to_columns"](value):
            parts = dict(zip(column.names, column, strict=True))
            arrays = {
                name: np.array(parts.pop(name).memoryview()) if len(parts["missing"]) else np.zeros(0)
                for name in ("values", "missing")
            }
            columns.append(
                arrays
                | {
                    name: list(part) if name == "levels" else part[0]
                    for name, part in parts.items()
                    if name not in arrays
                }
            )
        return from_columns(columns, r.baseenv["nrow"](value)[0])


def assign_r(name: str, value: pd.DataFrame | Stored) -> None:
    """Place a result in the embedded R session's global environment, under `name`."""
    _session()[0].globalenv[name] = _to_r(value)


def write_rds(value: pd.DataFrame | Stored, path: PathLike) -> None:
    """Write a result or a model for R's readRDS()."""
    with atomic(path) as scratch, _in_r() as (r, _):
        r.baseenv["saveRDS"](_to_r(value), str(scratch))


def read_rds(path: PathLike) -> pd.DataFrame | Stored:
    """Read a data frame or a model that R's saveRDS() wrote. As in R, read only files that you trust."""
    with _in_r() as (r, _):
        return from_r(r.baseenv["readRDS"](str(existing(path))))


def crosscheck(model: Model) -> pd.DataFrame:
    """Refit a model with R's lm or lme4, and give both sets of estimates side by side."""
    inputs = shared.refit_inputs(model)
    with _in_r() as (_, functions):
        refits = [from_r(functions["refit_in_r"](one["formula"], _to_r(one["data"]), one["reml"])) for one in inputs]
    return shared.side_by_side(model, refits)
