"""Which of a specimen's frames a network is shown, and how its answers for them are combined."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from pybiomass.deep.framing import Survey, survey
from pybiomass.deep.network import Network, Sample
from pybiomass.errors import InputError, check_columns, listed, warn
from pybiomass.io.export import standardize
from pybiomass.io.text import as_text
from pybiomass.mass.speeds import SPEED_COLUMNS
from pybiomass.measuring.flags import flag, track_codes
from pybiomass.measuring.frames import measure
from pybiomass.measuring.specimens import summarize, usable_frames

MAX_FRAMES = 8  # of one specimen; neighbouring frames are near copies
_SPECIMENS_AT_ONCE = 2000


def image_table(frames: pd.DataFrame | None, data: pd.DataFrame | None = None) -> pd.DataFrame:
    """The frames table with its key columns. A table of specimens that has `path` serves as its own."""
    if frames is None and data is not None and "path" in data:
        frames = data
    if frames is None:
        raise InputError("This model looks at the images, so it needs the frames table: give `frames`.")
    return standardize(frames, ["path", "specimen"])


def as_specimens(data: pd.DataFrame, frames: pd.DataFrame | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A specimens table and its frames, where `data` may be either."""
    frames = image_table(frames, data)
    check_columns(data, ["specimen"])
    if "path" in data and data["specimen"].duplicated().any():
        return summarize(data if "area_px" in data else measure(data)), frames
    return with_areas(data, frames), frames


def with_areas(data: pd.DataFrame, frames: pd.DataFrame) -> pd.DataFrame:
    """`data` with areas and speeds. If it has none, they are taken from its frames."""
    if "area_px" in data:
        return data
    names = as_text(data["specimen"])
    own = frames[frames["specimen"].isin(names)]
    if own.empty:
        raise InputError(f"The frames table has none of these specimens ({listed(names, 3)}).")
    found = summarize(own if "area_px" in own else measure(own)).set_index("specimen").reindex(names)
    return data.assign(**{name: found[name].array for name in ["area_px", *SPEED_COLUMNS] if name not in data})


def choose_views(names: pd.Series, frames: pd.DataFrame, most: int, variants: int = 1) -> pd.DataFrame:
    """Up to `most` frames of each of the distinct `names`, evenly spaced within each camera.

    The result has `owner` (a position in `names`, ascending), `side` (a camera's code), `path` and `area_px`. One
    that has few frames gets each of them in up to 2 `variants` (as it is, and mirrored) or 4 (those, stretched too).
    """
    owner = pd.Index(names).get_indexer(frames["specimen"])
    rows = frames.assign(owner=owner)[(owner >= 0) & frames["path"].notna() & ~flag(frames, "flag_unreadable")]
    rows = rows.sort_values(["owner", "camera", "run", "time", "path"], kind="stable", ignore_index=True)
    if "area_px" in rows:
        usable = usable_frames(rows, track_codes(rows))
        rows = rows[usable | ~usable.groupby(rows["owner"]).transform("any")]
    rows = rows.assign(side=rows.groupby(["owner", "camera"], dropna=False, sort=False).ngroup())
    count, place = rows.groupby("side")["side"].transform("size"), rows.groupby("side").cumcount()
    quota = np.minimum(np.maximum(most // rows.groupby("owner")["side"].transform("nunique"), 1), count)
    # The frame at the middle of each of `quota` equal stretches.
    chosen = np.ceil((place + 1) * quota / count - 0.5) > np.ceil(place * quota / count - 0.5)
    rows = rows[chosen].reindex(columns=["owner", "side", "path", "area_px"])
    room = most * max(variants // 2, 1) // rows.groupby("owner")["owner"].transform("size")
    copies = [
        rows[(room > n) | (n == 0)].assign(mirrored=n in (1, 2), stretched=variants == 4 and n in (1, 3))
        for n in range(variants)
    ]
    return pd.concat(copies).sort_values("side", kind="stable", ignore_index=True)


def survey_views(views: pd.DataFrame) -> Survey:
    """`survey` of one frame from each specimen and camera, the largest animals first."""
    first = views.drop_duplicates("side").sample(frac=1, random_state=0)
    return survey(first.sort_values("area_px", ascending=False, kind="stable")["path"].tolist())


def plain_samples(views: pd.DataFrame) -> list[Sample]:
    rows = views.filter(["path", "mirrored", "stretched"]).itertuples(index=False, name=None)
    return [Sample((path,), (), *variant) for path, *variant in rows]


def shown(
    network: Network, views: pd.DataFrame, samples_of: Callable[[pd.DataFrame], list[Sample]] = plain_samples
) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """Yield the views that could be read, with `cut`, and the network's outputs: whole specimens, some at a time."""
    unread: list[str] = []
    for _, part in views.groupby(views["owner"] // _SPECIMENS_AT_ONCE):
        values, cut = network.run(samples_of(part))
        read = np.isfinite(values).all(axis=1) & (values.shape[1] > 0)
        unread += part["path"][~read].tolist()
        # Where most of a specimen's frames fit the window, the others hold something else.
        read &= ~cut | (pd.Series(cut).groupby(part["owner"].to_numpy()).transform("mean") >= 0.5).to_numpy()
        if read.any():
            yield part.assign(cut=cut)[read], values[read]
    if unread:
        warn(f"{len(set(unread))} images could not be read, and are not used: {listed(dict.fromkeys(unread), 3)}.")


def shares(views: pd.DataFrame) -> np.ndarray:
    """Each view's share of its specimen. The cameras count alike, however many frames each took."""
    cameras = views.groupby("owner")["side"].transform("nunique")
    return (1 / (cameras * views.groupby("side")["side"].transform("size"))).to_numpy()


def specimen_means(views: pd.DataFrame, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct owners, and the mean of each one's (views, k) `values`."""
    owners, local = np.unique(views["owner"], return_inverse=True)
    weights = sparse.csr_array((shares(views).astype(values.dtype), (local, np.arange(len(local)))))
    return owners, weights @ values
