"""Frames that a person should look at."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.network import Network
from pybiomass.deep.novelty import MOST_KEPT, nearest
from pybiomass.io.files import PathLike

_LEAST_PEERS = 3


def rank_frames(
    frames: pd.DataFrame, *, encoder: str = "resnet18", device: str = "auto", encoder_dir: PathLike | None = None
) -> pd.DataFrame:
    """Rank frames by how unlike the rest of their specimen or taxon they look: bubbles, forceps, loose legs.

    Parameters
    ----------
    frames
        A table with `path` and `specimen`, and `taxon` and `camera` where they are known.
    encoder, device, encoder_dir
        As for `fit`.

    Returns
    -------
    `frames`, oddest first, with `rank`. `odd_in_specimen` is a frame's distance from the median of its specimen and
    camera, and `odd_in_taxon` its distance from the nearest other specimens of its taxon. Each is a multiple of the
    usual distance, and `oddness` is the larger. Frames that cannot be judged come last.
    """
    frames = views.image_table(frames)
    owner, side = (frames.groupby(keys, dropna=False).ngroup() for keys in ("specimen", ["specimen", "camera"]))
    every = frames[["path", "taxon"]].assign(owner=owner, side=side).dropna(subset="path")
    network = Network.pretrained(encoder, False, None, device, encoder_dir)
    scores = pd.DataFrame(np.nan, frames.index, ["odd_in_specimen", "odd_in_taxon"])
    for _, group in every.groupby("taxon", dropna=False):
        for part, values in views.shown(network, group):
            scores.loc[part.index] = _distances(part, values)
    usual = pd.concat(
        [
            scores.iloc[:, 0].groupby(side).transform("median"),
            scores.iloc[:, 1].groupby(frames["taxon"], dropna=False).transform("median"),
        ],
        axis=1,
    )
    usual = usual.clip(lower=scores.median(), axis=1)  # among near copies, a slight difference is not odd
    scores = scores / usual.where(usual > 0)
    ranked = frames.assign(**scores, oddness=scores.max(axis=1), provider=network.session.provider)
    ranked = ranked.sort_values("oddness", ascending=False, kind="stable", ignore_index=True)
    return ranked.assign(rank=np.arange(1, len(ranked) + 1))


def _distances(part: pd.DataFrame, features: np.ndarray) -> np.ndarray:
    """Within one taxon: each frame's distance from its own kind, and from its nearest other specimens."""
    owners, sides = part["owner"].to_numpy(), part["side"].to_numpy()
    features = features / np.linalg.norm(features, axis=1, keepdims=True)
    groups = pd.DataFrame(features).groupby(sides)
    within = np.linalg.norm(features - groups.transform("median").to_numpy(), axis=1)
    within[groups[0].transform("size") < _LEAST_PEERS] = np.nan
    typical, whose = groups.median().to_numpy()[:MOST_KEPT], pd.Series(owners).groupby(sides).first().to_numpy()
    between = nearest(features, typical, owners, whose[:MOST_KEPT])
    return np.column_stack([within, between if len(set(owners)) > _LEAST_PEERS else between * np.nan])
