"""The biomass of each cell of a totals table, and draws of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_choice, check_columns, listed, quietly, warn, whole_number
from pybiomass.io.files import PathLike
from pybiomass.io.samples import read_samples
from pybiomass.io.text import with_names
from pybiomass.mass.conditions import check_same_conversion, mismatched_rows
from pybiomass.mass.counts import Counted, counted, warn_of_unused_counts
from pybiomass.mass.impossible import impossible_message
from pybiomass.mass.model import Model
from pybiomass.mass.scoring import Score
from pybiomass.mass.specimen_table import check_no_summary_rows, warn_of_excluded
from pybiomass.mass.weighings import WEIGHING_COLUMNS
from pybiomass.sampling.cells import By, Cells, key_names
from pybiomass.sampling.draws import CellDraws, draw_sums
from pybiomass.sampling.masses import Masses
from pybiomass.sampling.places import with_keys, with_sites
from pybiomass.sampling.subsampling import Subsampling
from pybiomass.sampling.warnings import (
    warn_of_empty_samples,
    warn_of_merged_samples,
    warn_of_repeats,
    warn_of_unused_fractions,
)
from pybiomass.stats.columns import row_names
from pybiomass.stats.forecast import named_generator
from pybiomass.stats.weighings import Weighings

type Samples = PathLike | pd.DataFrame | None

_NUMBERS_AT_ONCE = 500_000

_MOST_SHARE = 0.3  # of the biomass, for one extrapolated animal
_LEAST_FOR_GIANT = 20  # animals in the table


@dataclass(frozen=True, eq=False)
class Sums:
    """Each cell has a sum of its imaged animals and, with a sample sheet, a sum that is scaled up to the sample."""

    cells: Cells
    masses: Masses
    weighed: np.ndarray  # whether each animal counts at its weighing
    flags: dict[str, np.ndarray]
    unit: str | None
    score: Score | None  # of the model on the weights that are new to it

    @classmethod
    def of(
        cls,
        model: Model,
        specimens: pd.DataFrame,
        by: By,
        samples: Samples,
        use_weights: bool,
        frames: pd.DataFrame | None,
        per_frame: bool,
    ) -> Sums:
        if not isinstance(model, Model):
            raise InputError(f"`model` must be a mass model, not {type(model).__name__}.")
        check_columns(specimens, [], "`specimens`")
        check_choice("use_weights", use_weights, [True, False])
        specimens, n_animals, is_mean = _checked_specimens(model, specimens, by, has_sample_sheet=samples is not None)
        sheet = None if samples is None else with_keys(read_samples(samples), specimens, by, model.roles.taxon)
        cells = Cells.of(specimens, n_animals, by, sheet)
        if cells.crossing is not None:
            warn_of_empty_samples(cells.crossing)
        warn_of_merged_samples(specimens, cells)
        if use_weights:
            _check_conversion(model, specimens)
            specimens = _without_other_kinds_of_mass(model, specimens)
        weighings = _weighings(model, specimens) if use_weights else Weighings.plain(np.full(len(specimens), np.nan))
        forecasts = model.checked_forecasts(with_sites(specimens, sheet), frames, per_frame)
        score = Score.of(model, specimens, forecasts, is_mean) if use_weights else None
        if score is not None:
            _warn_of(score)
            weighings = weighings.only(~score.impossible.mask(len(specimens)))
        masses = Masses.of(forecasts, weighings, cells.codes)
        lacking = n_animals[np.isnan(masses.expected)].sum()
        if lacking and model.gives_estimates:
            warn(
                f"{lacking} of {n_animals.sum()} animals have no estimate, "
                "and are missing from the biomass (`n_no_estimate`)."
            )
        flags = model.flags(specimens, forecasts)
        _warn_of_giants(specimens, masses.expected * n_animals, flags["flag_extrapolated"] & ~weighings.weighed)
        return cls(cells, masses, weighings.weighed, flags, model.unit, score)

    @property
    def suffixes(self) -> list[str]:
        """What follows "biomass" in the name of each kind of sum."""
        unit = f"_{self.unit}" if self.unit else ""
        if self.cells.fraction is None:
            return [unit]
        if self.cells.area_m2 is None:
            return [unit, f"_whole{unit}"]
        return [unit, f"{unit}_m2"]

    @cached_property
    def mass(self) -> np.ndarray:
        """What each animal adds to the imaged sum."""
        return np.nan_to_num(self.masses.expected)

    @property
    def scaled_mass(self) -> np.ndarray:
        """What each animal stands for in its whole sample."""
        return self.mass if self.cells.fraction is None else self.mass / self.cells.fraction

    @cached_property
    def estimates(self) -> np.ndarray:
        """The (cells, kinds of sum) biomass."""
        cells = self.cells
        sums = [cells.sum(self.mass)]
        if cells.fraction is not None:
            whole = cells.sum(self.scaled_mass)
            sums.append(whole if cells.area_m2 is None else whole / cells.area_m2)
        # Animals of which nothing is known are not a biomass of zero.
        unknown = (cells.count() > 0) & (cells.count(~np.isnan(self.masses.expected)) == 0)
        return np.where(unknown[:, None], np.nan, np.column_stack(sums))

    def share(self, chosen: np.ndarray) -> np.ndarray:
        """The share of each cell's biomass that the `chosen` animals make up."""
        whole = self.cells.sum(self.scaled_mass)
        part = self.cells.sum(self.scaled_mass * chosen)
        return np.divide(part, whole, out=np.zeros(len(whole)), where=whole != 0)

    def draws(self, draws: int, seed: int) -> Iterator[CellDraws]:
        """Yield the cells that are uncertain, some at a time, with their draws."""
        draws = whole_number("draws", draws, 2)
        seed = whole_number("seed", seed, 0)
        if self.cells.fraction is None:
            return self.model_draws(np.ones((len(self.mass), 1)), draws, seed)
        return self._subsampled_draws(self.cells.fraction, draws, seed)

    def model_draws(self, factors: np.ndarray, draws: int, seed: int) -> Iterator[CellDraws]:
        """`draw_sums`, with the animals whose mass is exact added in. They carry the model's error and no other."""
        exact_sums = self._exact_sums(factors)
        for cells, sums in draw_sums(self.masses, self.cells, factors, draws, seed):
            yield CellDraws(cells, sums + exact_sums[cells, :, None])

    def _exact_sums(self, factors: np.ndarray) -> np.ndarray:
        exact_mass = np.where(self.masses.exact, self.mass, 0)
        return np.column_stack([self.cells.sum(exact_mass * factor) for factor in factors.T])

    def _subsampled_draws(self, fraction: np.ndarray, draws: int, seed: int) -> Iterator[CellDraws]:
        """Draws of the imaged animals, and of the whole samples, which add those that were not imaged."""
        subsampling = Subsampling.of(self.cells, self.mass)
        rng = named_generator(seed, "subsampling")

        def scaled_up(cells: np.ndarray, sums: np.ndarray) -> CellDraws:
            sums[:, 1] = sums[:, 0] + subsampling.draw(cells, sums[:, 1], rng)
            if self.cells.area_m2 is not None:
                sums[:, 1] /= self.cells.area_m2[cells, None]
            return CellDraws(cells, sums)

        factors = np.column_stack([np.ones(len(fraction)), 1 / fraction - 1])
        still_to_draw = subsampling.is_subsampled & ~np.isnan(self.estimates[:, 0])
        for cells, sums in self.model_draws(factors, draws, seed):
            still_to_draw[cells] = False
            yield scaled_up(cells, sums)

        # Where every imaged animal was weighed, or none was found, only the subsampling is uncertain.
        exact_sums = self._exact_sums(factors)
        remaining = np.flatnonzero(still_to_draw)
        at_once = max(_NUMBERS_AT_ONCE // draws, 1)
        for start in range(0, len(remaining), at_once):
            cells = remaining[start : start + at_once]
            yield scaled_up(cells, np.repeat(exact_sums[cells, :, None], draws, axis=2))


def _checked_specimens(model: Model, specimens: pd.DataFrame, by: By, has_sample_sheet: bool) -> Counted:
    check_no_summary_rows(specimens)
    specimens = with_names(model.in_own_terms(specimens), key_names(by))
    warn_of_repeats(specimens)
    warn_of_excluded(specimens, "summed")
    warn_of_unused_counts(specimens, model.roles)
    if not has_sample_sheet:
        warn_of_unused_fractions(specimens)
    return counted(specimens, model.roles).with_weighed_apart(model.roles)


def _check_conversion(model: Model, specimens: pd.DataFrame) -> None:
    is_converted = "mass_conversion" in model.conditions or "mass_conversion" in specimens
    if is_converted and not model.data.empty:
        is_new = model.weighings(specimens).weighed & ~model.has_seen(specimens)
        check_same_conversion(model.conditions, specimens[is_new])


def _without_other_kinds_of_mass(model: Model, specimens: pd.DataFrame) -> pd.DataFrame:
    """Wet weights cannot be added to estimates of dry mass, so their animals are estimated too."""
    kind = model.conditions.get("mass_type")
    if kind is None:
        return specimens
    with quietly():
        is_other = mismatched_rows({"mass_type": kind}, specimens)
    if is_other.any():
        is_other &= model.weighings(specimens).weighed & ~model.has_seen(specimens)
    if not is_other.any():
        return specimens
    warn(
        f"The model is of {kind} mass, so the {is_other.sum()} weights of another kind "
        f"({listed(specimens['mass_type'][is_other].unique())}) are not summed, and their animals are estimated. "
        "For totals of that kind, `recalibrate` the model on them, or fit a new one."
    )
    weights = specimens.columns.intersection([model.response, *WEIGHING_COLUMNS])
    return specimens.assign(**{column: specimens[column].mask(is_other) for column in weights})


def _warn_of_giants(specimens: pd.DataFrame, mass: np.ndarray, extrapolated: np.ndarray) -> None:
    """One mistyped size can outweigh all the other animals."""
    is_giant = extrapolated & (mass > _MOST_SHARE * np.nansum(mass))
    if is_giant.any() and len(specimens) >= _LEAST_FOR_GIANT:
        noun, names = row_names(specimens, is_giant)
        warn(
            f"Over {_MOST_SHARE:.0%} of the biomass rests on one animal that is outside the model's range "
            f"({noun} {listed(names)}). Check its size, or weigh it."
        )


def _warn_of(score: Score) -> None:
    if len(score.left_out):
        warn(impossible_message(score.left_out))
    if score.contradiction:
        warn(f"{score.verdict} Its totals cannot be trusted: `recalibrate` it, or fit a new one.")


def _weighings(model: Model, specimens: pd.DataFrame) -> Weighings:
    weighings = model.weighings(specimens)
    impossible = weighings.value <= 0
    if model.unit and impossible.any():
        noun, names = row_names(specimens, impossible)
        raise InputError(
            f"'{model.response}' is zero or negative for {noun} {listed(names)}. Correct those, or make them missing."
        )
    return weighings
