"""Frames that a person should look at, because they are unlike the rest of their specimen or taxon."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.arguments import check_device_and_encoder_dir
from pybiomass.deep.network import Network
from pybiomass.deep.novelty import MOST_KEPT, nearest
from pybiomass.io.files import PathLike
from pybiomass.measuring.trays.cutouts import with_photographs

_LEAST_FRAMES = 3  # of one specimen and camera, for their median to be judged against
_LEAST_SPECIMENS = 4  # of one taxon, so that each has three others to be compared with


def rank_frames(
    frames: pd.DataFrame, *, encoder: str = "resnet18", device: str = "auto", encoder_dir: PathLike | None = None
) -> pd.DataFrame:
    """Rank frames by how unlike the rest of their specimen or taxon they look: bubbles, forceps, loose legs.

    Parameters
    ----------
    frames
        A table with `path` and `specimen`, and `taxon` and `camera` where they are known.
    encoder
        The pretrained network whose features are compared: "resnet18", "efficientnet_b0" or "dinov2_small".
    device
        Where the network runs: "auto", "cpu" or "cuda".
    encoder_dir
        A folder that holds the encoder's pretrained weights. By default they are downloaded, once.

    Returns
    -------
    `frames`, oddest first, with `rank`. `odd_in_specimen` is a frame's distance from the median of its specimen and
    camera, and `odd_in_taxon` its distance from the nearest other specimens of its taxon. Each is a multiple of the
    usual distance, and `oddness` is the larger. `provider` says what ran the network. Frames that cannot be judged come
    last.

    Notes
    -----
    This orders frames for review, and removes none: some frame comes first even if all are sound. A frame is judged
    within its specimen only if its camera took three, and within its taxon only if that has four specimens.
    """
    check_device_and_encoder_dir(device, encoder_dir)
    frames = views.image_table(frames)
    network = Network.pretrained(encoder, follow=False, span_px=None, device=device, encoder_dir=encoder_dir)
    every_view = frames[["path", "taxon"]].assign(
        owner=frames.groupby("specimen").ngroup(),
        side=frames.groupby(["specimen", "camera"], dropna=False).ngroup(),  # one specimen, as one camera saw it
    )

    distances = _distances(network, every_view)
    odd_in_specimen = _times_usual(distances["from_specimen"], every_view["side"])
    odd_in_taxon = _times_usual(distances["from_taxon"], every_view["taxon"])
    scored = with_photographs(frames).assign(
        odd_in_specimen=odd_in_specimen,
        odd_in_taxon=odd_in_taxon,
        oddness=np.fmax(odd_in_specimen, odd_in_taxon),
        provider=network.session.provider,
    )
    ranked = scored.sort_values("oddness", ascending=False, kind="stable", ignore_index=True)
    return ranked.assign(rank=np.arange(1, len(ranked) + 1))


def _distances(network: Network, every_view: pd.DataFrame) -> pd.DataFrame:
    """Each view's distance `from_specimen` and `from_taxon`, between features scaled to unit length."""
    distances = pd.DataFrame(np.nan, index=every_view.index, columns=["from_specimen", "from_taxon"])
    for _, of_taxon in every_view.dropna(subset="path").groupby("taxon", dropna=False):
        for shown, features in views.shown(network, of_taxon):
            directions = features / np.linalg.norm(features, axis=1, keepdims=True)
            medians = pd.DataFrame(directions).groupby(shown["side"].to_numpy()).median()
            distances.loc[shown.index, "from_specimen"] = _from_own_median(shown, directions, medians)
            distances.loc[shown.index, "from_taxon"] = _from_other_specimens(shown, directions, medians)
    return distances


def _from_own_median(shown: pd.DataFrame, features: np.ndarray, medians: pd.DataFrame) -> np.ndarray:
    """Each view's distance from the median of its own side. `medians` has a row for each side."""
    distance = np.linalg.norm(features - medians.loc[shown["side"]].to_numpy(), axis=1)
    n_frames = shown.groupby("side")["side"].transform("size")
    return np.where(n_frames >= _LEAST_FRAMES, distance, np.nan)


def _from_other_specimens(shown: pd.DataFrame, features: np.ndarray, medians: pd.DataFrame) -> np.ndarray:
    """Each view's distance from the nearest of the `medians` that belong to other specimens."""
    if shown["owner"].nunique() < _LEAST_SPECIMENS:
        return np.full(len(shown), np.nan)
    reference = medians.head(MOST_KEPT)
    reference_owners = shown.groupby("side")["owner"].first().loc[reference.index]
    return nearest(features, reference.to_numpy(), shown["owner"].to_numpy(), reference_owners.to_numpy())


def _times_usual(distance: pd.Series, group: pd.Series) -> pd.Series:
    """Each distance as a multiple of its group's median.

    That median is raised to the median of all, because among near copies a slight difference is not odd.
    """
    usual = distance.groupby(group, dropna=False).transform("median").clip(lower=distance.median())
    return distance / usual.where(usual > 0)
