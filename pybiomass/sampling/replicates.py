"""How far the log of a mean, or of a ratio of means, is in doubt from the variation between replicate samples."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pybiomass.sampling.cells import Crossing

# Without the only sample that has animals, the mean would be zero and the jackknife variance infinite.
_LEAST_SHARE_OF_MEAN = 0.3
_LEAST_CUT_DF = 2  # below this, t's quantiles soar


@dataclass(frozen=True)
class Replicates:
    """Each array but `left_out` has an entry for each cell. A variance needs two samples and a mean above zero."""

    crossing: Crossing
    count: np.ndarray
    mean: np.ndarray
    cv_squared: np.ndarray  # the samples' variance over their squared mean
    variance: np.ndarray  # of the log of the mean, by the jackknife
    left_out: np.ndarray  # (samples, kinds): the change in the log of its cell's mean when the sample is left out

    @classmethod
    def of(cls, crossing: Crossing, values: np.ndarray) -> Replicates:
        """From the (samples, kinds) `values`, such as densities."""
        groups = crossing.group_of_sample
        count = np.bincount(groups)[:, None]
        mean = _group_sums(values, groups) / count
        usable = (count > 1) & (mean > 0)
        others = np.maximum(count - 1, 1)

        relative = values / np.where(usable, mean, np.nan)[groups]
        cv_squared = _group_sums((relative - 1) ** 2, groups) / others
        left_out = np.log(np.maximum((count[groups] - relative) / others[groups], _LEAST_SHARE_OF_MEAN))
        variance = _jackknife_variance(left_out, groups)
        cells = crossing.group, crossing.kind
        return cls(crossing, count[crossing.group, 0], mean[cells], cv_squared[cells], variance[cells], left_out)

    @property
    def df(self) -> np.ndarray:
        """The variance's degrees of freedom: n - 1, cut as for an excess kurtosis of CV².

        Skewed samples say less about their variance than normal ones do.
        """
        normal_df = self.count - 1
        cut = normal_df / (1 + self.cv_squared * normal_df / (2 * self.count))
        return np.maximum(cut, np.minimum(normal_df, _LEAST_CUT_DF))

    def paired_variance(self, reference: np.ndarray) -> np.ndarray:
        """The variance of the log of each cell's ratio to its `reference`, another kind in the same samples."""
        kind = self.crossing.kind
        reference_kind = np.empty(self.left_out.shape[1], int)
        reference_kind[kind] = kind[reference]
        differences = self.left_out - self.left_out[:, reference_kind]
        return _jackknife_variance(differences, self.crossing.group_of_sample)[self.crossing.group, kind]


def _group_sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    sums = np.zeros((groups.max() + 1, values.shape[1]))
    np.add.at(sums, groups, values)
    return sums


def _jackknife_variance(left_out: np.ndarray, groups: np.ndarray) -> np.ndarray:
    count = np.bincount(groups)[:, None]
    centre = _group_sums(left_out, groups) / count
    return _group_sums((left_out - centre[groups]) ** 2, groups) * (count - 1) / count
