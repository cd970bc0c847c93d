"""Method "frozen": a linear head on the features of a pretrained encoder."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.framing import Survey
from pybiomass.deep.network import Network
from pybiomass.deep.novelty import Familiar
from pybiomass.deep.ridge import PENALTIES, Head, Ridge
from pybiomass.deep.scores import fit_sharpness
from pybiomass.identification.areas import log_areas
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.decisions import (
    KNOWN_QUANTILE,
    calibrate,
    head_scores,
    intercept,
    run_network,
    specimen_scores,
)
from pybiomass.identification.labels import check_enough, units_of
from pybiomass.identification.origin import Origin
from pybiomass.identification.sizes import fit_size_term
from pybiomass.identification.specification import ClassifierSpecification
from pybiomass.io.files import PathLike
from pybiomass.stats.folds import Folds, at_most_folds
from pybiomass.storage.networks import Variants

DEFAULT_ENCODER = "dinov2_small"
_TUNING_FOLDS = 5
_HINGE_ROUNDS = 8

# The transformer takes several times as long as the other encoders, and most of a label survives a coarser view.
_SLOW_ENCODER = "dinov2_small"
_QUICK_SIDE = 168  # 144 patches, where 224 px has 256
_QUICK_FRAMES = 4


@dataclass(frozen=True, eq=False)
class FrozenSpecification(ClassifierSpecification):
    """A linear classifier, in which each specimen counts alike. Cross-validation picks the penalty."""

    encoder: str
    seed: int
    device: str
    encoder_dir: PathLike | None
    frames_were_chosen: bool  # whether `max_frames` is the user's own, and not the default

    def _fit_pictured(self, specimens: pd.DataFrame, survey: Survey) -> Classifier:
        network, max_frames, variants = self._showing(specimens, survey)
        chosen = views.choose_views(specimens["specimen"], self.frames, max_frames, variants)
        shown, features = run_network(network, chosen)

        owners, specimen_features = views.specimen_means(shown, features)
        readable = specimens.iloc[owners]
        check_enough(readable, self.label)
        truth, classes = pd.factorize(readable["taxon"], sort=True)
        examples = _Examples.of(shown, features, truth, len(classes))

        folds = at_most_folds(units_of(readable), _TUNING_FOLDS, self.seed)
        scores_by_penalty = _held_out_scores(examples, folds, self.combine)
        best = _best_penalty(scores_by_penalty, truth)
        scores = scores_by_penalty[best]
        size = fit_size_term(log_areas(shown), truth, list(classes), scores, folds)
        calibration = calibrate(readable, scores, list(classes), size.held_out_logits)

        return Classifier(
            network=network,
            classes=list(classes),
            combine=self.combine,
            max_frames=max_frames,
            origin=Origin("frozen", self.encoder, self.label, len(readable), network.session.provider),
            variants=variants,
            head=examples.heads().at(best),
            sharpness=calibration.sharpness,
            familiar=Familiar.learn(specimen_features, readable["unit"].to_numpy(), KNOWN_QUANTILE),
            validation=calibration.validation,
            size=size.term,
        )

    def _showing(self, specimens: pd.DataFrame, survey: Survey) -> _Showing:
        """How the specimens are shown. The slow encoder gets about a quarter of the pixels that the others do."""
        network = Network.pretrained(
            self.encoder, follow=survey.worth_following, span_px=None, device=self.device, encoder_dir=self.encoder_dir
        )
        # An oblong photograph that is shown whole fills little of a square input, unless it is stretched.
        needs_stretching = survey.oblong and not survey.worth_following
        if self.encoder != _SLOW_ENCODER:
            return _Showing(network, self.max_frames, "all" if needs_stretching else "mirrored")

        network = replace(network.reframed(_QUICK_SIDE, stretch=needs_stretching), spreads=True)
        if not needs_stretching:
            return _Showing(network, self.max_frames if self.frames_were_chosen else _QUICK_FRAMES, "plain")
        # A copy in the photograph's own shape helps only if most specimens have room for one, so that it is learnt.
        has_room = 2 * self._usual_frame_count(specimens) <= self.max_frames
        return _Showing(network, self.max_frames, "reshaped" if has_room else "mirrored")

    def _usual_frame_count(self, specimens: pd.DataFrame) -> float:
        chosen = views.choose_views(specimens["specimen"], self.frames, self.max_frames)
        return float(chosen.groupby("owner").size().median())


class _Showing(NamedTuple):
    network: Network
    max_frames: int
    variants: Variants


@dataclass(frozen=True, eq=False)
class _Examples:
    """What the ridge is fitted to. Each field has a row for each view."""

    shown: pd.DataFrame
    specimen: np.ndarray  # the position of the view's specimen, among those with a readable image
    features: np.ndarray
    targets: np.ndarray  # one-hot labels
    weights: np.ndarray  # those of one specimen add up to 1

    @classmethod
    def of(cls, shown: pd.DataFrame, features: np.ndarray, truth: np.ndarray, n_classes: int) -> _Examples:
        """`truth` is the number of each specimen's class."""
        specimen, _ = pd.factorize(shown["owner"])
        targets = np.eye(n_classes)[truth[specimen]]
        return cls(shown, specimen, features, targets, views.shares(shown))

    def of_specimens(self, wanted: np.ndarray) -> _Examples:
        """The views of the specimens for which `wanted` is true."""
        rows = wanted[self.specimen]
        return _Examples(
            self.shown[rows], self.specimen[rows], self.features[rows], self.targets[rows], self.weights[rows]
        )

    def heads(self) -> Head:
        """A head for each of the ridge's penalties.

        Plain ridge regression counts a score above 1, or below 0, as an error, though it is more than right. So the
        targets are moved to such scores, and the ridge is fitted again. That tends to the least squared hinge loss.
        """
        free = intercept(self.features)
        ridge = Ridge.of(self.features, free, self.weights)
        heads = ridge.heads(self.targets)
        for _ in range(_HINGE_ROUNDS):
            scores = heads(self.features, free)
            heads = ridge.heads(np.where(self.targets == 1, scores.clip(min=1), scores.clip(max=0)))
        return heads


def _held_out_scores(examples: _Examples, folds: Folds, combine: str) -> np.ndarray:
    """Each specimen's scores from heads fitted without its fold: (penalties, specimens, classes)."""
    n_classes = examples.targets.shape[1]
    scores = np.zeros((len(PENALTIES), len(folds.fold), n_classes))
    for train, test in folds.splits():
        heads = examples.of_specimens(train).heads()
        tested = examples.of_specimens(test)
        for penalty, view_scores in enumerate(head_scores(heads, tested.features)):
            scores[penalty, test] = specimen_scores(tested.shown, view_scores, combine)
    return scores


def _best_penalty(scores_by_penalty: np.ndarray, truth: np.ndarray) -> int:
    """The index of the penalty whose held-out scores, once calibrated, have the least log loss."""
    losses = [fit_sharpness(scores, truth).loss for scores in scores_by_penalty]
    return int(np.argmin(losses))
