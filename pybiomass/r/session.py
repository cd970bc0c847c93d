"""An R session inside Python, through rpy2, and the crossing of tables and models to and from it.

Only rpy2's low-level interface is used, which no converter that the user has activated can affect.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import BiomassError, InputError
from pybiomass.io.columns import from_columns, to_columns
from pybiomass.loading import from_bytes
from pybiomass.r import shared
from pybiomass.storage.stored import Stored

RObject = Any  # rpy2 is optional, so its types cannot be named here


@dataclass(frozen=True)
class Session:
    rinterface: ModuleType
    robjects: ModuleType
    functions: RObject  # an environment with our R code, whose parent is R's base package

    def call(self, function: str, /, *by_position: Any, **by_name: Any) -> RObject:
        """Call one of our R functions, or one of base R's."""
        positional = [self._argument(value) for value in by_position]
        named = {name: self._argument(value) for name, value in by_name.items()}
        return self.functions.find(function)(*positional, **named)

    # To R

    def to_r(self, value: pd.DataFrame | Stored) -> RObject:
        if isinstance(value, Stored):
            return self.call("new_model", **shared.model_parts(value))
        if not isinstance(value, pd.DataFrame):
            raise InputError(f"Only a data frame or a model can go to R, not {type(value).__name__}.")
        columns = [self.call("list", **column) for column in to_columns(value)]
        return self.call("from_columns", self.call("list", *columns), len(value))

    def _argument(self, value: Any) -> RObject:
        """rpy2 converts single numbers, strings and logicals by itself."""
        if isinstance(value, pd.DataFrame):
            return self.to_r(value)
        if isinstance(value, np.ndarray):
            return self._vector(value)
        if isinstance(value, bytearray):
            return self.rinterface.ByteSexpVector.from_memoryview(memoryview(value))
        if isinstance(value, list):
            return self.rinterface.StrSexpVector(value)
        return value

    def _vector(self, values: np.ndarray) -> RObject:
        if values.dtype == bool:
            return self.call("as.logical", values.astype(np.int32))
        vector_type = self.rinterface.FloatSexpVector if values.dtype == float else self.rinterface.IntSexpVector
        if len(values) == 0:  # rpy2 cannot copy from an empty buffer
            return vector_type([])
        return vector_type.from_memoryview(np.ascontiguousarray(values).data)

    # From R

    def from_r(self, value: RObject) -> pd.DataFrame | Stored:
        classes = list(value.rclass) if isinstance(value, self.rinterface.Sexp) else [type(value).__name__]
        if "bm_stored" in classes:
            return from_bytes(np.asarray(self.call("[[", value, "bytes")).tobytes())
        if "data.frame" in classes:
            return self.table_from_r(value)
        raise InputError(f"Only a data frame or a pybiomass model can come from R, not a {classes[0]}.")

    def table_from_r(self, table: RObject) -> pd.DataFrame:
        (rows,) = self.call("nrow", table)
        return from_columns([_column_from_r(column) for column in self.call("to_columns", table)], rows)


@contextmanager
def in_r() -> Iterator[Session]:
    """The session, which starts at its first use. An error in R becomes an InputError."""
    session = _start()
    try:
        yield session
    except session.rinterface.embedded.RRuntimeError as error:
        raise InputError(f"R says: {str(error).strip()}") from error


@cache
def _start() -> Session:
    try:
        from rpy2 import rinterface, robjects  # deferred: rpy2 is optional, and importing robjects starts R
    except Exception as error:  # it is not installed, or finds no R to load
        raise BiomassError(f"The bridge needs R, and rpy2 from pybiomass's 'r' extra: {error}") from error
    base = rinterface.baseenv
    functions = base["new.env"](parent=base)
    for path in shared.R_FILES:
        base["sys.source"](path, functions)
    return Session(rinterface, robjects, functions)


def _column_from_r(column: RObject) -> Mapping[str, Any]:
    """A list from to_column() in columns.R, as a `Column`."""
    fields: dict[str, Any] = {}
    for name, vector in zip(column.names, column, strict=True):
        if name in ("values", "missing"):
            fields[name] = np.array(vector.memoryview()) if len(vector) else np.zeros(0)
        elif name == "levels":
            fields[name] = list(vector)
        else:
            (fields[name],) = vector
    return fields
