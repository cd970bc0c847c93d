"""A classifier's head, moved to a new device by what that device's specimens show. No taxon's share is assumed.

1. The device's shift in the scores is the mean, over the taxa, of how far each lies from its place in the source.
   Each taxon counts about once, however common it is, and the shift is shrunk as far as the taxa disagree on it.
2. Specimens that are each other's nearest neighbours share their scores. A rare taxon's have few neighbours or none.
3. A ridge regression carries the answers, and any labels, into the head.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse, special
from scipy.sparse.linalg import cg

from pybiomass.deep.novelty import Familiar, nearest_rows
from pybiomass.deep.ridge import Head, ridge_path, spread
from pybiomass.identification.decisions import head_scores, intercept

_SHIFT_ROUNDS = 5
_HALF_COUNT = 2  # specimens, at which a taxon counts half towards the shift
_CLEARLY_LESS = 0.9  # the share of the misfit that may be left, for all the features to be moved to the source's
_LEAST_CERTAINTY = 0.72  # of the answers, for them to be learnt from; 0 is guessing
_MOST_NEIGHBOURS = 8
_NEIGHBOUR_SHARE = 0.25  # of the specimens with the same answer, at most
_SHARING_ROUNDS = 2
_PENALTY_INDEX = 3  # into the ridge's `PENALTIES`; small, so that the specimens get the scores that were found for them
_LABEL_PENALTY_INDEX = 5
_UNLABELLED_WEIGHT = 0.1  # with which the other specimens hold their scores, while the labels are learnt


def adapted_head(
    head: Head, sharpness: float, source: Familiar, features: np.ndarray, truth: np.ndarray
) -> Head | None:
    """`head` for the target's `features`. `truth` has the number of each one's class, or -1 if it has no label.

    There is none if nothing is labelled and the answers are unsure, since a shift found from wrong ones does harm.
    """
    places = _class_places(head, source)
    kept = _shifted(head, sharpness, places, features)
    # A large shift can send every specimen to one taxon, which looks like a sample of that taxon alone. Matching the
    # features' moments undoes that, but only where the shares are the source's. The fit to the taxa's places tells.
    matched = _shifted(_with_source_moments(head, source, features), sharpness, places, features)
    is_better = _misfit(matched, places, features) < _CLEARLY_LESS * _misfit(kept, places, features)
    shifted = matched if is_better else kept

    labelled = truth >= 0
    if _certainty(shifted, sharpness, features) >= _LEAST_CERTAINTY:
        head = shifted
    elif not labelled.any():
        return None

    labels = np.eye(len(places))[truth[labelled]]
    if labelled.any():
        wanted = head_scores(head, features)
        wanted[labelled] = labels
        head = _moved(head, features, wanted, np.where(labelled, 1, _UNLABELLED_WEIGHT), _LABEL_PENALTY_INDEX)

    scores = head_scores(head, features)
    scores[labelled] = labels
    shared = _shared_with_neighbours(scores, source.standardised(features))
    # Halfway to its answer's place, a specimen keeps that answer, and teaches the head what its taxon looks like here.
    wanted = (shared + places[shared.argmax(axis=1)]) / 2
    wanted[labelled] = labels
    return _moved(head, features, wanted, np.ones(len(features)), _PENALTY_INDEX)


def _class_places(head: Head, source: Familiar) -> np.ndarray:
    """Each class's mean scores in the source, (classes, classes). One that it lacks is put at its own label."""
    scores = head_scores(head, source.reference * source.scale + source.centre)
    answers = scores.argmax(axis=1)
    places = np.eye(scores.shape[1])
    for answer in np.unique(answers):
        places[answer] = scores[answers == answer].mean(axis=0)
    return places


def _shifted(head: Head, sharpness: float, places: np.ndarray, features: np.ndarray) -> Head:
    """`head`, less the shift that the taxa agree on. The answers and the shift are found in turn."""
    scores = head_scores(head, features)
    shift = np.zeros(len(places))
    for _ in range(_SHIFT_ROUNDS):
        chances = special.softmax(sharpness * (scores - shift), axis=1)
        counts = chances.sum(axis=0) + np.finfo(float).eps
        class_shifts = chances.T @ (scores - chances @ places) / counts[:, None]
        shift = _agreed(class_shifts, weights=counts / (counts + _HALF_COUNT))
    return Head(head.slopes, head.free_slopes - shift)


def _agreed(shifts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The part of the weighted mean of the classes' `shifts` that different classes bear out; none for one class."""
    products = np.outer(weights, weights)
    alike = products * (shifts @ shifts.T)
    mean = np.average(shifts, axis=0, weights=weights)
    share = (alike.sum() - alike.trace()) / max(alike.sum(), np.finfo(float).tiny)
    return max(share, 0) * mean


def _with_source_moments(head: Head, source: Familiar, features: np.ndarray) -> Head:
    """A head that scores the target's `features` as `head` would, had they the source's means and deviations.

    That move is `gain * features + shift`. It is linear, so it is folded into the slopes and the intercept.
    """
    gain = source.scale / spread(features)
    shift = source.centre - gain * features.mean(axis=0)
    return Head(gain[:, None] * head.slopes, head.free_slopes + shift @ head.slopes)


def _misfit(head: Head, places: np.ndarray, features: np.ndarray) -> float:
    """The specimens' mean squared distance from the places of their answers."""
    scores = head_scores(head, features)
    return float(((scores - places[scores.argmax(axis=1)]) ** 2).mean())


def _certainty(head: Head, sharpness: float, features: np.ndarray) -> float:
    """The mean confidence of the answers, from 0 for guesses to 1."""
    chances = special.softmax(sharpness * head_scores(head, features), axis=1)
    guess = 1 / chances.shape[1]
    return float((chances.max(axis=1).mean() - guess) / (1 - guess))


def _shared_with_neighbours(scores: np.ndarray, standardised: np.ndarray) -> np.ndarray:
    """The scores nearest to `scores` that also differ little between mutual neighbours (Laplacian smoothing)."""
    count = len(scores)
    directions = standardised / np.maximum(np.linalg.norm(standardised, axis=1, keepdims=True), np.finfo(float).eps)
    neighbours = nearest_rows(directions, directions, _MOST_NEIGHBOURS + 1)[:, 1:]  # the nearest is itself
    shared = scores
    for _ in range(_SHARING_ROUNDS):
        answers = shared.argmax(axis=1)
        allowed = (_NEIGHBOUR_SHARE * np.bincount(answers)[answers]).astype(int)
        rows, ranks = np.nonzero(np.arange(neighbours.shape[1]) < allowed[:, None])
        chosen = sparse.csr_array((np.ones(len(rows)), (rows, neighbours[rows, ranks])), shape=(count, count))
        mutual = chosen * chosen.T
        system = sparse.diags_array(1 + mutual.sum(axis=1)) - mutual
        shared = np.column_stack([cg(system, column)[0] for column in scores.T])
    return shared


def _moved(head: Head, features: np.ndarray, wanted: np.ndarray, weights: np.ndarray, penalty_index: int) -> Head:
    """`head`, with a ridge regression added that brings its scores towards those `wanted`."""
    changes = wanted - head_scores(head, features)
    added = ridge_path(features, intercept(features), changes, weights).at(penalty_index)
    return Head(head.slopes + added.slopes, head.free_slopes + added.free_slopes)
