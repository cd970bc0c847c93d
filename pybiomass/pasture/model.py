"""The pasture model that users hold."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import pandas as pd

from pybiomass import __version__
from pybiomass.errors import check_between, listed, warn
from pybiomass.io.files import PathLike
from pybiomass.pasture.auxiliary import Auxiliary
from pybiomass.pasture.correction import Correction
from pybiomass.pasture.estimator import Estimator, no_features_reason
from pybiomass.pasture.frozen import FrozenEstimator
from pybiomass.pasture.intervals import with_intervals
from pybiomass.pasture.lora import LoraEstimator
from pybiomass.pasture.quadrats import check_quadrats, long_table
from pybiomass.pasture.scores import pasture_metrics, weighted_scores
from pybiomass.pasture.targets import Targets
from pybiomass.steps import Step
from pybiomass.storage.pasture import FrozenFields, LoraFields, PastureFields
from pybiomass.storage.stored import Stored


@dataclass(frozen=True, repr=False, eq=False)
class PastureModel(Stored):
    """Estimates each component of a quadrat's dry matter. They are never negative, and add up to the total."""

    kind = "pasture"

    targets: Targets
    estimator: Estimator
    auxiliary: Auxiliary
    correction: Correction | None  # the post-processing, if it was kept
    correction_gain: float  # its rise in weighted R² under nested cross-validation; missing if it was not tried
    n_quadrats: int
    split: str | None  # the column whose rows were held out together
    validation: pd.DataFrame  # what `held_out` returns

    @property
    def n_held_out(self) -> int:
        """The number of quadrats in `held_out`."""
        return len(self.validation) // len(self.targets.names)

    def predict(self, quadrats: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        """Estimate each quadrat's dry matter.

        Parameters
        ----------
        quadrats
            A table from `read_pasture`, with `path`; or, if the model was fitted to supplied features, with those and
            `image`. If it was fitted to your own masks or depth maps, the table must come from `measure_pasture` too.
        level
            The coverage of the intervals, for a quadrat from a date or site that the model has not seen.

        Returns
        -------
        A data frame with a row for each `image` and `component`, the sums included: `pred_mean`, `pred_lower` and
        `pred_upper`, in the unit of the masses that were fitted to; the `provider` that ran the network, if there is
        one; and `flag_no_estimate` where the image cannot be read or a supplied feature is missing.
        """
        check_between("level", level, 0, 1)
        network = self.estimator.network
        needs_photographs = network is not None
        check_quadrats(quadrats, needs_photographs)
        quadrats = self.auxiliary.measured(quadrats)

        masses = self.estimator.predict(quadrats, self.auxiliary.values(quadrats))
        if self.correction is not None:
            masses = self.correction.apply(masses)
        predictions = with_intervals(long_table(quadrats, self.targets, masses), self.validation, level)
        if network is not None:
            predictions["provider"] = network.session.provider

        no_estimate = predictions["pred_mean"].isna()
        if no_estimate.any():
            images = predictions["image"][no_estimate].unique()
            warn(f"The images {listed(images)} {no_features_reason(needs_photographs)}, and have no estimate.")
        return predictions.assign(flag_no_estimate=no_estimate)

    def held_out(self) -> pd.DataFrame:
        """The quadrats that chose the model's settings and set its intervals, each predicted without its date or site.

        Returns
        -------
        A data frame with a row for each `image` and `component`, the sums included: `pred_mean` and `observed`. A
        "frozen" model has every quadrat here, and a "lora" model only its validation quadrats.
        """
        return self.validation.copy()

    def tidy(self) -> pd.DataFrame:
        """Each component's accuracy on the held-out quadrats.

        They also chose the model's settings, so it is a little high. That of `cross_validate_pasture` is not.

        Returns
        -------
        A data frame with `n`, `r_squared` and `mae` for each `component`. Its first row, "(weighted)", scores all of
        them together.
        """
        return pasture_metrics(self.validation).drop(columns="coverage")

    def glance(self) -> pd.DataFrame:
        """One row that says what this model is.

        Returns
        -------
        A data frame with `method`, `encoder`, the number of quadrats `n_obs`, the `split` that they were held out by,
        `post_processing_gain` in weighted R², the `auxiliary` features that are used, whether it is `post_processed`,
        and the held-out weighted `r_squared`. A model with features from `measure_pasture` also has `cover_from` and
        `depth_from`. A "lora" model also has `side`, `epochs`, `best_epoch`, `export_error` and `trained_on`.
        """
        row = {
            "method": self.estimator.method,
            "encoder": self.estimator.encoder,
            **self.auxiliary.sources(),
            **self.estimator.training_columns(),
            "n_obs": self.n_quadrats,
            "split": self.split or "none",
            "post_processing_gain": self.correction_gain,
            "auxiliary": self._auxiliary_in_use(),
            "post_processed": self.correction is not None,
            "r_squared": weighted_scores(self.validation).r_squared,
        }
        return pd.DataFrame([row])

    def steps(self) -> list[Step]:
        """What was done to fit this model, as the sentences of a Methods paragraph.

        Returns
        -------
        The sentences in order, each with the works that it cites.
        """
        overview = Step(
            f"The components of dry matter ({', '.join(self.targets.components)}), which add up to the total, were "
            f"estimated with pybiomass {__version__}, by a model made from {self.n_quadrats:,} weighed quadrats."
        )
        intervals = Step(
            f"Intervals are conformal, from the errors in the square roots of {self.n_held_out:,} held-out quadrats."
        )
        return [
            overview,
            *self.estimator.steps(self.split),
            *self._auxiliary_steps(),
            self._post_processing_step(),
            intervals,
        ]

    def _auxiliary_in_use(self) -> str:
        if self.auxiliary.names and self.estimator.uses_auxiliary:
            return ", ".join(self.auxiliary.names)
        return "none"

    def _auxiliary_steps(self) -> list[Step]:
        if not self.auxiliary.names:
            return []
        if not self.estimator.uses_auxiliary:
            return [Step("Auxiliary features were tried, and were left out because they did not help.")]
        return self.auxiliary.steps()

    def _post_processing_step(self) -> Step:
        if self.correction is not None:
            return Step(
                "A correction of the components was fitted to the held-out predictions by SciPy's differential "
                f"evolution, and was kept because it raised the weighted R² by {self.correction_gain:.2g} under nested "
                "cross-validation."
            )
        if math.isnan(self.correction_gain):
            return Step("The estimates were not post-processed.")
        return Step(
            "A correction by SciPy's differential evolution was tried, and was left out because nested "
            "cross-validation showed no clear gain."
        )

    def on_device(self, device: str, encoder_dir: PathLike | None) -> PastureModel:
        return replace(self, estimator=self.estimator.on_device(device, encoder_dir))

    def to_fields(self) -> PastureFields:
        return {
            "components": self.targets.components,
            "sums": self.targets.sums,
            "estimator": self.estimator.to_fields(),
            "auxiliary": self.auxiliary.to_fields(),
            "correction": None if self.correction is None else self.correction.to_fields(),
            "correction_gain": self.correction_gain,
            "n_quadrats": self.n_quadrats,
            "split": self.split,
            "held_out": self.validation,
        }

    @classmethod
    def from_fields(cls, fields: PastureFields) -> PastureModel:
        return cls(
            targets=Targets(fields["components"], fields["sums"]),
            estimator=_estimator_from_fields(fields["estimator"]),
            auxiliary=Auxiliary.from_fields(fields["auxiliary"]),
            correction=None if fields["correction"] is None else Correction.from_fields(fields["correction"]),
            correction_gain=fields["correction_gain"],
            n_quadrats=fields["n_quadrats"],
            split=fields["split"],
            validation=fields["held_out"],
        )

    def __repr__(self) -> str:
        lines = [
            f"pybiomass pasture model ({self.estimator.method}, {self.estimator.encoder})",
            f"Auxiliary features: {self._auxiliary_in_use()}",
            self.tidy().to_string(index=False, float_format="{:.3g}".format),
        ]
        return "\n".join(lines)


def _estimator_from_fields(fields: FrozenFields | LoraFields) -> Estimator:
    if fields["method"] == "frozen":
        return FrozenEstimator.from_fields(fields)
    return LoraEstimator.from_fields(fields)
