"""Using R from Python. These functions need R, and rpy2 from the `r` extra."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import InputError
from pybiomass.io.files import PathLike, atomic, existing
from pybiomass.mass.model import Model
from pybiomass.r.crosscheck import refit_inputs, side_by_side
from pybiomass.r.session import RObject, in_r
from pybiomass.storage.stored import Stored


def to_r(value: pd.DataFrame | Stored) -> RObject:
    """Convert a table to an R data frame, or a model to the R package's model object.

    Parameters
    ----------
    value
        A model of any kind, or a flat data frame of numbers, text, booleans, categories, dates, times and durations.

    Returns
    -------
    An rpy2 `DataFrame`, or for a model a `ListVector`. Missing values become NA, and the index is left out.

    Notes
    -----
    R has no 64-bit integers. Those beyond 2³¹ become doubles, and those beyond 2⁵³ text, so that no digit changes.
    """
    with in_r() as r:
        converted = r.to_r(value)
        if isinstance(value, pd.DataFrame):
            return r.robjects.DataFrame(converted)
        return r.robjects.ListVector(converted)


def from_r(value: RObject | str) -> pd.DataFrame | Stored:
    """Convert an R data frame, or one of the R package's models, to Python.

    Parameters
    ----------
    value
        An rpy2 object, or the name of one in the global environment of the R session that runs inside Python.

    Returns
    -------
    The model, or a data frame with the same columns. Factors keep their unused levels, and times their zone. Row names
    are left out.
    """
    with in_r() as r:
        if isinstance(value, str):
            value = r.call("get", value, r.rinterface.globalenv)
        return r.from_r(value)


def assign_r(name: str, value: pd.DataFrame | Stored) -> None:
    """Place a table or a model in the global environment of the R session that runs inside Python.

    Parameters
    ----------
    name
        Its name in R. Anything that has that name already is replaced.
    value
        A model of any kind, or a flat data frame, whose index is left out.
    """
    if not isinstance(name, str) or not name:
        raise InputError(f"`name` must be the text of a name in R, not {name!r}.")
    with in_r() as r:
        r.rinterface.globalenv[name] = r.to_r(value)


def write_rds(value: pd.DataFrame | Stored, path: PathLike) -> None:
    """Write a table or a model to a file for R's readRDS().

    Parameters
    ----------
    value
        A model of any kind, or a flat data frame, whose index is left out. To use a model, R needs the R package.
    path
        The file, by custom ending in .rds. One that exists is replaced.
    """
    with atomic(path) as scratch, in_r() as r:
        r.call("saveRDS", r.to_r(value), str(scratch))


def read_rds(path: PathLike) -> pd.DataFrame | Stored:
    """Read a data frame or a model that R's saveRDS() wrote.

    Parameters
    ----------
    path
        The file.

    Returns
    -------
    The model, or a data frame with the same columns, less any row names.

    Notes
    -----
    R itself opens the file, and such a file can hold code. As in R, read only those that you trust. A file from a
    model's `save` holds none.
    """
    with in_r() as r:
        return r.from_r(r.call("readRDS", str(existing(path))))


def crosscheck(model: Model) -> pd.DataFrame:
    """Refit a model with R's lm or lme4's lmer, and give both sets of estimates side by side.

    R is given the same formula, rows and case weights.

    Parameters
    ----------
    model
        A linear or mixed model that is not robust, and has no batched or censored weights.

    Returns
    -------
    A data frame with `term`, `quantity`, `pybiomass`, `r` and their `difference`. Each coefficient has a row for its
    "estimate" and one for its "std_error", and the "fit" has rows for "sigma" and "log_lik". Separate lines have a
    first column for their group.

    Notes
    -----
    Where the two differ, the higher `log_lik` is nearer the optimum. lme4 has no priors, so for the default model it
    is given our variances and our weight for each row, and finds the rest. If that model uses speed, only the
    regression with speed is checked, and R is given the speeds that were imputed for it.
    """
    inputs = refit_inputs(model)
    with in_r() as r:
        refits = [r.table_from_r(r.call("refit_in_r", **arguments)) for arguments in inputs]
    return side_by_side(model, refits)
