"""The pasture model that users hold."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.deep.network import Network, Sample
from pybiomass.errors import InputError, check_between, check_columns, listed, warn
from pybiomass.io.files import PathLike
from pybiomass.io.text import as_text
from pybiomass.pasture.correction import corrected
from pybiomass.pasture.features import SOURCES, measure_pasture
from pybiomass.pasture.head import KernelHead
from pybiomass.pasture.targets import Targets, pasture_metrics
from pybiomass.storage.stored import Stored

SUPPLIED = "feature_"  # columns that stand in for the encoder


@dataclass(repr=False)
class PastureModel(Stored):
    """Estimates each component of a quadrat's dry matter. They are never negative, and add up to the total."""

    kind = "pasture"

    targets: Targets
    network: Network | None  # an encoder, or the whole trained model; None where features were supplied
    supplied: list[str]
    auxiliary: dict[str, float]  # each feature's mean, which stands in where it is missing
    about: dict[str, Any]  # for `glance`
    head: KernelHead | None = None
    rule: np.ndarray | None = None
    checked: pd.DataFrame | None = None  # `observed` and `pred_mean` of quadrats that it did not see

    def with_auxiliary(self, quadrats: pd.DataFrame) -> pd.DataFrame:
        """`quadrats` with the auxiliary features, which must have been measured as those of the fit were."""
        if "cover_from" not in quadrats and self.about.get("cover_from") == "colour":
            quadrats = measure_pasture(quadrats.drop(columns="mask_path", errors="ignore"))
        for name in SOURCES:
            if (ours := self.about.get(name, "none")) != "none" and set(quadrats.get(name, ["none"])) != {ours}:
                raise InputError(f"This model's `{name}` is '{ours}'. Call `measure_pasture` as you did for the fit.")
        check_columns(quadrats, self.auxiliary, "`quadrats`")
        return quadrats

    def auxiliary_of(self, quadrats: pd.DataFrame) -> np.ndarray:
        return quadrats[list(self.auxiliary)].astype(float).fillna(self.auxiliary).to_numpy()

    def features_of(self, quadrats: pd.DataFrame) -> np.ndarray:
        """The frozen features, averaged over the two halves and their mirror images."""
        if self.network is None:
            check_columns(quadrats, self.supplied, "`quadrats`")
            return quadrats[self.supplied].to_numpy(float)
        views = [(half, mirrored) for half in (0, 1) for mirrored in (False, True)]
        samples = [Sample((path,), (), m, halves=(h,)) for path in quadrats["path"].fillna("") for h, m in views]
        return self._mean_outputs(samples, len(quadrats), sum(self.network.layers))

    def samples_of(self, quadrats: pd.DataFrame, flips: tuple[bool, ...] = (False,)) -> list[Sample]:
        """What the trained network takes: both halves, and the auxiliary features."""
        rows = zip(quadrats["path"].fillna(""), map(tuple, self.auxiliary_of(quadrats).tolist()), strict=True)
        return [Sample((path, path), values, flip, halves=(0, 1)) for path, values in rows for flip in flips]

    def _mean_outputs(self, samples: list[Sample], count: int, width: int) -> np.ndarray:
        assert self.network
        values = self.network.run(samples).values
        return (
            values[:, :width].reshape(count, -1, width).mean(1, float)
            if values.size
            else np.full((count, width), np.nan)
        )

    def components(self, quadrats: pd.DataFrame) -> np.ndarray:
        if self.head:
            parts = self.head(self.features_of(quadrats), self.auxiliary_of(quadrats))
        else:
            samples = self.samples_of(quadrats, (False, True))
            parts = self._mean_outputs(samples, len(quadrats), len(self.targets.components))
        return parts if self.rule is None else corrected(parts, self.rule)

    def tabulate(self, quadrats: pd.DataFrame, parts: np.ndarray, name: str = "pred_mean") -> pd.DataFrame:
        """A row for each image and each component or sum."""
        names = self.targets.names
        images = as_text(quadrats["image" if "image" in quadrats else "path"]).array.repeat(len(names))
        return pd.DataFrame(
            {"image": images, "component": names * len(quadrats), name: self.targets.with_sums(parts).ravel()}
        )

    def predict(self, quadrats: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        """Estimate each quadrat's dry matter.

        Parameters
        ----------
        quadrats
            A table from `read_pasture`.
        level
            The coverage of the intervals, for a quadrat from a date or site that the model has not seen.

        Returns
        -------
        A data frame with a row for each `image` and `component`, the sums included: `pred_mean`, `pred_lower`,
        `pred_upper`, and `flag_no_estimate` where the image cannot be read.
        """
        check_between("level", level, 0, 1)
        check_columns(quadrats, ["image" if self.network is None and "path" not in quadrats else "path"], "`quadrats`")
        quadrats = self.with_auxiliary(quadrats)
        table = self.with_intervals(self.tabulate(quadrats, self.components(quadrats)), level)
        if (lacking := table["pred_mean"].isna()).any():
            warn(f"The images {listed(table['image'][lacking].unique())} cannot be read, and have no estimate.")
        ran = {"provider": self.network.session.provider} if self.network else {}
        return table.assign(**ran, flag_no_estimate=lacking)

    def with_intervals(self, table: pd.DataFrame, level: float) -> pd.DataFrame:
        """Conformal intervals, from the held-out errors in the square roots."""
        assert self.checked is not None
        errors = (self.checked["observed"] ** 0.5 - self.checked["pred_mean"] ** 0.5).abs()
        count = len(errors) // len(self.targets.names)
        share = min(np.ceil((count + 1) * level) / count, 1)
        half = table["component"].map(errors.groupby(self.checked["component"]).quantile(share, "higher"))
        root = table["pred_mean"] ** 0.5
        return table.assign(pred_lower=(root - half).clip(lower=0) ** 2, pred_upper=(root + half) ** 2)

    def held_out(self) -> pd.DataFrame:
        """The quadrats that chose the model's settings and set its intervals, each predicted without its group."""
        assert self.checked is not None
        return self.checked.copy()

    def tidy(self) -> pd.DataFrame:
        """Each component's held-out R² and MAE."""
        return pasture_metrics(self.held_out()).drop(columns="coverage")

    def glance(self) -> pd.DataFrame:
        """One row that says what this model is, which auxiliary features it uses, and its held-out weighted R²."""
        used = ", ".join(self.auxiliary) if self.head is None or self.head.auxiliary_weight else ""
        row = {"auxiliary": used or "none", "post_processed": self.rule is not None}
        return pd.DataFrame([self.about | row | {"r_squared": self.tidy()["r_squared"][0]}])

    def on_device(self, device: str, encoder_dir: PathLike | None) -> PastureModel:
        return replace(self, network=self.network and replace(self.network, device=device, encoder_dir=encoder_dir))

    def to_fields(self) -> dict[str, Any]:
        return {"parts": vars(self) | {"network": self.network and self.network.to_fields()}}

    @classmethod
    def from_fields(cls, state: dict[str, Any]) -> PastureModel:
        parts = state["parts"]
        typed = {name: kind(*parts[name]) for name, kind in (("head", KernelHead), ("targets", Targets)) if parts[name]}
        return cls(**parts | typed | {"network": parts["network"] and Network.from_fields(parts["network"])})

    def __repr__(self) -> str:
        row, table = self.glance().iloc[0], self.tidy().to_string(index=False, float_format="{:.3g}".format)
        return (
            f"pybiomass pasture model ({row['method']}, {row['encoder']})\nAuxiliary features: "
            f"{row['auxiliary']}\n{table}"
        )
