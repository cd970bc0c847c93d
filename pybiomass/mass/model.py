"""What every mass model answers, so that totals, cross-validation, the report and R are each written once."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, check_choice, check_columns
from pybiomass.io.factors import with_levels
from pybiomass.io.text import as_text
from pybiomass.mass.conditions import Conditions, mismatched_rows
from pybiomass.mass.impossible import Impossible
from pybiomass.mass.per_frame import by_median_frame
from pybiomass.mass.roles import Roles, mass_unit
from pybiomass.mass.scales import SCALE, at_scale, can_be_rescaled, with_millimetres
from pybiomass.mass.specimen_table import with_our_names, with_response_in_its_unit
from pybiomass.mass.taxon_equations import equations_table
from pybiomass.mass.weighings import same_weighings
from pybiomass.specification import Specification
from pybiomass.stats.folds import Units
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.re_form import NO_EFFECTS, checked_re_form
from pybiomass.stats.weighings import Weighings
from pybiomass.steps import Step
from pybiomass.storage.stored import Stored

# The columns of every model's `glance`, and what stands in each where it does not apply.
_GLANCE_TEXT = ("method", "formula", "taxon", "by", "weights", "split", "mass_type", "reason")
_GLANCE: dict[str, Any] = {
    **dict.fromkeys(["method", "formula", "taxon", "by", "weights", "split"]),
    **dict.fromkeys(["n_obs", "n_missing", "n_batched", "n_censored", "n_impossible"], 0),
    **dict.fromkeys(["sigma", "r_squared", "r_squared_marginal", "r_squared_conditional", "icc"], np.nan),
    **dict.fromkeys(["log_lik", "aic", "bic", "n_parameters"], np.nan),
    "reml": False,
    "robust": False,
    "converged": True,  # a fit that does not converge is an error, and gives no model
    "singular": False,
    "mass_type": None,
    "ethanol_pct": np.nan,
    "reason": None,
}


class Validation(NamedTuple):
    """Estimates of weighed animals that were set aside while a model was fitted."""

    estimates: pd.DataFrame  # as `predict` gives them, indexed by position in the model's `data`
    description: str  # completes "Accuracy was assessed from ..."


@dataclass(frozen=True, eq=False)
class MassSpecification(Specification["Model"]):
    """What is asked of a mass model."""

    roles: Roles
    conditions: Conditions

    report_folds: ClassVar[int] = 5  # for the accuracy in the report

    def units(self, table: pd.DataFrame) -> Units:
        return self.roles.units(table)

    def left_out(self, table: pd.DataFrame) -> Impossible:
        """The weights that its models would not be fitted to, and so should not be scored on."""
        return Impossible.none()

    def predict(self, model: Model, table: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        """What one of its models estimates for held-out rows. One that looks at images brings them along."""
        return model.predict(table, level)


@dataclass(frozen=True, eq=False, repr=False)
class Model(Stored):
    """A mass model, from `fit`, `from_equations`, `from_onnx`, `recalibrate` or `load`."""

    roles: Roles
    conditions: Conditions
    data: pd.DataFrame  # the columns that it uses of the table that it was fitted to; empty if there was none

    gives_estimates: ClassVar[bool] = True

    # What a new kind of model must say, beside `tidy`, which stands below with the other summaries.

    @abstractmethod
    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        """Forecasts for separate rows of `data`. A row that can have no estimate is in none of them."""

    @abstractmethod
    def predictors(self, specimens: pd.DataFrame) -> list[str]:
        """The columns of measurements from which it estimates these specimens."""

    @abstractmethod
    def steps(self, specimens: pd.DataFrame) -> list[Step]:
        """Sentences for a Methods paragraph: how it was made, and how it estimates these specimens."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Its values for the columns of `glance`, and any columns of its own."""

    # What it may say.

    @property
    def needs_frames(self) -> bool:
        return False

    @property
    def specification(self) -> MassSpecification | None:
        """What gives the same kind of model for a part of `data`; None if it cannot be fitted again."""
        return None

    @property
    def validation(self) -> Validation | None:
        """Held-out estimates that fitting made, where cross-validation would take too long."""
        return None

    @property
    def source(self) -> pd.DataFrame:
        """`data`, with any other columns of the fitted table that are still at hand."""
        return self.data

    def weighings(self, data: pd.DataFrame) -> Weighings:
        """What the balance said of each row of any table, less the weights that the model has left out."""
        return self.roles.weighings(data)

    def has_seen(self, data: pd.DataFrame) -> np.ndarray:
        """Whether each row of any table is a weighed animal that the model was made from."""
        theirs = self.roles.weighings(data).value
        ours = self.roles.weighings(self.data).value
        return same_weighings(self.at_own_scale(data), theirs, self.data, ours, self.predictors(data)[:1])

    def impossible_weights(self) -> pd.DataFrame:
        """The weights in `data` that cannot be right, as `Impossible.table` gives them."""
        return Impossible.none().table(self.data, self.roles.weighings(self.data), left_out=False)

    def taxon_lines(self) -> pd.DataFrame:
        """The line of each taxon that it was fitted to, as `tidy("equations")` gives it."""
        return equations_table()

    def as_applied(self, specimens: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """For a model that was fitted elsewhere, the report's tables of it, by their captions."""
        return {"As it was given.": self.tidy()}

    def caveats(self) -> list[str]:
        """Sentences that a reader of its estimates should see first."""
        return []

    def provenance(self) -> dict[str, str]:
        """Columns for `predict` that say what really ran."""
        return {}

    def unplaced(self, data: pd.DataFrame) -> dict[str, np.ndarray]:
        """Flags for the rows that have no estimate because the model does not know their taxon or group."""
        return {}

    def conditioned(self, re_form: str | None, allow_new_levels: bool) -> Model:
        """The model whose forecasts use only the random effects in `re_form`."""
        raise InputError(
            f"`re_form` and `allow_new_levels` apply to linear and mixed models, and not to this kind ({self.kind})."
        )

    @property
    def has_confidence_band(self) -> bool:
        return False

    # What follows from those.

    @property
    def response(self) -> str:
        """The column that it estimates."""
        return self.roles.response

    @property
    def unit(self) -> str | None:
        """The response's unit, where its name ends in one."""
        return mass_unit(self.response)

    def predict(
        self,
        data: pd.DataFrame,
        level: float = 0.95,
        frames: pd.DataFrame | None = None,
        per_frame: bool = False,
        re_form: str | float | None = None,
        interval: str = "prediction",
        allow_new_levels: bool = True,
    ) -> pd.DataFrame:
        """Estimate the response of each row, in its own unit.

        Parameters
        ----------
        data
            A table with the model's predictors and, where it uses one, its taxon. For the default model that is a
            specimens table: `area_px`, and the speed and the taxon where they are known. If the model's scale is known,
            rows with another `px_per_mm` are converted to it.
        level
            The coverage of the interval.
        frames
            The frames table, for a model that looks at images, or for `per_frame`.
        per_frame
            Whether to estimate each frame from its own size, take each camera's median, and average the cameras. By
            default an animal is estimated once, from its mean size.
        re_form
            The random effects to use, as in lme4: None for all; "NA" or "~0" for none, which gives the line of the
            whole population; or some of the model's terms, such as "~(1 | site)". The default model keeps its bend.
        interval
            "prediction" for the limits of one animal, or "confidence" for those of the line, `pred_median`. Only a
            linear or mixed model has the second.
        allow_new_levels
            Whether a row whose group was not fitted gets the population's line and a flag, or is an error.

        Returns
        -------
        A data frame with a row for each row of `data`: `specimen` if it has one, `pred_median`, `pred_mean`,
        `pred_lower`, `pred_upper`, `model_used` and flags. A row that can have no estimate has missing values and
        `flag_no_estimate`.

        Notes
        -----
        `pred_median` is the best guess for one animal, but its sum is too low: add up `pred_mean`, or use `totals`.
        The interval assumes that the animal is like the weighed ones, so look at `flag_extrapolated` and
        `flag_new_taxon`. `pred_mean` and the prediction interval allow for the effects that `re_form`
        leaves out, as for an animal whose group is not known.

        Examples
        --------
        >>> weighed = pd.DataFrame({"length_mm": [2, 3, 4, 6, 8], "mass_mg": [0.04, 0.13, 0.33, 1.1, 2.5]})
        >>> model = pb.fit(weighed, "log(mass_mg) ~ log(length_mm)")
        >>> model.predict(pd.DataFrame({"length_mm": [5, 12]}))[["pred_median", "flag_extrapolated"]].round(2)
           pred_median  flag_extrapolated
        0         0.62              False
        1         8.64               True
        """
        check_between("level", level, 0, 1)
        check_choice("interval", interval, ["prediction", "confidence"])
        check_choice("allow_new_levels", allow_new_levels, [True, False])
        if interval == "confidence" and not self.has_confidence_band:
            raise self._lacks("confidence band, only intervals for animals")
        model = self
        if re_form is not None or not allow_new_levels:
            model = self.conditioned(checked_re_form(re_form), allow_new_levels)
        data = self.in_own_terms(data)
        return self.tabulate(data, model.checked_forecasts(data, frames, per_frame), level, self.provenance(), interval)

    def in_own_terms(self, data: pd.DataFrame) -> pd.DataFrame:
        """A user's table, with what it has in another letter case or unit of mass under the model's own names."""
        check_columns(data, [])
        data = with_our_names(data, [*self.roles.columns, *self.data.columns])
        return with_response_in_its_unit(data, self.response)

    def can_rescale(self, data: pd.DataFrame) -> bool:
        """Whether it can take rows at another scale. A network cannot, since it sees the pixels themselves."""
        return not self.needs_frames and can_be_rescaled(self.predictors(data))

    def at_own_scale(self, data: pd.DataFrame) -> pd.DataFrame:
        """Any rows, with their sizes and speeds in the model's own pixels or in millimetres, where the scales allow."""
        if SCALE not in data:
            return data
        if SCALE in self.conditions and self.can_rescale(data):
            data = at_scale(data, self.conditions[SCALE])
        return with_millimetres(data, self.data.columns)

    def checked_forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None, per_frame: bool) -> list[Forecast]:
        """`forecasts`, for the arguments that a user gave."""
        check_columns(data, [])
        check_choice("per_frame", per_frame, [True, False])
        if per_frame:
            if self.needs_frames:
                raise InputError("`per_frame` does not apply to a model that looks at images: it sees frames already.")
            if frames is None:
                raise InputError("`per_frame` needs the frames table: give `frames`.")
            return by_median_frame(self.forecasts, self.predictors(data), data, frames)
        if frames is not None and not self.needs_frames:
            raise InputError(
                "`frames` does not apply to this model, which looks at no images. Leave it out, or give "
                "per_frame=True to estimate each frame and take the median."
            )
        return self.forecasts(data, frames)

    def tabulate(
        self,
        data: pd.DataFrame,
        forecasts: list[Forecast],
        level: float,
        provenance: dict[str, str] | None = None,
        interval: str = "prediction",
    ) -> pd.DataFrame:
        """The table of `predict`."""
        median, mean, lower, upper = np.full((4, len(data)), np.nan)
        source = np.full(len(data), -1)
        for index, forecast in enumerate(forecasts):
            half_width = forecast.line_half_width(level) if interval == "confidence" else forecast.half_width(level)
            median[forecast.rows] = forecast.scale.back(forecast.centre)
            mean[forecast.rows] = forecast.mean
            lower[forecast.rows] = forecast.scale.back(forecast.centre - half_width)
            upper[forecast.rows] = forecast.scale.back(forecast.centre + half_width)
            source[forecast.rows] = index
        labels = pd.array([forecast.label for forecast in forecasts], dtype="str")

        columns: dict[str, Any] = {}
        if "specimen" in data:
            columns["specimen"] = with_levels(as_text(data["specimen"]), data["specimen"]).array
        columns |= {"pred_median": median, "pred_mean": mean, "pred_lower": lower, "pred_upper": upper}
        columns["model_used"] = labels.take(source, allow_fill=True)
        for name in dict.fromkeys(name for forecast in forecasts for name in forecast.details):
            details = pd.array([forecast.details.get(name) for forecast in forecasts], dtype="str")
            columns[name] = details.take(source, allow_fill=True)
        return pd.DataFrame(columns | (provenance or {}) | self.flags(data, forecasts), data.index)

    def flags(self, data: pd.DataFrame, forecasts: list[Forecast]) -> dict[str, np.ndarray]:
        """Every flag of the estimates, for each row of `data`."""
        flags = {
            "flag_extrapolated": np.zeros(len(data), bool),
            "flag_new_taxon": np.zeros(len(data), bool),
            "flag_no_estimate": np.ones(len(data), bool),
            "flag_mismatch": mismatched_rows(self.conditions, self.at_own_scale(data)),
        }
        flags |= self.unplaced(data)
        for forecast in forecasts:
            flags["flag_no_estimate"][forecast.rows] = False
            for name, raised in forecast.flags.items():
                flags.setdefault(name, np.zeros(len(data), bool))[forecast.rows] = raised
        return flags

    def glance(self) -> pd.DataFrame:
        """Say in one row which model this is, why, and how well it fits.

        Returns
        -------
        A data frame of one row. `method`, `formula` and `reason` say what was fitted; `taxon`, `by`, `weights` and
        `split` name the columns that were taken for those; `n_obs` and `n_missing` count the rows that were and were
        not fitted, and `n_impossible` the weights that cannot be right; and `sigma`, `r_squared`, `log_lik`, `aic` and
        `singular` describe the fit. A figure that a kind of model lacks is missing. For a model that looks at images,
        `sigma` and `r_squared` are those of held-out animals.
        """
        row = _GLANCE | {
            "method": self.kind,
            "taxon": self.roles.taxon,
            "split": self.roles.split,
            "mass_type": self.conditions.get("mass_type"),
            "ethanol_pct": self.conditions.get("ethanol_pct", np.nan),
        }
        return pd.DataFrame([row | self.describe()]).astype(dict.fromkeys(_GLANCE_TEXT, "str"))

    @abstractmethod
    def tidy(self, effects: str = "fixed", level: float = 0.95) -> pd.DataFrame:
        """List the model's estimates, a row for each.

        Parameters
        ----------
        effects
            "fixed" for the coefficients; "equations" for each taxon's whole line written out; "ran_vals" for each
            group's departures from the coefficients, with lme4's conditional SDs; "ran_vcov" for their conditional
            covariances; "ran_coefs" for the coefficients and departures added, as by lme4's coef, without the effects
            of any other grouping; "ran_pars" for the variance components; "scatter" for each taxon's residual SD;
            "terms" for the type III tests of `anova`. A trained network also has "history".
        level
            The coverage of the confidence intervals.

        Returns
        -------
        For "fixed", a data frame with `term`, `estimate`, `std_error`, `statistic`, `df` (Satterthwaite's, in a mixed
        model), `p_value`, `conf_low` and `conf_high`. The others have `group` and `level` where those apply. Separate
        lines have a first column for their group. A model that was fitted elsewhere gives the table it was made from.
        """

    def anova(self, type: int | str | None = None) -> pd.DataFrame:
        """Test each fixed term by F, as R's anova does for lm's and lmerTest's models.

        Parameters
        ----------
        type
            1 or "I" tests each term given those before it; 2 or "II", given all that do not contain it; 3 or "III",
            given all the others, with equal weight for each level of a factor that it interacts with. By default it
            is 1 for a least-squares line, and 3 for a mixed model.

        Returns
        -------
        A data frame with a row for each `term`: `num_df`, `den_df` (Satterthwaite's, in a mixed model), `statistic`,
        `p_value`, `sum_sq` and `mean_sq`. A least-squares line has a last row, "Residuals". Separate lines have a
        first column for their group.

        Notes
        -----
        Type III tests a factor that interacts with a number where that number is zero, so centre the number first.
        """
        raise self._lacks("terms to test")

    def augment(self) -> pd.DataFrame:
        """Give the fitted table its fitted values and residuals, on the model's scale.

        Returns
        -------
        The columns that the model uses, for every row that it was given, with `fitted`, `resid`, `std_resid`,
        `flag_outlier` and `flag_not_fitted`. A linear model adds `student_resid`, the leverage `hat`, Cook's distance
        `cooksd`, `flag_influential` and `flag_impossible_weight`.
        """
        raise self._lacks("residuals")

    def diagnose(self) -> pd.DataFrame:
        """Check the model's assumptions: normality, equal variance, curvature, collinearity, influence and convergence.

        Returns
        -------
        A data frame with a row for each `check`: its `test`, `statistic` and `p_value`, whether it is `ok`, and a
        plain `message`. Where the rows cannot support a check, `ok` is missing.

        Notes
        -----
        With thousands of animals, a departure too small to matter fails a test; with a dozen, a large one passes.
        """
        raise self._lacks("residuals to check")

    def plot(self, kind: str = "fit") -> Any:
        """Draw the fit, or a check of it.

        Parameters
        ----------
        kind
            "fit", "residuals", "qq" or "scale_location"; for a linear model also "leverage" and "taxa"; or "all".

        Returns
        -------
        A plotnine figure, or for "all" a dict of those that apply.
        """
        raise self._lacks("fit to draw")

    def vcov(self) -> pd.DataFrame:
        """Give the covariance of the coefficients that `tidy` lists.

        Returns
        -------
        A data frame with `term`, and a column for each term.
        """
        raise self._lacks("fitted coefficients")

    def fixed_part(self) -> pd.DataFrame:
        """Give a linear model's fitted values without the random effects.

        Returns
        -------
        A data frame with `fitted`, and a row for each row of `augment`.
        """
        raise self._lacks("fixed part")

    def simulate(
        self, nsim: int = 1, seed: int = 0, conditional: bool = False, re_form: str | float | None = NO_EFFECTS
    ) -> pd.DataFrame:
        """Simulate responses from a linear model, on its scale.

        Parameters
        ----------
        nsim
            The number of simulations.
        seed
            The same seed gives the same responses.
        conditional
            Whether to keep the fitted random effects, or to draw new ones as lme4 does.
        re_form
            In place of `conditional`, the random effects to keep, as for `predict`. The others are drawn anew.

        Returns
        -------
        A data frame with `sim_1` onwards, and a row for each row of `augment`.
        """
        raise self._lacks("distribution to simulate from")

    def bootstrap(self, replicates: int = 1000, seed: int = 0) -> pd.DataFrame:
        """Run the parametric bootstrap of lme4's bootMer on a linear model.

        Parameters
        ----------
        replicates
            How many data sets are simulated and fitted.
        seed
            The same seed gives the same replicates.

        Returns
        -------
        A data frame with `replicate`, `group`, `term` and `estimate`, for the coefficients and the variance components.
        """
        raise self._lacks("bootstrap")

    @property
    def statsmodels(self) -> Any:
        """statsmodels' results for the regression that `tidy` lists, or a dict of them where there are separate lines.

        Their `predict` takes a table of the model's columns, and gives the fixed part on the formula's scale. Their
        `t_test` and `f_test` take contrasts by name. A fit that statsmodels has no model for is an error that says so.
        """
        raise self._lacks("statsmodels results")

    def _lacks(self, what: str) -> InputError:
        return InputError(f"A model of this kind ({self.kind}) has no {what}.")
