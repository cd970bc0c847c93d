"""What a trained network is shown of each row, and how its outputs become one estimate."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.network import Network, Sample
from pybiomass.mass.default import DefaultModel
from pybiomass.mass.images.model import Specimens


class NetworkEstimates(NamedTuple):
    """For some rows of a table."""

    rows: np.ndarray
    log_mass: np.ndarray
    features: np.ndarray
    cut: np.ndarray  # whether the window cut the animal off


def choose_shots(
    linear: DefaultModel, table: pd.DataFrame, frames: pd.DataFrame, network: str, max_frames: int
) -> pd.DataFrame:
    """The views of each row of `table`, as their `owner`, with the `second` view or the `metadata` that it takes."""
    specimens = Specimens.of(table)
    of_specimens = views.choose_views(specimens.names, frames, max_frames)
    if network == "multi":
        of_specimens = _paired(of_specimens)
    # A specimen that has several rows is shown once for each.
    shots = pd.DataFrame({"owner": specimens.codes, "row": np.arange(len(table))}).merge(of_specimens, on="owner")
    shots["side"] = shots.groupby(["row", "side"], sort=False).ngroup()
    shots["owner"] = shots.pop("row")
    return _with_metadata(shots, linear, table) if network == "metadata" else shots


def _paired(shots: pd.DataFrame) -> pd.DataFrame:
    """The first camera's frames, each with one of the last camera's. A lone camera gives both views."""
    sides = shots.groupby("owner")["side"]
    first = shots[shots["side"] == sides.transform("min")]
    last = shots[shots["side"] == sides.transform("max")]
    start_in_last = last["owner"].searchsorted(first["owner"])
    count_in_last = first["owner"].map(last["owner"].value_counts())
    partner = start_in_last + first.groupby("owner").cumcount() % count_in_last
    return first.assign(second=last["path"].to_numpy()[partner])


def _with_metadata(shots: pd.DataFrame, linear: DefaultModel, table: pd.DataFrame) -> pd.DataFrame:
    """The logs of the frame's area, the specimen's area and its speed; and whether it has a speed."""
    specimens = linear.regression_table(table).iloc[shots["owner"]]
    log_area = _logs(specimens["area_px"])
    frame_log_area = _logs(shots["area_px"])
    has_speed = np.zeros(len(shots), bool)
    log_speed = np.zeros(len(shots))
    if linear.uses_speed:
        log_speed = _logs(specimens["speed_px_s"])
        has_speed = np.isfinite(log_speed)
        log_speed[~has_speed] = np.log(linear.regressions.rows.table["speed_px_s"].median())
    metadata = np.column_stack(
        [np.where(np.isnan(frame_log_area), log_area, frame_log_area), log_area, log_speed, has_speed]
    )
    return shots.assign(metadata=list(map(tuple, metadata.tolist())))[np.isfinite(log_area)]


def _logs(values: pd.Series) -> np.ndarray:
    return np.log(values.where(values > 0).to_numpy(float))


def samples_of(shots: pd.DataFrame) -> list[Sample]:
    paths = shots.filter(["path", "second"]).itertuples(index=False, name=None)
    if "metadata" not in shots:
        return [Sample(each) for each in paths]
    return [Sample(each, metadata) for each, metadata in zip(paths, shots["metadata"], strict=True)]


def estimate(network: Network, shots: pd.DataFrame, gives_logs: bool, least_mass: float) -> Iterator[NetworkEstimates]:
    """Yield the estimates for some rows at a time. Each is the mean over the cameras of the median over their frames.

    A network that does not give logs may give a mass of zero or less, so it is held to `least_mass`.
    """
    for shown, outputs in views.shown(network, shots, samples_of):
        estimates = outputs[:, 0].astype(float)
        logs = estimates if gives_logs else np.log(np.maximum(estimates, least_mass))
        camera_medians = pd.Series(logs, shown.index).groupby(shown["side"]).transform("median").to_numpy()
        rows, log_mass = views.specimen_means(shown, camera_medians[:, None])
        _, features = views.specimen_means(shown, outputs[:, 1:])
        yield NetworkEstimates(rows, log_mass[:, 0], features, shown.groupby("owner")["cut"].any().to_numpy())
