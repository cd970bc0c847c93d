"""Which of a specimen's frames a network is shown, and how its answers for them are combined.

A view is one frame, shown in one way. A table of views has a row for each, and these columns:

- `owner`: the position of its specimen among those that were asked for. The rows are in this order.
- `specimen`: that specimen's name.
- `side`: a code that the views of one specimen from one camera share.
- `path`, `area_px`, `area_mm2` and `px_per_mm`: from the frames table. All but the path may be missing.
- `mirrored` and `reshaped`: how the frame is shown, as in a `Sample`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from pybiomass.deep.framing import Survey, survey
from pybiomass.deep.network import Network, Sample
from pybiomass.errors import InputError, check_columns, listed, warn
from pybiomass.io.exports.frame_headers import our_headers
from pybiomass.io.exports.frames import frames_of, standardize
from pybiomass.measuring.flags import flag, track_codes, usable_frames
from pybiomass.measuring.trays.cutouts import with_cutouts
from pybiomass.storage.networks import Variants

MAX_FRAMES = 8  # of one specimen; neighbouring frames are near copies
_SPECIMENS_AT_ONCE = 2000  # bounds the memory that a network's outputs take


class _Variant(NamedTuple):
    mirrored: bool = False
    reshaped: bool = False


# The sets of ways in which a frame is shown. The later ones of a set are used only where there is room.
_VARIANTS: dict[Variants, list[_Variant]] = {
    "plain": [_Variant()],
    "mirrored": [_Variant(), _Variant(mirrored=True)],
    "reshaped": [_Variant(), _Variant(mirrored=True, reshaped=True)],
    "all": [_Variant(), _Variant(mirrored=True, reshaped=True), _Variant(mirrored=True), _Variant(reshaped=True)],
}


def image_table(frames: pd.DataFrame | None, data: pd.DataFrame | None = None) -> pd.DataFrame:
    """The frames table, which needs `path` and `specimen`, with all of its key columns.

    With no `frames`, a table of specimens that has `path` serves as its own. The animals have their names in
    `data`, if that is given. The `path` of an animal on a tray is that of its cut-out.
    """
    if frames is None and data is not None and "path" in data:
        frames = data
    if frames is None:
        raise InputError("This model looks at the images, so it needs the frames table: give `frames`.")
    check_columns(frames, [], "The frames table")
    # A column such as `Taxon` stays under that name too, since it may be given as the label or the split.
    frames = frames.assign(**{name: frames[header] for header, name in our_headers(frames.columns).items()})
    if data is None:
        return with_cutouts(standardize(frames, ["path", "specimen"]))
    return with_cutouts(frames_of(data, frames, ["path", "specimen"]))


def choose_views(names: pd.Series, frames: pd.DataFrame, most: int, variants: Variants = "plain") -> pd.DataFrame:
    """The table of views for the specimens with these distinct `names`. `frames` is from `image_table`.

    Each specimen gives up to `most` frames, shared equally among its cameras, and at least one from each camera. They
    are evenly spaced in time, whatever the order of the rows.

    A specimen with few frames is made up with `variants` of them.
    """
    candidates = _candidate_frames(names, frames)
    side = candidates.groupby(["owner", "camera"], dropna=False, sort=False).ngroup()
    candidates = candidates.assign(side=side)
    chosen = candidates[_evenly_spaced(candidates, most)]
    chosen = chosen.reindex(columns=["owner", "specimen", "side", "path", "area_px", "area_mm2", "px_per_mm"])
    return _with_variants(chosen, most, variants)


def _candidate_frames(names: pd.Series, frames: pd.DataFrame) -> pd.DataFrame:
    """The frames that may be shown, with `owner`, in order of time within each specimen, camera and run."""
    owner = pd.Index(names).get_indexer(frames["specimen"])
    has_image = frames["path"].notna() & ~flag(frames, "flag_unreadable")
    rows = frames.assign(owner=owner)[(owner >= 0) & has_image]
    rows = rows.sort_values(["owner", "camera", "run", "time", "path"], kind="stable", ignore_index=True)
    if "area_px" not in rows:
        return rows
    # Measuring has shown which frames are spoiled. A specimen that has no others keeps them.
    usable = usable_frames(rows, track_codes(rows))
    has_usable = usable.groupby(rows["owner"]).transform("any")
    return rows[usable | ~has_usable]


def _evenly_spaced(rows: pd.DataFrame, most: int) -> pd.Series:
    """Which frames are taken: each camera's are cut into equal stretches, and the middle one of each is taken."""
    cameras = rows.groupby("owner")["side"].transform("nunique")
    count = rows.groupby("side")["side"].transform("size")
    stretches = np.minimum(np.maximum(most // cameras, 1), count)
    # Frame number i covers the interval from i to i + 1. It is taken if the middle of a stretch falls in that.
    number = rows.groupby("side").cumcount()
    middles_before_start = np.ceil(number * stretches / count - 0.5)
    middles_before_end = np.ceil((number + 1) * stretches / count - 0.5)
    return middles_before_end > middles_before_start


def _with_variants(chosen: pd.DataFrame, most: int, variants: Variants) -> pd.DataFrame:
    """Each frame in as many of its variants as the specimen has room for, and always in the first."""
    most_views = 2 * most if variants == "all" else most
    frame_count = chosen.groupby("owner")["owner"].transform("size")
    variant_count = np.maximum(most_views // frame_count, 1)
    copies = []
    for number, variant in enumerate(_VARIANTS[variants]):
        has_room = variant_count > number
        copies.append(chosen[has_room].assign(mirrored=variant.mirrored, reshaped=variant.reshaped))
    return pd.concat(copies).sort_values("side", kind="stable", ignore_index=True)


def survey_views(views: pd.DataFrame) -> Survey:
    """The `survey` of a random sample of the specimens, with one frame from each camera."""
    return survey(_first_frames(views)["path"].tolist())


def widest_span(views: pd.DataFrame) -> int:
    """The side of a window that holds the largest animal. Only so many images are surveyed, so those go first."""
    largest_first = _first_frames(views).sort_values("area_px", ascending=False, kind="stable")
    return survey(largest_first["path"].tolist()).span_px


def _first_frames(views: pd.DataFrame) -> pd.DataFrame:
    """One of each specimen and camera, shuffled by name so that the order of the rows does not change the result."""
    return views.drop_duplicates("side").sort_values(["specimen", "side"]).sample(frac=1, random_state=0)


def plain_samples(views: pd.DataFrame) -> list[Sample]:
    """A sample of one image for each view. A table with `path` alone has its frames shown as they are."""
    columns = views.reindex(columns=["path", "mirrored", "reshaped"], fill_value=False)
    return [
        Sample((path,), mirrored=mirrored, reshaped=reshaped)
        for path, mirrored, reshaped in columns.itertuples(index=False, name=None)
    ]


class ShownViews(NamedTuple):
    views: pd.DataFrame  # with `cut`, which is whether the window cut the animal off
    values: np.ndarray  # the network's outputs, with a row for each view


def shown(
    network: Network, views: pd.DataFrame, samples_of: Callable[[pd.DataFrame], list[Sample]] = plain_samples
) -> Iterator[ShownViews]:
    """Run `network` on the views, and yield its outputs for many whole specimens at a time.

    `samples_of` makes a sample of each row of a table of views. Views that cannot be read are left out, with a warning.
    So are the odd ones that do not fit the window, when most of their specimen's do.
    """
    unreadable: list[str] = []
    for _, part in views.groupby(views["owner"] // _SPECIMENS_AT_ONCE):
        values, cut = network.run(samples_of(part))
        readable = _were_read(values)
        unreadable.extend(part["path"][~readable].tolist())
        kept = readable & ~_cut_by_exception(part["owner"].to_numpy(), cut)
        if kept.any():
            yield ShownViews(part.assign(cut=cut)[kept], values[kept])
    if unreadable:
        paths = list(dict.fromkeys(unreadable))
        warn(f"{len(paths)} images could not be read, and are not used: {listed(paths, 3)}.")


def _were_read(values: np.ndarray) -> np.ndarray:
    """Which rows of a network's outputs are there. If no image could be read, the outputs have no columns."""
    if values.shape[1] == 0:
        return np.zeros(len(values), bool)
    return np.isfinite(values).all(axis=1)


def _cut_by_exception(owners: np.ndarray, cut: np.ndarray) -> np.ndarray:
    """The views that are cut off though most of their specimen's fit. They probably show something else."""
    share_cut = pd.Series(cut).groupby(owners).transform("mean").to_numpy()
    return cut & (share_cut < 0.5)


def shares(views: pd.DataFrame) -> np.ndarray:
    """Each view's weight in its specimen's mean. The cameras count alike, however many frames each took."""
    cameras = views.groupby("owner")["side"].transform("nunique")
    views_of_camera = views.groupby("side")["side"].transform("size")
    return (1 / (cameras * views_of_camera)).to_numpy()


class SpecimenMeans(NamedTuple):
    owners: np.ndarray  # distinct and ascending
    means: np.ndarray  # a row for each of them


def specimen_means(views: pd.DataFrame, values: np.ndarray) -> SpecimenMeans:
    """Each specimen's mean of (views, k) `values`, weighted by the views' `shares`."""
    owners, row_of_owner = np.unique(views["owner"], return_inverse=True)
    view_numbers = np.arange(len(views))
    weights = sparse.csr_array((shares(views).astype(values.dtype), (row_of_owner, view_numbers)))
    return SpecimenMeans(owners, weights @ values)
