"""The main paper's networks, trained end to end. The linear model stands behind them, for unfamiliar images."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.framing import Framing
from pybiomass.deep.network import Network, Sample
from pybiomass.deep.novelty import Familiar
from pybiomass.errors import InputError, quietly, warn
from pybiomass.evaluation.folds import units_and_strata, with_predictions
from pybiomass.io.files import PathLike
from pybiomass.loading import opened
from pybiomass.mass.default import SpecimenModel
from pybiomass.mass.images.model import (
    FAMILIAR_QUANTILE,
    ImageModel,
    ImageSettings,
    Learnt,
    Look,
    distinct_specimens,
    linear_estimates,
)
from pybiomass.stats.calibration import Calibration
from pybiomass.training.jobs import (
    framing_for,
    target_paths,
    train_network,
    training_summary,
    validation_rows,
    with_target,
)
from pybiomass.training.recipe import COLOUR_FEATURES, Job, Recipe


class CnnModel(ImageModel):
    kind = "cnn"
    validation = "the specimens that were set aside in training, which also chose the epoch and set the intervals"
    _plan: tuple[Job, Framing, pd.DataFrame] | None = None

    @classmethod
    def plan(
        cls,
        base: SpecimenModel,
        data: pd.DataFrame,
        frames: pd.DataFrame,
        settings: ImageSettings,
        device: str,
        encoder_dir: PathLike | None,
        options: dict[str, Any],
    ) -> CnnModel:
        start, checkpoint = options.pop("start_from", None), options.pop("checkpoint", None)
        target = target_paths(options.pop("target", None), settings.max_frames)
        chosen = views.choose_views(distinct_specimens(data)[1], frames, settings.max_frames)
        if start is None:
            job = Job(Recipe.of(options, "fit"), settings.encoder, settings.seed, device, encoder_dir, checkpoint)
            framing = framing_for(job, True, views.survey_views(chosen).span_px)
        else:
            start = _to_fine_tune(start, base)
            settings, network = replace(settings, encoder=start.settings.encoder), start.learnt.network
            fixed = {name: start.learnt.extra["recipe"][name] for name in ("network", "loss", "head_layers", "side")}
            recipe = Recipe.of(options, "fit", fixed)
            job = Job(recipe, settings.encoder, settings.seed, device, encoder_dir, checkpoint, network.graph)
            framing_for(job, False, None)
            framing = network.framing
        if job.recipe.network == "multi" and chosen.groupby("owner")["side"].nunique().max() < 2:
            raise InputError("network='multi' needs frames from two cameras, and no specimen has two in `camera`.")
        model = cls(base, data, settings)
        model._plan = replace(job, target=target), framing, frames
        return model

    def refit(self, data: pd.DataFrame) -> CnnModel:
        if self._plan is None:
            raise InputError("A saved network cannot be trained again without its frames. Call `fit` with them.")
        model = CnnModel(self.base.refit(data), data, self.settings)
        model._plan = self._plan
        return model

    def held_out(self) -> pd.DataFrame:
        """The validation specimens. Cross-validation would train five more networks; `cross_validate` does."""
        checked, table = self.learnt.checked, self.data.reset_index(drop=True)
        fold = np.where(table.index.isin(checked["row"]), 0, -1)
        return with_predictions(
            self, self.data, (fold, np.arange(len(table))), [self.learnt.extra["predicted"].set_axis(checked["row"])]
        )

    def _learn(self) -> Learnt:
        assert self._plan is not None
        (job, framing, frames), data = self._plan, self.data
        codes, names = distinct_specimens(data)
        y = self._log_masses(np.isin(codes, views.choose_views(names, frames, 1)["owner"]))
        rows = np.flatnonzero(np.isfinite(y))
        units, taxa = (part[rows] for part in units_and_strata(self, data, self.settings.split, None))
        aside, weighed, y = validation_rows(job, units, taxa), data.iloc[rows], y[rows]
        shots = self._shots(weighed, frames, job.recipe.network)
        targets = (y if job.recipe.loss.startswith("log") else np.exp(y)).astype(np.float32)
        samples = _samples(shots)
        network, record = train_network(job, framing, samples, targets[shots["owner"]], aside[shots["owner"]])
        record["floor"] = float(np.exp(y.min()) / 2)
        with quietly():
            owners, estimates, features, _ = map(np.concatenate, zip(*_estimates(network, record, shots), strict=True))
            plain = self.base.refit(data[~np.isin(np.arange(len(data)), rows[aside])])
        test = owners[aside[owners]]
        linear, half = linear_estimates(plain, weighed.iloc[test])
        record["offset"] = float(np.mean(y[test] - estimates[aside[owners]]))
        fitted = estimates[aside[owners]] + record["offset"]
        calibration = Calibration.of(y[test] - fitted, y[test] - linear, half, taxa[test])
        forecasts = plain.forecasts(weighed.iloc[test])
        forecasts = [calibration.applied(f, (fitted - linear)[f.rows], np.ones(len(f.rows))) for f in forecasts]
        record["predicted"] = plain.tabulate(weighed.iloc[test], forecasts, 0.95).assign(model_used=self.kind)
        checked = pd.DataFrame({"row": rows[test], "fitted": fitted, "linear": linear})
        if calibration.scatter > 1.1**2:
            warn(
                f"On the validation specimens, the network's error is {calibration.scatter**0.5:.1f} times the linear "
                "model's."
            )
        layers = [features.shape[1] - COLOUR_FEATURES, COLOUR_FEATURES]
        features, units = with_target(network, job, samples[0], features, units[owners])
        if job.target:
            warn("The intervals were calibrated on the source. Weigh a few animals of the target, and `recalibrate`.")
        familiar = Familiar.learn(features, units, FAMILIAR_QUANTILE, layers)
        return Learnt(network, familiar, 1.0, calibration, checked, record, network.session.provider)

    def _shots(self, data: pd.DataFrame, frames: pd.DataFrame, network: str) -> pd.DataFrame:
        """The views of each row of `data` (as `owner`), with the second view or the metadata that the network takes."""
        codes, names = distinct_specimens(data)
        shots = views.choose_views(names, frames, self.settings.max_frames)
        if network == "multi":
            shots = _paired(shots)
        shots = pd.DataFrame({"owner": codes, "row": np.arange(len(data))}).merge(shots, on="owner")
        shots = shots.assign(owner=shots["row"], side=shots.groupby(["row", "side"], sort=False).ngroup())
        if network != "metadata":
            return shots
        table = self.base.prepared(data)[0].iloc[shots["owner"]]
        area, speed = (np.log(table[name].where(table[name] > 0).to_numpy()) for name in ("area_px", "speed_px_s"))
        usual = np.log(self.base.training_rows["speed_px_s"].median()) if self.base.with_speed else np.nan
        timed = np.isfinite(speed + usual)
        own = np.log(shots["area_px"].where(shots["area_px"] > 0).to_numpy(float))
        values = np.column_stack(
            [np.where(np.isnan(own), area, own), area, np.where(timed, speed, np.nan_to_num(usual)), timed]
        )
        return shots.assign(metadata=list(map(tuple, values.tolist())))[np.isfinite(area)]

    def _look(self, learnt: Learnt, data: pd.DataFrame, frames: Any, centre: np.ndarray) -> Look:
        look, record = Look(*np.full((2, len(data)), np.nan)), learnt.extra
        shots = self._shots(data, frames, record["recipe"]["network"])
        for owners, estimates, features, cut in _estimates(learnt.network, record, shots):
            look.correction[owners] = estimates + record["offset"] - centre[owners]
            look.novelty[owners] = np.where(cut, np.inf, learnt.familiar.novelty(features))
        return look

    def _account(self) -> str:
        row = training_summary(self.learnt.extra)
        return (
            f"The '{row['network']}' network on {self.settings.encoder} was trained with the {row['loss']} loss, and "
            f"epoch {row['best_epoch']} of {row['epochs']} was kept. Unfamiliar images get a linear model's estimate."
        )

    def glance(self) -> pd.DataFrame:
        return super().glance().assign(**training_summary(self.learnt.extra))

    def tidy(self, effects: str = "fixed", level: float = 0.95) -> pd.DataFrame:
        """The estimates of the linear model behind the network; or with "history", the losses of each epoch."""
        return self.learnt.extra["history"].copy() if effects == "history" else super().tidy(effects, level)


def _to_fine_tune(start: Any, base: SpecimenModel) -> CnnModel:
    start = opened(start)
    if not isinstance(start, CnnModel):
        raise InputError("`start_from` must be a model that was fitted with method='cnn', or its file.")
    if start.response != base.response:
        raise InputError(
            f"The model in `start_from` estimates '{start.response}', and this table has '{base.response}'."
        )
    known = start.data[["specimen", "area_px"]].iloc[np.flatnonzero(np.isfinite(start.weighings(start.data).own))]
    if again := len(known.astype(str).merge(base.data[["specimen", "area_px"]].astype(str))):
        warn(f"The model in `start_from` was fitted to {again} of these specimens, so held-out errors will be too low.")
    return start


def _paired(shots: pd.DataFrame) -> pd.DataFrame:
    """The first camera's frames, each with one of the last camera's. A lone camera gives both views."""
    sides = shots.groupby("owner")["side"]
    first, last = (shots[shots["side"] == sides.transform(end)] for end in ("min", "max"))
    count = first["owner"].map(last["owner"].value_counts())
    place = last["owner"].searchsorted(first["owner"]) + first.groupby("owner").cumcount() % count
    return first.assign(second=last["path"].to_numpy()[place])


def _samples(shots: pd.DataFrame) -> list[Sample]:
    paths = shots.filter(["path", "second"]).itertuples(index=False, name=None)
    return [Sample(*parts) for parts in zip(paths, shots.get("metadata", [()] * len(shots)), strict=True)]


def _estimates(network: Network, record: dict[str, Any], shots: pd.DataFrame) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield owners, their log estimates, their features, and whether they were cut off.

    An estimate is the mean over the cameras of the median over each one's frames.
    """
    for part, values in views.shown(network, shots, _samples):
        raw = values[:, 0].astype(float)
        logs = raw if record["recipe"]["loss"].startswith("log") else np.log(np.maximum(raw, record["floor"]))
        medians = pd.Series(logs, part.index).groupby(part["side"]).transform("median").to_numpy()
        owners, features = views.specimen_means(part, values[:, 1:])
        cut = part.groupby("owner")["cut"].any().to_numpy()
        yield owners, views.specimen_means(part, medians[:, None])[1][:, 0], features, cut
