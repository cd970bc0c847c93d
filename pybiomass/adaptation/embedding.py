"""A map of what a classifier makes of two domains, such as two devices."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.adaptation.inspection import FRAME_ORDER, check_inspectable, draw_frames
from pybiomass.deep import views
from pybiomass.errors import InputError, check_columns
from pybiomass.extras import optional
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.labels import labels_of
from pybiomass.measuring.trays.cutouts import PHOTOGRAPH, with_photographs
from pybiomass.stats.columns import with_numbers

_LEAST_FRAMES = 10
_PERPLEXITY = 30  # t-SNE's number of neighbours; lowered where there are few frames
_FRAMES_PER_NEIGHBOUR = 4


def embed_domains(
    classifier: Classifier, source: pd.DataFrame, target: pd.DataFrame, *, most: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """Map a classifier's features of two domains into a plane, by t-SNE.

    Parameters
    ----------
    classifier
        From `fit_classifier`. `adapt` changes only a classifier's head, so it does not change this map.
    source, target
        Frames tables, with `path` and `specimen`, and with the classifier's label where it is known.
    most
        How many frames of each domain are drawn at random.
    seed
        The same seed gives the same map.

    Returns
    -------
    A data frame with a row for each frame: `domain` ("source" or "target"), `specimen`, `taxon`, `path`, `x` and `y`.
    `plot_domains` draws it, and `silhouettes` scores it.

    Notes
    -----
    t-SNE keeps neighbours together, and nothing more: the sizes of clusters and the gaps between them mean little.
    Frames of one specimen are near copies, and make small clusters of their own.
    """
    check_inspectable(classifier)
    drawn = {"source": draw_frames(source, most, seed), "target": draw_frames(target, most, seed)}
    tables = []
    features = []
    for domain, frames in drawn.items():
        for shown, outputs in views.shown(classifier.network, _as_views(frames, str(classifier.origin.label))):
            tables.append(with_photographs(shown).assign(domain=domain)[["domain", "specimen", "taxon", "path"]])
            features.append(classifier.scores_and_features(outputs).features)

    count = sum(len(table) for table in tables)
    if count < _LEAST_FRAMES:
        raise InputError(f"Too few rows: a map needs {_LEAST_FRAMES} images that can be read, and there are {count}.")
    x, y = _tsne(np.concatenate(features), int(seed)).T
    return pd.concat(tables, ignore_index=True).assign(x=x, y=y)


def _as_views(frames: pd.DataFrame, label: str) -> pd.DataFrame:
    """Each frame as a view that stands alone, in order of name: t-SNE's map depends on the order of its points."""
    by_name = frames.sort_values(FRAME_ORDER, ignore_index=True)
    return by_name.filter(["specimen", "path", PHOTOGRAPH]).assign(taxon=labels_of(by_name, label), owner=by_name.index)


def _tsne(features: np.ndarray, seed: int) -> np.ndarray:
    """A point in the plane for each row of `features`."""
    perplexity = min(_PERPLEXITY, len(features) // _FRAMES_PER_NEIGHBOUR)
    tsne = optional("sklearn.manifold", "cpu").TSNE(perplexity=perplexity, random_state=seed)
    return tsne.fit_transform(features).astype(float)


def silhouettes(embedding: pd.DataFrame) -> pd.DataFrame:
    """How well the taxa, and the domains, stand apart in a map.

    Parameters
    ----------
    embedding
        A table from `embed_domains`, with `domain`, `taxon`, `x` and `y`.

    Returns
    -------
    A data frame with a row for the taxa within each `domain`, one for the taxa in "both", and one for the domains
    themselves. `clusters` says which is scored ("taxon" or "domain"), `n` counts the frames, and `silhouette` runs from
    -1 to 1. High is good for the taxa. For the domains, near 0 is good: the features do not tell them apart.
    """
    check_columns(embedding, ["domain", "taxon"], "`embedding`")
    embedding = with_numbers(embedding, ["x", "y"], "`embedding`")
    if not np.isfinite(embedding[["x", "y"]]).all(axis=None):
        raise InputError("Every row of `embedding` needs a finite `x` and `y`.")
    rows = [_silhouette(points, domain, "taxon") for domain, points in embedding.groupby("domain", sort=False)]
    rows.append(_silhouette(embedding, "both", "taxon"))
    rows.append(_silhouette(embedding, "both", "domain"))
    return pd.DataFrame(rows)


def _silhouette(points: pd.DataFrame, domain: object, clusters: str) -> dict[str, object]:
    """A row of `silhouettes`. The score needs two clusters, and some cluster with two points."""
    points = points.dropna(subset=clusters)
    score = np.nan
    if 1 < points[clusters].nunique() < len(points):
        score = optional("sklearn.metrics", "cpu").silhouette_score(points[["x", "y"]], points[clusters])
    return {"domain": domain, "clusters": clusters, "n": len(points), "silhouette": score}
