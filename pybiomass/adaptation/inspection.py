"""What a classifier makes of two domains, and where in an image it looks."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from pybiomass.deep import views
from pybiomass.deep.attention import frozen_attention
from pybiomass.errors import InputError, check_columns, optional, whole_number
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.labels import labels_of
from pybiomass.io.files import PathLike, as_path, atomic
from pybiomass.measuring.segment import segment
from pybiomass.parallel import progress_bar


def _check(classifier: Any) -> None:
    if not isinstance(classifier, Classifier) or classifier.familiar is None:
        raise InputError("`classifier` must be one from `fit_classifier`.")


def embed_domains(
    classifier: Classifier, source: pd.DataFrame, target: pd.DataFrame, *, most: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """Map a classifier's features of two domains into a plane, by t-SNE.

    Parameters
    ----------
    classifier
        From `fit_classifier`. `adapt` changes only a classifier's head, so it does not change this map.
    source, target
        Frames tables.
    most
        How many frames of each domain are drawn at random.
    seed
        The same seed gives the same map.

    Returns
    -------
    A data frame with a row for each frame: `domain`, `specimen`, `taxon`, `path`, `x` and `y`. `plot_domains` draws it,
    and `silhouettes` scores it.
    """
    _check(classifier)
    tables, features, label = [], [], str(classifier.origin.label)
    for name, given in (("source", source), ("target", target)):
        frames = _drawn(given, most, seed)
        frames = frames.assign(domain=name, taxon=labels_of(frames.reindex(columns=[label]), label))
        for part, values in views.shown(classifier.network, frames.assign(owner=np.arange(len(frames)))):
            tables.append(part[["domain", "specimen", "taxon", "path"]])
            features.append(classifier.scores_and_features(values)[1])
    if (count := sum(map(len, tables))) < 10:
        raise InputError(f"Too few rows: a map needs 10 images that can be read, and there are {count}.")
    mapper = optional("sklearn.manifold", "cpu").TSNE(perplexity=min(30, count // 4), random_state=int(seed))
    x, y = mapper.fit_transform(np.concatenate(features)).T.astype(float)
    return pd.concat(tables, ignore_index=True).assign(x=x, y=y)


def silhouettes(embedding: pd.DataFrame) -> pd.DataFrame:
    """How well the taxa, and the domains, stand apart in a map.

    Parameters
    ----------
    embedding
        A table from `embed_domains`.

    Returns
    -------
    A data frame of silhouette scores, from -1 to 1. High is good for the taxa, within each domain and in both. For the
    domains themselves, near 0 is good: the features do not tell them apart.
    """
    check_columns(embedding, ["domain", "taxon", "x", "y"], "`embedding`")
    cases = [(name, "taxon", part) for name, part in embedding.groupby("domain", sort=False)]
    rows = []
    for name, clusters, part in [*cases, ("both", "taxon", embedding), ("both", "domain", embedding)]:
        part, score = part.dropna(subset=clusters), np.nan
        if 1 < part[clusters].nunique() < len(part):
            score = optional("sklearn.metrics", "cpu").silhouette_score(part[["x", "y"]], part[clusters])
        rows.append({"domain": name, "clusters": clusters, "n": len(part), "silhouette": score})
    return pd.DataFrame(rows)


def grad_cam(
    classifier: Classifier, frames: pd.DataFrame, folder: PathLike | None = None, *, most: int = 100, seed: int = 0
) -> pd.DataFrame:
    """Find where a classifier looks, by Grad-CAM, and how much of that is on the animal.

    Parameters
    ----------
    classifier
        From `fit_classifier`. One that was trained end to end needs the `train` extra, and a convolutional encoder.
    frames
        A frames table.
    folder
        Where to draw the overlays; by default none are drawn.
    most
        How many frames are drawn at random.
    seed
        The same seed draws the same frames.

    Returns
    -------
    A data frame with a row for each frame. `attention_on_animal` is the share of the attention for `pred_taxon` that
    falls on the animal's mask. `animal_share` is the mask's share of the image, which blind attention would score. Both
    need a plain background.
    """
    _check(classifier)
    network, frames = classifier.network, _drawn(frames, most, seed)
    rows: list[dict[str, Any]] = []
    if classifier.head:
        attend = frozen_attention(network, classifier.head)
    else:
        optional("torch", "train")
        from pybiomass.training.attention import trained_attention

        attend = trained_attention(network, classifier.origin.columns(), len(classifier.classes))
    with progress_bar("Grad-CAM", len(frames), "frames") as bar:
        for number, path in enumerate(frames["path"], 1):
            bar.update()
            if (seen := network.framing.window(path)) is None:
                rows.append({"flag_unreadable": True})
                continue
            best, maps = attend(network.framing.normalised(seen[0][None]))
            heat = np.sum([cv2.resize(each.astype(np.float32), seen[0].shape[1::-1]) for each in maps], axis=0).clip(0)
            rows.append({"pred_taxon": classifier.classes[best], **_on_animal(seen[0], heat), "flag_unreadable": False})
            if folder is not None:
                rows[-1]["overlay"] = _draw(seen[0], heat, as_path(folder, "folder") / f"attention-{number:04}.jpg")
    columns = [
        "pred_taxon",
        "attention_on_animal",
        "animal_share",
        *["overlay"] * (folder is not None),
        "flag_unreadable",
    ]
    return frames[["specimen", "taxon", "path"]].join(pd.DataFrame(rows, columns=columns))


def _drawn(frames: pd.DataFrame, most: int, seed: int) -> pd.DataFrame:
    frames = views.image_table(frames).dropna(subset="path")
    count = min(whole_number("most", most, 1), len(frames))
    return frames.sample(count, random_state=whole_number("seed", seed, 0)).sort_index(ignore_index=True)


def _on_animal(image: np.ndarray, heat: np.ndarray) -> dict[str, Any]:
    if (found := segment(image)) is None or not heat.any():
        return {}
    y, x = found.mask.nonzero()
    inside = heat[y + found.top, x + found.left]
    return {"attention_on_animal": float(inside.sum() / heat.sum()), "animal_share": inside.size / heat.size}


def _draw(image: np.ndarray, heat: np.ndarray, path: PathLike) -> str:
    colours = cv2.applyColorMap((255 * heat / (heat.max() or 1)).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    with atomic(path) as scratch:
        Image.fromarray(np.hstack([image, image // 2 + colours // 2])).save(scratch, quality=90)
    return str(path)
