"""A model against weights that it was not made from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from pybiomass.io.text import as_text
from pybiomass.mass.impossible import Impossible, insisted
from pybiomass.mass.model import Model
from pybiomass.mass.shift import CLEAR_P, Shift
from pybiomass.mass.weighings import same_weighings
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.gross_errors import FACTOR_FROM_ALL, LEAST_IN_TAXON
from pybiomass.stats.weighings import Weighings

LEVEL = 0.95
# A difference contradicts the model if it is clear, and also large enough to matter.
LEAST_FACTOR = 1.12  # for all the weights together
LEAST_FACTOR_WITHIN = 1.2  # typically, between sizes or taxa
MOST_COVERAGE = 0.85


@dataclass(frozen=True, eq=False)
class Score:
    """`table` has a row for each new weight or batch: `group`, `observed`, `scatter` and the columns of `predict`."""

    table: pd.DataFrame
    impossible: Impossible  # among the rows of the specimens; these are not scored
    left_out: pd.DataFrame  # the same, as `Impossible.table` gives them

    @classmethod
    def of(cls, model: Model, specimens: pd.DataFrame, forecasts: list[Forecast], is_mean: np.ndarray) -> Score | None:
        """None if the specimens have no new weight that the model has an estimate for.

        A weight that `is_mean`, of a row of several animals, is scored as a batch is.
        """
        weighings = model.weighings(specimens)
        if not weighings.weighed.any():
            return None
        is_new = weighings.weighed & ~weighings.censored & ~model.has_seen(specimens)
        if not is_new.any():
            return None
        estimates = _estimates(forecasts, weighings.weighed)
        is_new = weighings.in_whole_batches(is_new & (estimates["pred_median"] > 0).to_numpy() & (weighings.value > 0))
        if not is_new.any():
            return None

        impossible = _impossible(model, specimens, weighings, estimates["pred_median"].to_numpy(), is_new)
        scored = is_new & ~impossible.mask(len(specimens))
        group = model.roles.group
        estimates["group"] = as_text(specimens[group]).array if group in specimens else None
        estimates["observed"] = weighings.value
        batch = np.where(is_mean, len(specimens) + np.arange(len(specimens)), weighings.batch)
        table = _with_batches_summed(estimates[scored], batch[scored])
        return cls(table, impossible, impossible.table(specimens, weighings, left_out=True))

    @property
    def n(self) -> int:
        return len(self.table)

    @cached_property
    def _log_ratios(self) -> np.ndarray:
        return np.log(self.table["observed"] / self.table["pred_median"]).to_numpy()

    @property
    def factor(self) -> float:
        """What the weights typically are, as a multiple of their estimates."""
        return float(np.exp(self._log_ratios.mean()))

    @property
    def typical_error(self) -> float:
        return float(np.median(np.abs(np.exp(-self._log_ratios) - 1)))

    @property
    def covered(self) -> pd.Series:
        """For each weight that has an interval, whether it is inside."""
        rows = self.table.dropna(subset="pred_lower")
        return rows["observed"].between(rows["pred_lower"], rows["pred_upper"])

    @cached_property
    def contradiction(self) -> str | None:
        """How the weights contradict the model, to follow "The weights"; None if they do not."""
        if self.n < 2:
            return None
        centre = np.log(self.table["pred_median"].to_numpy())
        shift = Shift.fit(centre + self._log_ratios, centre, self.table["scatter"].mean(), self.table["group"])
        standard_error = np.sqrt(shift.scatter / self.n)
        mean = abs(self._log_ratios.mean())
        if mean > np.log(LEAST_FACTOR) and mean > stats.t.isf(CLEAR_P / 2, shift.df) * standard_error:
            return f"are typically {self.factor:.3g} times their estimates"
        if shift.at(centre, self.table["group"]).std() > np.log(LEAST_FACTOR_WITHIN):
            return f"differ from their estimates by {'taxon' if shift.groups else 'size'}"
        covered = self.covered
        if covered.mean() < MOST_COVERAGE and stats.binom.cdf(covered.sum(), len(covered), LEVEL) < CLEAR_P:
            return f"scatter more than it allows: its intervals hold {covered.mean():.0%} of them"
        return None

    @property
    def verdict(self) -> str:
        """A sentence, where there is a `contradiction`."""
        return f"The {self.n:,} new weights contradict the model: they {self.contradiction}."


def impossible_weights(model: Model, specimens: pd.DataFrame, score: Score | None) -> pd.DataFrame:
    """Those that the model was fitted to, those that it left out if they are here, and any among the new weights."""
    own = model.impossible_weights()
    is_here = same_weighings(own, own["weight"].to_numpy(), specimens, model.roles.weighings(specimens).value, [])
    own = own[is_here | ~own["left_out"]]
    return own if score is None else pd.concat([own, score.left_out], ignore_index=True)


def _estimates(forecasts: list[Forecast], wanted: np.ndarray) -> pd.DataFrame:
    """For each row; missing unless it is `wanted`. The `scatter` is that of the natural log, where there is one."""
    columns = ["pred_median", "pred_mean", "pred_lower", "pred_upper", "scatter"]
    values = np.full((len(wanted), len(columns)), np.nan)
    for whole in forecasts:
        forecast = whole.take(wanted[whole.rows])
        scale = forecast.scale
        half_width = forecast.half_width(LEVEL)
        values[forecast.rows] = np.column_stack(
            [
                scale.back(forecast.centre),
                forecast.mean,
                scale.back(forecast.centre - half_width),
                scale.back(forecast.centre + half_width),
                forecast.scatter * (scale.log_factor**2 if scale.is_plain_log else np.nan),
            ]
        )
    return pd.DataFrame(values, columns=columns)


def _impossible(
    model: Model, specimens: pd.DataFrame, weighings: Weighings, median: np.ndarray, is_new: np.ndarray
) -> Impossible:
    """A new weight is judged beside the table's other weights, since the model itself may be what is wrong."""
    if weighings.weighed.sum() < LEAST_IN_TAXON:
        is_far = np.abs(np.log(np.where(is_new, weighings.own / median, 1))) > np.log(FACTOR_FROM_ALL)
        rows = np.flatnonzero(is_far & ~insisted(specimens, weighings))
        return Impossible(rows, median[rows])
    log_median = np.log(np.where(median > 0, median, np.nan))
    found = Impossible.find(specimens, weighings, log_median, model.roles.group, slope=1.0)
    return Impossible(found.rows[is_new[found.rows]], found.expected[is_new[found.rows]])


def _with_batches_summed(rows: pd.DataFrame, batch: np.ndarray) -> pd.DataFrame:
    """A batch is one weight, whose estimate is the sum of its members' means. It has no interval."""
    if (batch < 0).all():
        return rows.reset_index(drop=True)
    members = rows[batch >= 0].groupby(batch[batch >= 0])
    batches = members.agg(pred_mean=("pred_mean", "sum"), observed=("observed", "first"), scatter=("scatter", "mean"))
    batches["pred_median"] = batches["pred_mean"]
    batches["group"] = members["group"].first().where(members["group"].nunique() == 1)
    return pd.concat([rows[batch < 0], batches], ignore_index=True)
