"""What an animal's true size says of its taxon, beside what its images say.

A classifier's window is fitted to each animal, so the network cannot tell a mite from a beetle by size. By Bayes' rule,
the log likelihood of the size in each taxon is added to the log probabilities that the images give. The two are not
independent, since small animals are blurred, so held-out specimens set how much each counts.

The head on the images is left as it is, and it alone names an animal whose size is not known.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from pybiomass.deep.scores import fit_blend
from pybiomass.errors import listed, warn
from pybiomass.stats.folds import Folds
from pybiomass.storage.classifier import SizeFields

LEAST_SIZED = 20  # labelled specimens of known size, for size to be used
_DEGREES_OF_FREEDOM = 4  # of the t distribution of a taxon's log areas, whose long tails allow for young animals
_BORROWED_SPECIMENS = 4  # the variance within all taxa counts as so many specimens in that of each
_LEAST_SD = 0.15  # of log area; two ways of outlining one animal differ by about this
_STRAY_SHARE = 0.05  # of a taxon may be of any size, as fragments are, so that size alone rules nothing out

# Sizes are at odds with the images if the median specimen is this far from the mean of the taxon that it looks like.
_LEAST_TO_JUDGE = 10  # specimens
_ODD_SDS = 2
_ODD_AREA_RATIO = 2


class TaxonSizes(NamedTuple):
    """The distribution of log area in mm² in each of some taxa, and in all of them together."""

    taxa: list[str]
    centres: np.ndarray
    spreads: np.ndarray
    overall_centre: float
    overall_spread: float

    @classmethod
    def learn(cls, log_areas: np.ndarray, taxa: np.ndarray) -> TaxonSizes:
        """From each specimen's log area, which may be missing, and its taxon."""
        known = pd.Series(log_areas, index=taxa).dropna()
        by_taxon = known.groupby(level=0)
        counts = by_taxon.size()
        squares = by_taxon.var(ddof=0) * counts
        pooled_variance = squares.sum() / max((counts - 1).sum(), 1)
        variances = (squares + _BORROWED_SPECIMENS * pooled_variance) / (counts - 1 + _BORROWED_SPECIMENS)
        spreads = np.sqrt(variances * (1 + 1 / counts))  # a taxon's centre is itself uncertain
        return cls(
            taxa=counts.index.tolist(),
            centres=by_taxon.mean().to_numpy(),
            spreads=np.maximum(spreads.to_numpy(), _LEAST_SD),
            overall_centre=float(known.mean()),
            overall_spread=float(np.fmax(known.std(), _LEAST_SD)),
        )

    def evidence(self, log_areas: np.ndarray, classes: Sequence[str]) -> np.ndarray:
        """(specimens, classes) logs of how much likelier each size is in a class than among all animals.

        That is 0 for a class whose sizes are not known, and missing for a specimen whose size is not.
        """
        centres, spreads = self._of(classes)
        sizes = log_areas[:, None]
        in_class = _density(sizes, centres, spreads)
        overall = _density(sizes, self.overall_centre, self.overall_spread)
        return np.log((1 - _STRAY_SHARE) * in_class / overall + _STRAY_SHARE)

    def odd_ratio(self, log_areas: np.ndarray, look_like: Sequence[str]) -> float | None:
        """How many times the area of the taxa that they `look_like` these specimens have, if that is implausible."""
        centres, spreads = self._of(look_like)
        known = ~np.isnan(log_areas)
        if known.sum() < _LEAST_TO_JUDGE:
            return None
        log_ratios = (log_areas - centres)[known]
        log_ratio = np.median(log_ratios)
        in_sds = np.median(log_ratios / spreads[known])
        if abs(in_sds) > _ODD_SDS and abs(log_ratio) > np.log(_ODD_AREA_RATIO):
            return float(np.exp(log_ratio))
        return None

    def _of(self, taxa: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The centre and the spread of each. A taxon whose sizes are not known has those of all animals."""
        position = pd.Index(self.taxa).get_indexer(pd.Index(taxa))
        is_known = position >= 0
        centres = np.where(is_known, self.centres[position], self.overall_centre)
        spreads = np.where(is_known, self.spreads[position], self.overall_spread)
        return centres, spreads


def _density(sizes: np.ndarray, centre: np.ndarray | float, sd: np.ndarray | float) -> np.ndarray:
    """Of the t distribution that has this centre and standard deviation."""
    scale = sd * np.sqrt((_DEGREES_OF_FREEDOM - 2) / _DEGREES_OF_FREEDOM)
    return stats.t.pdf(sizes, _DEGREES_OF_FREEDOM, centre, scale)


class SizeTerm(NamedTuple):
    """How size joins the images' scores."""

    sizes: TaxonSizes
    sharpness: float  # the factor on the images' scores, for a specimen whose size is known
    weight: float  # the factor on the size's evidence, from 0 to 1

    def logits(self, scores: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        """Their softmax is each class's probability. They are missing for a specimen whose size is not known."""
        return self.sharpness * scores + self.weight * evidence

    def to_fields(self) -> SizeFields:
        return {
            "taxa": self.sizes.taxa,
            "centres": self.sizes.centres,
            "spreads": self.sizes.spreads,
            "overall_centre": self.sizes.overall_centre,
            "overall_spread": self.sizes.overall_spread,
            "sharpness": self.sharpness,
            "weight": self.weight,
        }

    @classmethod
    def from_fields(cls, fields: SizeFields) -> SizeTerm:
        sizes = TaxonSizes(
            taxa=fields["taxa"],
            centres=fields["centres"],
            spreads=fields["spreads"],
            overall_centre=fields["overall_centre"],
            overall_spread=fields["overall_spread"],
        )
        return cls(sizes, fields["sharpness"], fields["weight"])


class FittedSizeTerm(NamedTuple):
    """Both are None if too few sizes are known, or if they add nothing to the images."""

    term: SizeTerm | None = None
    held_out_logits: np.ndarray | None = None


def fit_size_term(
    log_areas: np.ndarray, truth: np.ndarray, classes: list[str], held_out_scores: np.ndarray, folds: Folds
) -> FittedSizeTerm:
    """`truth` has the number of each specimen's class. `held_out_scores` are from heads fitted without its fold."""
    is_sized = ~np.isnan(log_areas)
    if is_sized.sum() < LEAST_SIZED or len(np.unique(folds.fold[is_sized])) < 2:
        return FittedSizeTerm()
    taxa = np.array(classes, dtype=object)[truth]
    evidence = np.full(held_out_scores.shape, np.nan)
    for train, test in folds.splits():
        evidence[test] = TaxonSizes.learn(log_areas[train], taxa[train]).evidence(log_areas[test], classes)

    blend = fit_blend(held_out_scores[is_sized], evidence[is_sized], truth[is_sized])
    if blend is None:
        return FittedSizeTerm()
    term = SizeTerm(TaxonSizes.learn(log_areas, taxa), blend.factor, blend.weight)
    return FittedSizeTerm(term, term.logits(held_out_scores, evidence))


def logits_with_size(
    term: SizeTerm, scores: np.ndarray, log_areas: np.ndarray, classes: list[str], names: pd.Series
) -> np.ndarray:
    """The `logits` of the specimens with these `names`. They are missing, with a warning, where size cannot be used."""
    unsized = names[np.isnan(log_areas)]
    if len(unsized):
        warn(
            f"This classifier uses the animals' true size, which is not known for {len(unsized)} of them: "
            f"{listed(unsized, 3)}. They are identified from their images alone, which is less accurate than `glance` "
            "says. Their frames need `px_per_mm` or `area_mm2`, and an animal that can be outlined."
        )
    ratio = term.sizes.odd_ratio(log_areas, [classes[best] for best in scores.argmax(axis=1)])
    if ratio is not None:
        warn(
            f"These animals have {ratio:.3g} times the area of the labelled ones that they look like, so they are "
            "identified from their images alone. Check their `px_per_mm`."
        )
        return np.full(scores.shape, np.nan)
    return term.logits(scores, term.sizes.evidence(log_areas, classes))
