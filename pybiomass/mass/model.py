"""What every mass model offers, so that totals, cross-validation, the report and R are each written once."""

from __future__ import annotations

import re
from abc import abstractmethod
from typing import Any, ClassVar, NoReturn

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, check_choice, check_columns, listed, warn
from pybiomass.io.text import as_text
from pybiomass.mass.weighings import read_weighings
from pybiomass.stats.expressions import numbers
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.latent import Weighings
from pybiomass.storage.stored import Stored

_SPELLINGS = {"dry": "dry dm dw", "ash-free": "ashfree ashfreedry afdm afdw", "wet": "wet fresh"}
MASS_TYPES = {word: kind for kind, words in _SPELLINGS.items() for word in words.split()}
CONDITIONS = ("mass_type", "ethanol_pct", "area_source", "px_per_mm")
_ETHANOL_TOLERANCE = 2.0  # percentage points


class Model(Stored):
    """A mass model."""

    response: str  # the column that is estimated
    conditions: dict[str, Any]  # those of CONDITIONS under which it holds
    needs_frames: bool = False
    validation: ClassVar[str] = "five-fold cross-validation, split by specimen and stratified by taxon"  # of `held_out`

    @abstractmethod
    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        """Forecasts for separate rows of `data`. Rows that can have no estimate are in none of them."""

    @abstractmethod
    def tidy(self, effects: str = "fixed", level: float = 0.95) -> pd.DataFrame: ...

    @abstractmethod
    def glance(self) -> pd.DataFrame: ...

    @abstractmethod
    def augment(self) -> pd.DataFrame: ...

    @abstractmethod
    def diagnose(self) -> pd.DataFrame: ...

    @abstractmethod
    def plot(self, kind: str = "fit") -> Any: ...

    def finish(self) -> None:
        """Fit whatever was left until it is needed."""

    def refit(self, data: pd.DataFrame) -> Model:
        """The model that the same call gives for another table."""
        raise InputError("This model was fitted to nothing here, so it cannot be fitted again.")

    def provenance(self) -> dict[str, str]:
        """Columns for `predict` that say what really ran."""
        return {}

    def held_out(self) -> pd.DataFrame | None:
        """Its weighed animals, each predicted without it; None if it was fitted to none."""
        return None

    @property
    def taxon_column(self) -> str | None:
        """The column that folds are stratified by, and figures coloured by."""
        return "taxon"

    @property
    def unit(self) -> str | None:
        """The response's unit, where its name ends in one."""
        match = re.search(r"[_.](mg|g|ug|µg|kg)$", self.response)
        return match[1] if match else None

    def weighings(self, data: pd.DataFrame) -> Weighings:
        return read_weighings(data, self.response)

    def unplaced(self, data: pd.DataFrame) -> np.ndarray:
        """Rows that have no estimate because their taxon is unknown to the model."""
        return np.zeros(len(data), bool)

    def predict(self, data: pd.DataFrame, level: float = 0.95, frames: pd.DataFrame | None = None) -> pd.DataFrame:
        """Estimate the response of each row, in its own unit.

        Parameters
        ----------
        data
            A specimens table, or any table with the model's predictors.
        level
            The coverage of the interval for one animal.
        frames
            The frames table, which image models need. A linear model that is given one estimates each frame and takes
            the median, as the main paper does.

        Returns
        -------
        A data frame with a row for each row of `data`. `pred_median` is the best guess for one animal; `pred_mean` is
        the one to add up. A row that can have no estimate has missing values and `flag_no_estimate`.
        """
        check_between("level", level, 0, 1)
        check_columns(data, [])
        return self.tabulate(data, self.forecasts(data, frames), level)

    def tabulate(self, data: pd.DataFrame, forecasts: list[Forecast], level: float) -> pd.DataFrame:
        values, used = np.full((len(data), 4), np.nan), np.full(len(data), -1)
        for index, forecast in enumerate(forecasts):
            centre, half, back = forecast.centre, forecast.half_width(level), forecast.scale.back
            values[forecast.rows] = np.column_stack(
                [back(centre), forecast.mean, back(centre - half), back(centre + half)]
            )
            used[forecast.rows] = index
        columns: dict[str, Any] = {"specimen": as_text(data["specimen"]).array} if "specimen" in data else {}
        columns |= dict(zip(["pred_median", "pred_mean", "pred_lower", "pred_upper"], values.T, strict=True))
        columns["model_used"] = pd.array([f.label for f in forecasts], dtype="str").take(used, allow_fill=True)
        return pd.DataFrame(columns | self.provenance() | self.flags(data, forecasts), data.index)

    def flags(self, data: pd.DataFrame, forecasts: list[Forecast]) -> dict[str, np.ndarray]:
        flags = {"flag_extrapolated": np.zeros(len(data), bool), "flag_new_taxon": self.unplaced(data)}
        flags |= {"flag_no_estimate": np.ones(len(data), bool), "flag_mismatch": self._mismatched(data)}
        for forecast in forecasts:
            flags["flag_no_estimate"][forecast.rows] = False
            for name, raised in forecast.flags.items():
                flags.setdefault(name, np.zeros(len(data), bool))[forecast.rows] = raised
        return flags

    def _mismatched(self, data: pd.DataFrame) -> np.ndarray:
        """Rows known to come from other conditions than the model's. Another scale is refused."""
        mismatched = np.zeros(len(data), bool)
        for name, ours in self.conditions.items():
            if name not in data:
                continue
            theirs = _condition(data, name)
            tolerance = {"ethanol_pct": _ETHANOL_TOLERANCE, "px_per_mm": 0 if isinstance(ours, str) else 0.002 * ours}
            differs = (
                (theirs - ours).abs() > tolerance[name] if name in tolerance else theirs.notna() & (theirs != ours)
            )
            if differs.any():
                message = (
                    f"The model holds for {name} = '{ours}', "
                    f"but {differs.sum()} rows have {listed(theirs[differs].unique())}."
                )
                if name == "px_per_mm":
                    raise InputError(
                        f"{message} Its pixels are not theirs; fit a formula on the millimetre columns instead."
                    )
                warn(f"{message} Their estimates may be biased, and have `flag_mismatch`.")
                mismatched |= differs.to_numpy()
        return mismatched


class GivenModel(Model):
    """A model that was fitted elsewhere, and has no data here."""

    response = "mass_mg"

    @abstractmethod
    def description(self) -> tuple[str, str, pd.DataFrame]:
        """Its formula, a sentence on what it is, and the table that it was made from."""

    def tidy(self, effects: str = "fixed", level: float = 0.95) -> pd.DataFrame:
        """The table that it was made from."""
        check_choice("effects", effects, ["fixed"])
        return self.description()[2]

    def glance(self) -> pd.DataFrame:
        """One row that says what this model is."""
        formula, reason, _ = self.description()
        row = {"method": self.kind, "formula": formula, "n_obs": 0}
        row |= dict.fromkeys(["sigma", "r_squared", "log_lik", "aic"], np.nan) | {"converged": True, "singular": False}
        row |= {
            "mass_type": self.conditions.get("mass_type"),
            "ethanol_pct": self.conditions.get("ethanol_pct", np.nan),
        }
        return pd.DataFrame([row | {"reason": reason}]).astype({"mass_type": "str"})

    def augment(self) -> NoReturn:
        raise InputError("This model was fitted to nothing here, so it has no residuals to show or check.")

    def diagnose(self) -> NoReturn:
        self.augment()

    def plot(self, kind: str = "fit") -> NoReturn:
        self.augment()

    def __repr__(self) -> str:
        _, reason, table = self.description()
        return f"pybiomass {self.kind} model\n{reason}\n{table.to_string(index=False, max_rows=30)}"


def _condition(data: pd.DataFrame, name: str) -> pd.Series:
    if name in ("ethanol_pct", "px_per_mm"):
        return pd.Series(numbers(data, name))
    text = as_text(data[name])
    if name == "mass_type":
        return (
            text.str.lower()
            .str.replace(r"[^a-z]|mass|weight", "", regex=True)
            .map(MASS_TYPES)
            .astype("str")
            .fillna(text)
        )
    return text


def find_conditions(data: pd.DataFrame, mass_type: str | None, ethanol_pct: float | None) -> dict[str, Any]:
    """The conditions that were given, and those that the table's own columns agree on."""
    check_choice("mass_type", mass_type, [None, "dry", "ash-free", "wet"])
    if ethanol_pct is not None:
        check_between("ethanol_pct", ethanol_pct, 1, 100.1)
    found = {}
    for name in data.columns.intersection(CONDITIONS):
        distinct = _condition(data, name).dropna().unique().tolist()
        if len(distinct) == 1:
            found[name] = distinct[0]
        elif distinct and name == "px_per_mm":
            raise InputError(
                f"The rows are at several scales ({listed(distinct)} px/mm). Fit a formula on the millimetre columns."
            )
        elif distinct:
            warn(f"The rows differ in `{name}` ({listed(distinct)}), and are fitted as if they were alike.")
    given = {"mass_type": mass_type, "ethanol_pct": ethanol_pct}
    return found | {name: value for name, value in given.items() if value is not None}
