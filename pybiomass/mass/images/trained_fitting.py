"""Training the network of method="cnn", and calibrating it on the specimens that were set aside."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.framing import Framing
from pybiomass.deep.novelty import Familiar
from pybiomass.errors import InputError, check_not_given, quietly, warn
from pybiomass.mass.default import DefaultModel, DefaultSpecification
from pybiomass.mass.images.model import (
    FAMILIAR_QUANTILE,
    Corrector,
    ImageSettings,
    ImageSpecification,
    LogEstimates,
    Specimens,
    log_masses_to_learn,
)
from pybiomass.mass.images.shots import NetworkEstimates, choose_shots, estimate, samples_of
from pybiomass.mass.images.trained import CnnModel
from pybiomass.mass.model import Model
from pybiomass.mass.options import Options
from pybiomass.stats.calibration import LEVEL, Calibration
from pybiomass.storage.reading import read_model_file
from pybiomass.training.jobs import epoch_rows, framing_for, target_paths, train_network, validation_rows, with_target
from pybiomass.training.recipe import COLOUR_FEATURES, Job, Recipe

_WARNING_ERROR_RATIO = 1.1  # of the network's validation error to the linear model's
_KEPT_IN_FINE_TUNING = ("network", "loss", "head_layers", "side")


class _Validated(NamedTuple):
    log_bias: float
    calibration: Calibration
    held_out: pd.DataFrame
    estimates: pd.DataFrame


@dataclass(frozen=True, eq=False)
class TrainedSpecification(ImageSpecification):
    job: Job
    framing: Framing
    frames: pd.DataFrame

    def predict(self, model: Model, table: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        return model.predict(table, level, self.frames)

    def fit(self, table: pd.DataFrame) -> CnnModel:
        linear = self.fit_linear(table)
        log_mass = log_masses_to_learn(linear, self._has_image(linear.data))
        rows = np.flatnonzero(np.isfinite(log_mass))
        units = self.units(linear.data)
        aside = np.zeros(len(log_mass), bool)
        aside[rows] = validation_rows(self.job, units.unit[rows], units.stratum[rows])
        chooses_epoch = np.zeros(len(log_mass), bool)
        chooses_epoch[rows] = epoch_rows(self.job, units.unit[rows], units.stratum[rows], aside[rows])

        recipe = self.job.recipe
        gives_logs = recipe.loss.startswith("log")
        shots = choose_shots(linear, linear.data.iloc[rows], self.frames, recipe.network, self.settings.max_frames)
        shots["owner"] = rows[shots["owner"]]
        seen = shots[~aside[shots["owner"]]]
        samples = samples_of(seen)
        targets = (log_mass if gives_logs else np.exp(log_mass)).astype(np.float32)
        owners = seen["owner"].to_numpy()
        network, record = train_network(self.job, self.framing, samples, targets[owners], chooses_epoch[owners])

        least_mass = float(np.exp(np.nanmin(log_mass)) / 2)
        with quietly():  # training has named those of its images that cannot be read
            pieces = list(estimate(network, seen, gives_logs, least_mass))
        pieces += estimate(network, shots[aside[shots["owner"]]], gives_logs, least_mass)
        estimates = NetworkEstimates(*(np.concatenate(arrays) for arrays in zip(*pieces, strict=True)))
        validated = self._validate(linear, log_mass, aside, estimates)

        features, familiar_units = with_target(
            network, self.job, samples[0], estimates.features, units.unit[estimates.rows]
        )
        layers = [features.shape[1] - COLOUR_FEATURES, COLOUR_FEATURES]
        familiar = Familiar.learn(features, familiar_units, FAMILIAR_QUANTILE, layers)
        return CnnModel(
            roles=self.roles,
            conditions=self.conditions,
            data=linear.data,
            linear=linear,
            settings=self.settings,
            corrector=Corrector(
                network, familiar, 1.0, validated.calibration, validated.held_out, network.session.provider
            ),
            record=record,
            least_mass=least_mass,
            log_bias=validated.log_bias,
            validation_estimates=validated.estimates,
        )

    def _has_image(self, table: pd.DataFrame) -> np.ndarray:
        specimens = Specimens.of(table)
        return np.isin(specimens.codes, views.choose_views(specimens.names, self.frames, 1)["owner"])

    def _validate(
        self, linear: DefaultModel, log_mass: np.ndarray, aside: np.ndarray, estimates: NetworkEstimates
    ) -> _Validated:
        """Compare the network, on the rows set `aside`, with a linear model that has not seen them either."""
        is_aside = aside[estimates.rows]
        rows = estimates.rows[is_aside]
        tested = linear.data.iloc[rows]
        with quietly():
            without = self.fit_linear(linear.data[~aside])
        forecasts = without.forecasts(tested)
        centre, half_width = LogEstimates.of(forecasts, len(rows))

        units = self.units(linear.data)
        errors = log_mass[rows] - estimates.log_mass[is_aside]
        log_bias = float(errors.mean())
        fitted = estimates.log_mass[is_aside] + _mean_of_other_units(errors, units.unit[rows])
        taxa = units.stratum[rows]
        calibration = Calibration.of(log_mass[rows] - fitted, log_mass[rows] - centre, half_width, taxa)
        self._warn_of_weaknesses(calibration)

        corrected = [
            calibration.applied(each, (fitted - centre)[each.rows], np.ones(len(each.rows))) for each in forecasts
        ]
        table = without.tabulate(tested, corrected, LEVEL).assign(model_used=CnnModel.kind)
        held_out = pd.DataFrame({"row": rows, "fitted": fitted, "linear": centre})
        return _Validated(log_bias, calibration, held_out, table)

    def _warn_of_weaknesses(self, calibration: Calibration) -> None:
        ratio = np.sqrt(calibration.scatter)
        if ratio > _WARNING_ERROR_RATIO:
            warn(f"On the validation specimens, the network's error is {ratio:.1f} times the linear model's.")
        if self.job.target:
            warn("The intervals were calibrated on the source. Weigh a few animals of the target, and `recalibrate`.")


def _mean_of_other_units(errors: np.ndarray, units: np.ndarray) -> np.ndarray:
    """For each row, the bias that the others show, so that none is corrected by its own error. Zero if it is alone."""
    own = pd.Series(errors).groupby(units)
    other_count = len(errors) - own.transform("size").to_numpy()
    other_sum = errors.sum() - own.transform("sum").to_numpy()
    return other_sum / np.maximum(other_count, 1)


def specify_trained(
    linear: DefaultSpecification,
    settings: ImageSettings,
    specimens: pd.DataFrame,
    frames: pd.DataFrame,
    options: Options,
) -> TrainedSpecification:
    training = dict(options.training)
    start = _to_fine_tune(training.pop("start_from", None), linear, specimens)
    checkpoint = training.pop("checkpoint", None)
    target = target_paths(training.pop("target", None), settings.max_frames)
    check_not_given("without `target`", mmd_weight="mmd_weight" in training and not target)

    check_not_given("with `start_from`", pretrained="pretrained" in training and start is not None)

    if start is None:
        recipe = Recipe.of(training, "fit")
    else:
        check_not_given(
            "with `start_from`, which has its own", encoder=options.encoder not in (None, start.settings.encoder)
        )
        settings = settings._replace(encoder=start.settings.encoder)
        recipe = Recipe.of(training, "fit", {name: getattr(start.recipe, name) for name in _KEPT_IN_FINE_TUNING})
    chosen = views.choose_views(Specimens.of(specimens).names, frames, settings.max_frames)
    if recipe.network == "multi" and chosen.groupby("owner")["side"].nunique().max() < 2:
        raise InputError("network='multi' needs frames from two cameras, and no specimen has two in `camera`.")

    graph = None if start is None else start.corrector.network.graph
    job = Job(recipe, settings.encoder, settings.seed, options.device, options.encoder_dir, checkpoint, graph, target)
    if start is None:
        framing = framing_for(job, follow=True, span_px=views.widest_span(chosen))
    else:
        framing_for(job, follow=False, span_px=None)  # only to find whether the libraries and the device are there
        framing = start.corrector.network.framing
    return TrainedSpecification(linear.roles, linear.conditions, linear, settings, job, framing, frames)


def _to_fine_tune(start: Any, linear: DefaultSpecification, specimens: pd.DataFrame) -> CnnModel | None:
    """The model in `start_from`, if it was given."""
    if start is None:
        return None
    if isinstance(start, str | os.PathLike):
        start = read_model_file(start, _trained_model_or_none)
    if not isinstance(start, CnnModel):
        raise InputError("`start_from` must be a model that was fitted with method='cnn', or its file.")
    if start.response != linear.roles.response:
        raise InputError(
            f"The model in `start_from` estimates '{start.response}', and this table has '{linear.roles.response}'."
        )
    identity = ["specimen", "area_px"]
    seen = start.data[identity][np.isfinite(start.weighings(start.data).own)]
    seen_again = len(seen.astype(str).merge(specimens[identity].astype(str)))
    if seen_again:
        warn(
            f"The model in `start_from` was fitted to {seen_again} of these specimens, "
            "so held-out errors will be too low."
        )
    return start


def _trained_model_or_none(fields: Any) -> CnnModel | None:
    return CnnModel.from_fields(fields) if fields["kind"] == CnnModel.kind else None
