"""Fitting a model, and opening a saved one."""

from __future__ import annotations

from importlib import import_module

import pandas as pd

from pybiomass.errors import BiomassError, InputError, check_choice, check_columns
from pybiomass.io.archive import unpack
from pybiomass.io.files import PathLike, existing
from pybiomass.stats.formula import parse_formula
from pybiomass.workflow.formula_model import FormulaModel
from pybiomass.workflow.linear import Settings
from pybiomass.workflow.model import Model, Stored, find_conditions
from pybiomass.workflow.specimen_model import SpecimenModel

# The class for each kind of model file, imported only when such a file is opened.
_KINDS = {
    "formula": ("formula_model", "FormulaModel"),
    "specimens": ("specimen_model", "SpecimenModel"),
    "equations": ("equations", "EquationModel"),
}


def fit(
    data: pd.DataFrame,
    formula: str | None = None,
    *,
    method: str | None = None,
    by: str | None = None,
    speed: bool | None = None,
    reml: bool = True,
    robust: bool = False,
    batch: str | None = None,
    censored: str | None = None,
    mass_type: str | None = None,
    ethanol_pct: float | None = None,
) -> Model:
    """Fit a mass model to the weighed rows of a table.

    With no formula, log mass is fitted to log area and, where there is a sign of it, log speed: by partial pooling if
    there are at least three taxa, and by OLS otherwise. `glance()` says which, and why.

    Parameters
    ----------
    data
        A specimens table, or with `formula` any table. Rows with missing values are counted and left out.
    formula
        A formula in lme4's notation, such as "log(mass_mg) ~ log(length_mm) + (log(length_mm) | taxon)".
    method
        "ols" or "mixed". By default the table or the formula decides.
    by
        The column of groups: one line for each under "ols", the random effects' group under "mixed".
    speed
        Whether to use the sinking speed. By default it is used if enough weighed animals have one.
    reml
        Whether a mixed model is fitted by REML, or by maximum likelihood.
    robust
        Whether to limit the pull of outliers, by Huber's method.
    batch
        A column that names the batch of rows weighed together; their response holds the batch's total. A specimens
        table's batches are used without it.
    censored
        A true-or-false column that marks the rows whose response is an upper limit. A specimens table's limits are
        used without it.
    mass_type
        "dry", "ash-free" or "wet". It is recorded, and rows whose `mass_type` differs are flagged.
    ethanol_pct
        The strength of the ethanol. It is recorded, and rows whose `ethanol_pct` differs are flagged.

    Returns
    -------
    A model. A fit that fails is an error; a singular one is usable, and `glance()` says that it is singular.
    """
    check_columns(data, [])
    check_choice("method", method, [None, "ols", "mixed"])
    for name, value in (("reml", reml), ("robust", robust), ("speed", bool(speed) if speed is None else speed)):
        check_choice(name, value, [True, False])
    if not isinstance(by, str | None):
        raise InputError(f"`by` must be the name of one column, not {by!r}.")
    in_pixels = formula is None or any("px" in name for name in parse_formula(formula).predictor_columns)
    conditions = find_conditions(
        data if in_pixels else data.drop(columns="px_per_mm", errors="ignore"), mass_type, ethanol_pct
    )
    settings = Settings(formula, method, by, speed, bool(reml), bool(robust), batch, censored)
    return (SpecimenModel if formula is None else FormulaModel)(data, settings, conditions)


def load(path: PathLike) -> Stored:
    """Open a model saved from Python or R. No code in the file is run.

    Parameters
    ----------
    path
        The model file.
    """
    file = existing(path)
    if file.is_dir():
        raise InputError(f"'{file}' is a folder, not a model file.")
    return from_bytes(file.read_bytes(), f"'{file}'")


def from_bytes(data: bytes, name: str = "The saved model") -> Stored:
    state = unpack(data, name)
    try:
        module, class_name = _KINDS[state["kind"]]
        return getattr(import_module(f"pybiomass.workflow.{module}"), class_name).restore(state)
    except (BiomassError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{name} is damaged: its parts do not fit together ({error}).") from error
