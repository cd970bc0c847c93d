"""Linear and mixed models, as users hold them."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, check_choice, check_columns, whole_number
from pybiomass.evaluation.folds import held_out, make_folds
from pybiomass.mass.model import Model
from pybiomass.mass.weighings import read_weighings
from pybiomass.stats import inference
from pybiomass.stats.design import labels, recode
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.formula import parse_formula
from pybiomass.stats.intervals import Uncertainty
from pybiomass.stats.latent import Weighings
from pybiomass.stats.regression import Estimates, Regression


@dataclass(frozen=True)
class Settings:
    """What the user asked of `fit`. With another table, it gives the same kind of model."""

    formula: str | None = None
    method: str | None = None
    by: str | None = None
    speed: bool | None = None
    reml: bool = True
    robust: bool = False
    batch: str | None = None
    censored: str | None = None


class Part:
    """One regression of a model: for all rows, or for one level of `by`. It is fitted when it is first needed."""

    def __init__(
        self, formula: str, level: str | None, make: Callable[[Part], Regression], estimates: Estimates | None = None
    ) -> None:
        self.formula, self.level, self.estimates, self._make = parse_formula(formula), level, estimates, make

    @cached_property
    def fit(self) -> Regression:
        return self._make(self)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return Uncertainty(self.fit, self.level or "")

    def forecast(self, data: pd.DataFrame, rows: np.ndarray, label: str) -> Forecast:
        forecast = self.uncertainty.forecast(data if len(rows) == len(data) else data.iloc[rows], label)
        return replace(forecast, rows=rows[forecast.rows])

    def to_fields(self) -> dict[str, Any]:
        return {"formula": self.formula.text, "level": self.level, "estimates": self.fit.estimates._asdict()}


class LinearModel(Model):
    """A model made of regressions. Its summaries describe those in `main`: one, or one for each level of `by`."""

    settings: Settings
    data: pd.DataFrame  # the columns of the fitted table that the model uses
    group: str | None  # the column that holds the taxon
    main: list[Part]
    reason: str

    @abstractmethod
    def refit(self, data: pd.DataFrame, **changes: Any) -> Self:
        """The model that the same call, with `changes`, gives for another table."""

    @property
    def training_rows(self) -> pd.DataFrame:
        """`data` as the regressions see it."""
        return self.data

    @property
    def taxon_column(self) -> str | None:
        fit = self.main[0].fit
        if not fit.mixed:
            return self.group
        columns = fit.formula.groupings[fit.problem.order[fit.taxon_index]].columns
        return max(columns, key=lambda name: self.data[name].nunique())

    def held_out(self) -> pd.DataFrame:
        return held_out(self, self.data, make_folds(self, self.data, 5, 0))

    def weighings(self, data: pd.DataFrame) -> Weighings:
        return read_weighings(data, self.response, self.settings.batch, self.settings.censored)

    def part(self, formula: str, level: str | None = None, estimates: dict[str, Any] | None = None) -> Part:
        return Part(formula, level, self._regression, Estimates(**estimates) if estimates else None)

    def _regression(self, part: Part) -> Regression:
        data, weighings = self.training_rows, self.weighings(self.data)
        if part.level is not None:
            inside = recode(*labels(data[self.group]), [part.level]) == 0
            weighings = weighings._replace(value=np.where(inside, weighings.value, np.nan))
        return Regression(
            part.formula,
            data,
            weighings,
            reml=self.settings.reml,
            robust=self.settings.robust,
            estimates=part.estimates,
        )

    def to_fields(self) -> dict[str, Any]:
        return {
            "settings": asdict(self.settings),
            "conditions": self.conditions,
            "data": self.data,
            "reason": self.reason,
        }

    def _stacked(self, table_of: Callable[[Part], pd.DataFrame]) -> pd.DataFrame:
        """One table for all of `main`, with a first column for the level of `by` where there is one."""
        tables = [table_of(part) for part in self.main]
        if self.main[0].level is not None:
            for part, table in zip(self.main, tables, strict=True):
                table.insert(0, f"{self.group}{'_' * (self.group in table)}", part.level)
        return pd.concat(tables, ignore_index=True)

    def tidy(self, effects: str = "fixed", level: float = 0.95) -> pd.DataFrame:
        """The model's estimates, a row for each.

        Parameters
        ----------
        effects
            "fixed" for the coefficients, with Satterthwaite's degrees of freedom; "ran_coefs" for each taxon's own
            coefficients; "ran_vals" for its departures from the fixed ones; "ran_pars" for the variance components;
            "scatter" for each taxon's residual SD; "terms" for an F test of each term.
        level
            The coverage of the confidence intervals.
        """
        check_between("level", level, 0, 1)
        tables: dict[str, Callable[[Part], pd.DataFrame]] = {
            "fixed": lambda part: inference.coefficients(part.fit, level),
            "ran_coefs": lambda part: inference.group_effects(part.uncertainty, level, with_fixed=True),
            "ran_vals": lambda part: inference.group_effects(part.uncertainty, level, with_fixed=False),
            "ran_pars": lambda part: inference.variance_components(part.fit),
            "scatter": lambda part: inference.scatter(part.fit),
            "terms": lambda part: inference.term_tests(part.fit),
        }
        check_choice("effects", effects, tables)
        return self._stacked(tables[effects])

    def vcov(self) -> pd.DataFrame:
        """The covariance of the fixed effects: `term`, and a column for each term."""

        def table(part: Part) -> pd.DataFrame:
            names = part.fit.design.fixed_names
            return pd.DataFrame(inference.covariance(part.fit), pd.Index(names, name="term"), names).reset_index()

        return self._stacked(table)

    def glance(self) -> pd.DataFrame:
        """One row that says which model this is, why, and how well it fits. Separate lines are summed up together."""
        fits = [part.fit for part in self.main]
        first, n = fits[0], sum(fit.structure.n for fit in fits)
        log_lik, parameters = sum(fit.log_lik for fit in fits), sum(fit.parameters for fit in fits)
        rss, weighings = sum(float(fit.solution.rss[0]) for fit in fits), self.weighings(self.data)
        used = np.any([fit.used for fit in fits], axis=0)
        explained = inference.explained(first)
        if len(fits) > 1:
            y = np.concatenate([fit.estimates.y for fit in fits])
            explained = {"r_squared": 1 - rss / (n * y.var() + sum(fit.estimates.extra_ss for fit in fits))}
        row = {
            "method": "mixed" if first.mixed else "ols",
            "formula": first.formula.text,
            "by": self.group if self.main[0].level is not None else None,
            "n_obs": n,
            "n_missing": len(self.data) - n,
            "n_batched": int((used & (weighings.batch >= 0)).sum()),
            "n_censored": int((used & weighings.censored).sum()),
            "sigma": np.sqrt(rss / sum(fit.structure.df for fit in fits)),
            **dict.fromkeys(["r_squared", "r_squared_marginal", "r_squared_conditional", "icc"], np.nan),
            **explained,
            "log_lik": log_lik,
            "aic": 2 * parameters - 2 * log_lik,
            "bic": np.log(n) * parameters - 2 * log_lik,
            "n_parameters": parameters,
            "reml": first.mixed and first.structure.reml,
            "robust": first.robust,
            "converged": True,  # a fit that does not converge is an error, and gives no model
            "singular": any(fit.singular for fit in fits),
            "mass_type": self.conditions.get("mass_type"),
            "ethanol_pct": self.conditions.get("ethanol_pct", np.nan),
            "reason": self.reason,
        }
        return pd.DataFrame([row]).astype({"by": "str", "mass_type": "str"})

    def augment(self) -> pd.DataFrame:
        """The fitted table's rows, in order, with fitted values and residuals on the model's scale.

        `hat` is the leverage and `cooksd` Cook's distance. A row that was not fitted has `flag_not_fitted`.
        """
        from pybiomass.stats.diagnostics import row_diagnostics

        parts = [row_diagnostics(part.fit).set_axis(np.flatnonzero(part.fit.used)) for part in self.main]
        rows = pd.concat(parts).assign(flag_not_fitted=False).reindex(range(len(self.data)))
        for name in ("flag_outlier", "flag_influential", "flag_not_fitted"):
            rows[name] = rows[name].astype("boolean").fillna(name == "flag_not_fitted").astype(bool)
        return pd.concat(
            [self.data.drop(columns=rows.columns, errors="ignore"), rows.set_axis(self.data.index)], axis=1
        )

    def diagnose(self) -> pd.DataFrame:
        """Checks of normality, unequal variance, curvature, collinearity, influence and convergence.

        Each has its `statistic`, a `p_value` where it is a test, whether it is `ok`, and a plain `message`.
        """
        from pybiomass.stats.diagnostics import checks

        return self._stacked(lambda part: checks(part.fit))

    def plot(self, kind: str = "fit") -> Any:
        """A plotnine figure of the model.

        Parameters
        ----------
        kind
            "fit", "residuals", "qq", "scale_location", "leverage" or "taxa"; or "all" for a dict of those that apply.
        """
        from pybiomass.mass.figures import model_figure

        return model_figure(self, kind)

    def bootstrap(self, replicates: int = 1000, seed: int = 0) -> pd.DataFrame:
        """The parametric bootstrap of lme4's bootMer: `replicate`, `group`, `term` and `estimate`.

        Parameters
        ----------
        replicates
            How many data sets are simulated and fitted.
        seed
            The same seed gives the same replicates.
        """
        from pybiomass.stats.resampling import bootstrap

        replicates, seed = whole_number("replicates", replicates, 1), whole_number("seed", seed, 0)

        def table(part: Part) -> pd.DataFrame:
            wide = bootstrap(part.fit, replicates, seed + self.main.index(part) * 1_000_003)
            long = wide.set_axis(pd.RangeIndex(1, replicates + 1, name="replicate")).rename_axis(
                columns=["group", "term"]
            )
            long = long.melt(value_name="estimate", ignore_index=False).reset_index()
            return long.assign(group=long["group"].mask(long["group"] == ""))

        return self._stacked(table)

    def simulate(self, nsim: int = 1, seed: int = 0, conditional: bool = False) -> pd.DataFrame:
        """Responses simulated from the model, on its scale: a row for each row of `augment`, and `sim_1` onwards.

        Parameters
        ----------
        nsim
            The number of simulations.
        seed
            The same seed gives the same responses.
        conditional
            Whether to keep the fitted random effects, or to draw new ones as lme4 does.
        """
        from pybiomass.stats.resampling import simulate_responses

        nsim, rng = whole_number("nsim", nsim, 1), np.random.default_rng(whole_number("seed", seed, 0))
        values = np.full((len(self.data), nsim), np.nan)
        for part in self.main:
            values[part.fit.used] = simulate_responses(part.fit, nsim, rng, conditional)
        return pd.DataFrame(values, self.data.index, [f"sim_{number + 1}" for number in range(nsim)])

    def fixed_part(self) -> pd.DataFrame:
        """`fitted` without the random effects, for each row of `augment`."""
        values = np.full(len(self.data), np.nan)
        for part in self.main:
            values[part.fit.used] = part.fit.x @ part.fit.beta
        return pd.DataFrame({"fitted": values}, self.data.index)

    @cached_property
    def statsmodels(self) -> Any:
        """The fitted statsmodels result, or a dict of them by level where there are separate lines."""
        from pybiomass.stats.as_statsmodels import as_statsmodels

        results = {part.level: as_statsmodels(part.fit) for part in self.main}
        return results.get(None, results)

    def __repr__(self) -> str:
        row = self.glance().iloc[0]
        head = f"pybiomass {row['method']} model{' (singular)' if row['singular'] else ''}: {row['formula']}"
        size = f"{row['n_obs']} rows fitted, {row['n_missing']} not; residual SD {row['sigma']:.3g}"
        return "\n".join(
            [
                head,
                row["reason"],
                size,
                "",
                self.tidy().to_string(index=False, float_format="{:.4g}".format, max_rows=30),
            ]
        )


def check_weighed(model: LinearModel, formula: str) -> None:
    """Refuse a weight that the formula's scale cannot take, by name."""
    data = model.data
    check_columns(data, [name for name in (model.settings.batch, model.settings.censored) if name])
    value = model.weighings(data).value
    if np.isnan(value).all():
        check_columns(data, [model.response])
        raise InputError(f"Too few rows: no row has a value of '{model.response}'. Join the weights first (`masses`).")
    named = data.filter(["specimen"]).assign(**{model.response: value})
    parse_formula(formula).response.values(named, strict=True)
