"""A ridge head on a pretrained network's frozen features, which corrects the area-and-speed model."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.network import Network
from pybiomass.deep.novelty import Familiar
from pybiomass.deep.ridge import PENALTIES, Head, ridge_path
from pybiomass.errors import FitError, quietly
from pybiomass.evaluation.folds import held_out, make_folds, units_and_strata
from pybiomass.io.files import PathLike
from pybiomass.io.text import as_text
from pybiomass.mass.default import SpecimenModel
from pybiomass.mass.images.model import (
    FAMILIAR_QUANTILE,
    ImageModel,
    ImageSettings,
    Learnt,
    Look,
    distinct_specimens,
    linear_estimates,
)
from pybiomass.stats.calibration import Calibration, earned_trust
from pybiomass.stats.expressions import numbers

_FOLDS = 5


class Seen(NamedTuple):
    """The weighed specimens' features. They stand in for the images in a refit, even after those are gone."""

    specimens: list[str]
    features: np.ndarray
    provider: str

    def rows(self, data: pd.DataFrame) -> np.ndarray:
        place = pd.Index(self.specimens).get_indexer(as_text(data["specimen"]))
        return np.where(place[:, None] < 0, np.nan, self.features[place])


class DeepModel(ImageModel):
    kind = "deep"
    _start: tuple[Network, Seen] | None = None

    @classmethod
    def plan(
        cls,
        base: SpecimenModel,
        data: pd.DataFrame,
        frames: pd.DataFrame,
        settings: ImageSettings,
        device: str,
        encoder_dir: PathLike | None,
    ) -> DeepModel:
        """Encode the weighed specimens. The window is sized for all specimens, weighed or not."""
        model = cls(base, data, settings)
        codes, names = distinct_specimens(data)
        chosen = views.choose_views(names, frames, settings.max_frames, variants=2)
        network = Network.pretrained(settings.encoder, True, views.survey_views(chosen).span_px, device, encoder_dir)
        weighed = chosen[chosen["owner"].isin(codes[~np.isnan(model.weighings(data).own)])]
        parts = [views.specimen_means(*part) for part in views.shown(network, weighed)]
        if not parts:
            raise FitError("Too few rows: no animal that was weighed alone has an image that can be read.")
        owners, features = map(np.concatenate, zip(*parts, strict=True))
        model._start = network, Seen(names[owners].tolist(), features, network.session.provider)
        return model

    @property
    def _source(self) -> tuple[Network, Seen]:
        return self._start or (self.learnt.network, Seen(*self.learnt.extra["seen"]))

    @property
    def seen(self) -> Seen:
        return self._source[1]

    def refit(self, data: pd.DataFrame) -> DeepModel:
        model = DeepModel(self.base.refit(data), data, self.settings)
        model._start = self._source
        return model

    def held_out(self) -> pd.DataFrame:
        folds = make_folds(self, self.data, _FOLDS, 0, self.settings.split)
        return held_out(self, self.data, folds, frames=self.seen)

    def provenance(self) -> dict[str, str]:
        # Refits of a saved model run no network, and need no weights.
        return super().provenance() if "session" in vars(self.learnt.network) else {"provider": self.learnt.provider}

    def _learn(self) -> Learnt:
        network, seen = self._source
        data, features = self.data, seen.rows(self.data)
        y = self._log_masses(np.isfinite(features[:, 0]))
        rows = np.flatnonzero(np.isfinite(y))
        linear, half, corrections = self._cross_validated(y, features)
        errors = y[rows] - linear[rows]
        trusts = [earned_trust(_tamed(errors), each) for each in corrections[:, rows]]
        best = int(((_tamed(errors) - np.c_[trusts] * corrections[:, rows]) ** 2).sum(axis=1).argmin())
        fitted = linear[rows] + trusts[best] * corrections[best, rows]
        units, taxa = (part[rows] for part in units_and_strata(self, data, self.settings.split, None))
        head = _heads(data, y, features, linear_estimates(self.base, data)[0], rows).at(best)
        return Learnt(
            network,
            Familiar.learn(features[rows], units, FAMILIAR_QUANTILE, network.layers),
            trusts[best],
            Calibration.of(y[rows] - fitted, errors, half[rows], taxa),
            pd.DataFrame({"row": rows, "fitted": fitted, "linear": linear[rows]}),
            {"head": head, "seen": seen},
            seen.provider,
        )

    def _cross_validated(self, y: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each row, without it: the linear estimate, its half width, and the correction under each penalty."""
        data, settings = self.data, self.settings
        fold = make_folds(self, data, _FOLDS, settings.seed, settings.split, fewer=True)[0]
        linear, half = np.full((2, len(data)), np.nan)
        corrections = np.full((len(PENALTIES), len(data)), np.nan)
        for number in range(fold.max() + 1):
            with quietly():
                centre, width = linear_estimates(self.base.refit(data[fold != number]), data)
            test = fold == number
            heads = _heads(data, y, features, centre, np.flatnonzero(np.isfinite(y) & ~test))
            linear[test], half[test] = centre[test], width[test]
            corrections[:, test] = heads(features[test], _free_columns(data, centre)[test])[..., 0]
        return linear, half, corrections

    def _look(self, learnt: Learnt, data: pd.DataFrame, frames: Any, centre: np.ndarray) -> Look:
        head, free = Head(*learnt.extra["head"]), _free_columns(data, centre)
        if isinstance(frames, Seen):
            features = frames.rows(data)
            return Look(head(features, free)[:, 0], learnt.familiar.novelty(features))
        codes, names = distinct_specimens(data)
        features, cut = self.features(names, frames)
        features -= learnt.extra.get("offset", 0)  # of an adapted model
        novelty = np.where(cut, np.inf, learnt.familiar.novelty(features))
        return Look((features @ head.slopes[:, 0])[codes] + free @ head.free_slopes[:, 0], novelty[codes])

    def features(self, names: pd.Series, frames: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each specimen's mean features, missing if it has no image, and whether the window cut it off."""
        network = self.learnt.network
        features, cut = np.full((len(names), sum(network.layers)), np.nan, np.float32), np.zeros(len(names), bool)
        for part, values in views.shown(network, views.choose_views(names, frames, self.settings.max_frames, 2)):
            owners, means = views.specimen_means(part, values)
            features[owners], cut[part["owner"][part["cut"]]] = means, True
        return features, cut

    def _account(self) -> str:
        if not self.learnt.trust:
            return "Cross-validation showed no gain from the images, so the estimates are the linear model's."
        return (
            f"Frozen {self.settings.encoder} features correct a linear model; cross-validation set the trust in that "
            f"correction to {self.learnt.trust:.2f}."
            + " They were then aligned with another device's, where the accuracy is not known."
            * ("offset" in self.learnt.extra)
        )


def _free_columns(data: pd.DataFrame, centre: np.ndarray) -> np.ndarray:
    """What the head may refit freely. What the images explain was partly taken up by the line, and must be let go."""
    area = numbers(data, "area_px")
    return np.column_stack([np.ones(len(data)), centre, np.log(np.where(area > 0, area, np.nan))])


def _heads(data: pd.DataFrame, y: np.ndarray, features: np.ndarray, centre: np.ndarray, rows: np.ndarray) -> Head:
    return ridge_path(features[rows], _free_columns(data, centre)[rows], _tamed((y - centre)[rows])[:, None])


def _tamed(errors: np.ndarray) -> np.ndarray:
    """Errors cut off at five robust SDs, so that one mistyped weight is not learnt."""
    limit = 5 * 1.4826 * np.median(np.abs(errors))
    return errors.clip(-limit, limit)
