"""What the default model and a formula's have in common: the summaries of their regressions."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, check_choice, check_columns, check_not_given, whole_number
from pybiomass.mass import figures
from pybiomass.mass.impossible import Impossible
from pybiomass.mass.methods import Software, regression_steps
from pybiomass.mass.model import MassSpecification, Model
from pybiomass.mass.regressions import RegressionSet, Settings
from pybiomass.mass.taxon_equations import taxon_equations
from pybiomass.mass.weighings import without_partial_batches
from pybiomass.stats import anova, diagnostics, tables
from pybiomass.stats.bootstrap import bootstrap
from pybiomass.stats.expressions import Expression
from pybiomass.stats.re_form import NO_EFFECTS, checked_re_form
from pybiomass.stats.regression import Regression
from pybiomass.stats.weighings import Weighings
from pybiomass.steps import Step
from pybiomass.storage.linear import LinearFields

_SEED_STRIDE = 1_000_003  # between the seeds of separate lines


@dataclass(frozen=True, eq=False)
class LinearSpecification(MassSpecification):
    settings: Settings

    def kept_columns(self, table: pd.DataFrame, used: list[str]) -> pd.DataFrame:
        """What a model keeps of `table`, and so what its file shares: the columns that it uses."""
        names = dict.fromkeys([*self.roles.columns, *used, self.settings.weights])
        return table[[name for name in table.columns if name in names]]

    def checked_weighings(self, table: pd.DataFrame, response: Expression) -> Weighings:
        """The table's weighings. It must have some, and none that the response's scale cannot take."""
        weighings = self.roles.weighings(table)
        name = self.roles.response
        if not weighings.weighed.any():
            check_columns(table, [name])
            raise InputError(f"Too few rows: no row has a value of '{name}'. Join the weights first (`masses`).")
        if not np.isfinite(response.at(weighings.value[weighings.weighed])).all():
            response.check_defined(table.assign(**{name: weighings.value}), weighings.weighed)
        return weighings


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel(Model):
    """A model made of regressions."""

    settings: Settings
    regressions: RegressionSet  # those that its summaries describe
    reason: str  # why it is of this form
    impossible: Impossible  # among the weights in `data`
    software: Software
    whole_table: pd.DataFrame  # that it was fitted to; only `data` once it has been saved and opened

    @property
    @abstractmethod
    def specification(self) -> LinearSpecification: ...

    @property
    def source(self) -> pd.DataFrame:
        return self.whole_table

    @abstractmethod
    def regression_table(self, data: pd.DataFrame) -> pd.DataFrame:
        """Any rows, with the columns that the formula names."""

    @property
    def used(self) -> np.ndarray:
        """Whether each row of `data` is in a regression that is reported."""
        return np.any([each.observations.used for each in self.regressions.reported.values()], axis=0)

    def weighings(self, data: pd.DataFrame) -> Weighings:
        weighings = super().weighings(data)
        if self.roles.batch is None or self.roles.batch not in data:
            return weighings
        return without_partial_batches(weighings, data, self.data, self.response, self.roles.batch)

    def conditioned(self, re_form: str | None, allow_new_levels: bool) -> Self:
        if not self.regressions.pooled.mixed:
            check_not_given("to a model with no random effects", allow_new_levels=not allow_new_levels)
        return replace(self, regressions=conditioned_set(self.regressions, re_form, allow_new_levels))

    @property
    def has_confidence_band(self) -> bool:
        return True

    def impossible_weights(self) -> pd.DataFrame:
        left_out = not self.used[self.impossible.rows].any()
        return self.impossible.table(self.data, self.roles.weighings(self.data), left_out)

    def taxon_lines(self) -> pd.DataFrame:
        return taxon_equations(self.regressions, [self.roles.group] if self.roles.group else [])

    def steps(self, specimens: pd.DataFrame) -> list[Step]:
        return regression_steps(self.regressions, self.software, self.weighings(specimens))

    def describe(self) -> dict[str, Any]:
        """Separate lines are summed up together."""
        fits = list(self.regressions.reported.values())
        first = fits[0]
        n = sum(fit.observations.n for fit in fits)
        log_lik = sum(fit.log_lik for fit in fits)
        n_parameters = sum(fit.n_parameters for fit in fits)
        explained = first.explained() if len(fits) == 1 else {"r_squared": _joint_r_squared(fits)}
        return {
            "method": "mixed" if first.mixed else "ols",
            "formula": first.formula.text,
            "by": self.roles.group if self.regressions.lines else None,
            "weights": self.settings.weights,
            "n_obs": n,
            "n_missing": len(self.data) - n,
            "n_batched": sum(int(fit.observations.weighings.batched.sum()) for fit in fits),
            "n_censored": sum(int(fit.observations.weighings.censored.sum()) for fit in fits),
            "n_impossible": len(self.impossible.rows),
            "sigma": np.sqrt(sum(fit.rss for fit in fits) / sum(fit.residual_df for fit in fits)),
            **explained,
            "log_lik": log_lik,
            "aic": 2 * n_parameters - 2 * log_lik,
            "bic": np.log(n) * n_parameters - 2 * log_lik,
            "n_parameters": n_parameters,
            "reml": first.reml,
            "robust": first.robust,
            "singular": any(fit.singular for fit in fits),
            "reason": self.reason,
        }

    def tidy(self, effects: str = "fixed", level: float = 0.95) -> pd.DataFrame:
        check_between("level", level, 0, 1)
        table_of: dict[str, Callable[[Regression], pd.DataFrame]] = {
            "fixed": partial(tables.coefficients, level=level),
            "ran_coefs": partial(tables.group_effects, level=level, with_fixed=True),
            "ran_vals": partial(tables.group_effects, level=level, with_fixed=False),
            "ran_vcov": tables.effect_covariances,
            "ran_pars": tables.variance_components,
            "scatter": tables.scatter,
            "terms": partial(anova.term_tests, kind=3),
        }
        check_choice("effects", effects, [*table_of, "equations"])
        if effects == "equations":
            return self.taxon_lines()
        return self._stacked(table_of[effects])

    def anova(self, type: int | str | None = None) -> pd.DataFrame:
        return self._stacked(partial(anova.table, kind=anova.checked_type(type, self.regressions.pooled)))

    def vcov(self) -> pd.DataFrame:
        return self._stacked(tables.covariance)

    def diagnose(self) -> pd.DataFrame:
        return self._stacked(diagnostics.diagnose)

    def augment(self) -> pd.DataFrame:
        by_position = [
            diagnostics.row_diagnostics(fit).set_axis(np.flatnonzero(fit.observations.used))
            for fit in self.regressions.reported.values()
        ]
        added = pd.concat(by_position).reindex(range(len(self.data)))
        for name in ("flag_outlier", "flag_influential"):
            added[name] = added[name].eq(True)
        added["flag_impossible_weight"] = self.impossible.mask(len(self.data))
        added["flag_not_fitted"] = ~self.used
        kept = self.data.drop(columns=added.columns, errors="ignore")
        return pd.concat([kept, added.set_axis(self.data.index)], axis=1)

    def plot(self, kind: str = "fit") -> Any:
        return figures.regression_figure(kind, self.regressions, self.augment())

    def fixed_part(self) -> pd.DataFrame:
        values = np.full(len(self.data), np.nan)
        for fit in self.regressions.reported.values():
            values[fit.observations.used] = fit.observations.x @ fit.beta + fit.observations.offset
        return pd.DataFrame({"fitted": values}, self.data.index)

    def simulate(
        self, nsim: int = 1, seed: int = 0, conditional: bool = False, re_form: str | float | None = NO_EFFECTS
    ) -> pd.DataFrame:
        nsim = whole_number("nsim", nsim, 1)
        check_choice("conditional", conditional, [True, False])
        kept = checked_re_form(re_form)
        if conditional:
            check_not_given("with conditional=True, which keeps every effect", re_form=kept not in (None, NO_EFFECTS))
            kept = None
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        values = np.full((len(self.data), nsim), np.nan)
        for fit in self.regressions.reported.values():
            values[fit.observations.used] = fit.simulate(nsim, rng, kept) + fit.observations.offset[:, None]
        return pd.DataFrame(values, self.data.index, [f"sim_{number}" for number in range(1, nsim + 1)])

    def bootstrap(self, replicates: int = 1000, seed: int = 0) -> pd.DataFrame:
        replicates = whole_number("replicates", replicates, 1)
        seed = whole_number("seed", seed, 0)
        fits = list(self.regressions.reported.values())
        return self._stacked(lambda fit: bootstrap(fit, replicates, seed + _SEED_STRIDE * fits.index(fit)))

    @cached_property
    def statsmodels(self) -> Any:
        if self.regressions.lines:
            return {level: line.statsmodels(self.regression_table) for level, line in self.regressions.lines.items()}
        return self.regressions.pooled.statsmodels(self.regression_table)

    def _stacked(self, table_of: Callable[[Regression], pd.DataFrame]) -> pd.DataFrame:
        """One table for the reported regressions, with a first column for the group where each has its own line."""
        if not self.regressions.lines:
            return table_of(self.regressions.pooled)
        stacked = []
        for level, line in self.regressions.lines.items():
            table = table_of(line)
            name = f"{self.roles.group}_" if self.roles.group in table else self.roles.group
            table.insert(0, name, level)
            stacked.append(table)
        return pd.concat(stacked, ignore_index=True)

    def linear_fields(self) -> LinearFields:
        return {
            "roles": self.roles.to_fields(),
            "conditions": self.conditions,
            "settings": self.settings.to_fields(),
            "data": self.data,
            "impossible": self.impossible.to_fields(),
            "software": self.software.to_fields(),
        }

    def __repr__(self) -> str:
        about = self.describe()
        singular = " (singular)" if about["singular"] else ""
        lines = [
            f"pybiomass {about['method']} model{singular}: {about['formula']}",
            self.reason,
            f"{about['n_obs']} rows fitted, {about['n_missing']} not; residual SD {about['sigma']:.3g}",
            "",
            self.tidy().to_string(index=False, float_format="{:.4g}".format, max_rows=30),
        ]
        return "\n".join(lines)


def conditioned_set(regressions: RegressionSet, re_form: str | None, allow_new_levels: bool) -> RegressionSet:
    lines = {level: line.conditioned(re_form, allow_new_levels) for level, line in regressions.lines.items()}
    return replace(regressions, pooled=regressions.pooled.conditioned(re_form, allow_new_levels), lines=lines)


def _joint_r_squared(lines: list[Regression]) -> float:
    """Of separate lines together, about the mean of all their rows."""
    y = np.concatenate([line.response.values for line in lines])
    weights = np.concatenate([line.observations.case_weights for line in lines])
    total = weights @ (y - np.average(y, weights=weights)) ** 2 + sum(line.response.imputed_ss for line in lines)
    return float(1 - sum(line.rss for line in lines) / total)
