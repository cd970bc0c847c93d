"""The auxiliary features of a model: the measures of the canopy that it takes beside the image's own features."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, listed
from pybiomass.pasture import canopy
from pybiomass.pasture.measuring import is_measured, measure_pasture
from pybiomass.pasture.sources import FROM_COLOUR, FROM_DEPTH_MAPS, FROM_MASKS, NO_DEPTH
from pybiomass.stats.columns import numbers
from pybiomass.steps import SCIKIT_IMAGE, Step
from pybiomass.storage.pasture import AuxiliaryFields


@dataclass(frozen=True)
class Auxiliary:
    """Which auxiliary features a model takes, and how they were measured."""

    means: dict[str, float]  # each feature's mean in the fit, which is imputed where it is missing
    cover_from: str | None  # as `measure_pasture` recorded it; None if it gave none of the features
    depth_from: str | None

    @classmethod
    def of(cls, quadrats: pd.DataFrame) -> Auxiliary:
        """The measures in `quadrats` that vary, and are known for most of them."""
        means = {}
        for name in quadrats:
            if not str(name).startswith(canopy.PREFIXES) or name == "cover_from":
                continue
            values = pd.Series(numbers(quadrats, name))
            if values.count() > len(values) / 2 and values.std() > 0:
                means[name] = float(values.mean())
        if not means:
            return cls(means, cover_from=None, depth_from=None)
        return cls(means, _only_source(quadrats, "cover_from"), _only_source(quadrats, "depth_from"))

    @property
    def names(self) -> list[str]:
        return list(self.means)

    def sources(self) -> dict[str, str]:
        """What the columns `cover_from` and `depth_from` said in the fit, if it had them."""
        recorded = {"cover_from": self.cover_from, "depth_from": self.depth_from}
        return {column: source for column, source in recorded.items() if source is not None}

    def measured(self, quadrats: pd.DataFrame) -> pd.DataFrame:
        """`quadrats` with these features, which must be measured in the same way as they were for the fit."""
        if self.cover_from == FROM_COLOUR and not is_measured(quadrats):
            quadrats = measure_pasture(quadrats.drop(columns="mask_path", errors="ignore"))
        for column, source in self.sources().items():
            if source == NO_DEPTH:
                continue
            if column not in quadrats or not quadrats[column].isin([source]).all():
                raise InputError(
                    f"This model's `{column}` is '{source}'. Call `measure_pasture` as you did for the fit."
                )
        check_columns(quadrats, self.names, "`quadrats`")
        return quadrats

    def values(self, quadrats: pd.DataFrame) -> np.ndarray:
        """The (quadrats, features) values, with the missing ones imputed."""
        return quadrats[self.names].astype(float).fillna(self.means).to_numpy()

    def steps(self) -> list[Step]:
        """Which features the model takes, and what measured each kind."""
        steps = [Step(f"The model also took the auxiliary features {', '.join(self.names)}.")]
        if self.cover_from is None:
            return [*steps, Step("They were supplied with the data.")]
        if self._has(canopy.TEXTURE_PREFIXES):
            steps.append(Step(f"Texture was measured with scikit-image ({SCIKIT_IMAGE.citation}).", (SCIKIT_IMAGE,)))
        if self._has(canopy.COVER_PREFIXES):
            steps.append(Step(f"Cover was measured {self._how_cover_was_measured()}."))
        if self._has(canopy.HEIGHT_PREFIXES) and self.depth_from not in (None, NO_DEPTH):
            steps.append(Step(f"Heights were measured above the soil's median depth, {self._where_depth_came_from()}."))
        return steps

    def _has(self, prefixes: tuple[str, ...]) -> bool:
        return any(name.startswith(prefixes) for name in self.names)

    def _how_cover_was_measured(self) -> str:
        if self.cover_from == FROM_COLOUR:
            return "by thresholds on hue, saturation and value"
        if self.cover_from == FROM_MASKS:
            return "in masks that were supplied"
        return f"in masks from the network {self.cover_from}, run by ONNX Runtime"

    def _where_depth_came_from(self) -> str:
        if self.depth_from == FROM_DEPTH_MAPS:
            return "in depth maps that were supplied"
        return f"in depth maps from the network {self.depth_from}, run by ONNX Runtime"

    def to_fields(self) -> AuxiliaryFields:
        return {"means": self.means, "cover_from": self.cover_from, "depth_from": self.depth_from}

    @classmethod
    def from_fields(cls, fields: AuxiliaryFields) -> Auxiliary:
        return cls(means=fields["means"], cover_from=fields["cover_from"], depth_from=fields["depth_from"])


def _only_source(quadrats: pd.DataFrame, column: str) -> str | None:
    """The one value of `cover_from` or `depth_from`, if the table has that column."""
    if column not in quadrats:
        return None
    sources = quadrats[column].dropna().unique()
    if len(sources) > 1:
        raise InputError(
            f"The quadrats were not all measured in one way: `{column}` is {listed(sorted(sources))}. "
            "Call `measure_pasture` on the whole table."
        )
    return next(iter(sources), None)
