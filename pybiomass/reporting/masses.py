"""The sections of a mass model's report, in order."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from pybiomass.errors import FitError, InputError, quietly
from pybiomass.evaluation.fitted import HeldOut, held_out
from pybiomass.evaluation.mass_metrics import metrics
from pybiomass.identification.classifier import Classifier
from pybiomass.io.corrections import Corrections
from pybiomass.io.samples import read_samples, whole_samples
from pybiomass.io.text import key
from pybiomass.mass.counts import counted
from pybiomass.mass.model import Model
from pybiomass.mass.scoring import impossible_weights
from pybiomass.reporting.accuracy import accuracy
from pybiomass.reporting.answer import GrandTotal, Results, answer, further_totals
from pybiomass.reporting.blocks import Section
from pybiomass.reporting.corrections import corrections_section
from pybiomass.reporting.identification import caveats, identification
from pybiomass.reporting.methods import mass_steps, methods
from pybiomass.reporting.model import fitted_model, given_model
from pybiomass.reporting.quality import IMAGE_FLAGS, quality
from pybiomass.reporting.taxa import taxa
from pybiomass.reporting.trust import Evidence, trust
from pybiomass.reporting.weights import impossible_blocks, new_weights
from pybiomass.sampling.cells import By
from pybiomass.sampling.means import sample_means
from pybiomass.sampling.sums import Samples, Sums
from pybiomass.sampling.totals import default_keys, sample_column, totals, totals_table


def mass_sections(
    model: Model,
    specimens: pd.DataFrame,
    frames: pd.DataFrame | None,
    samples: Samples,
    by: By,
    classifier: Classifier | None,
    corrections: Corrections | None,
    notes: list[str],
    split: str | None,
) -> list[Section]:
    if not isinstance(model, Model):
        raise InputError(f"`model` must be a mass model, not {type(model).__name__}.")
    if not isinstance(classifier, Classifier | None):
        raise InputError(f"`classifier` must be a classifier, not {type(classifier).__name__}.")
    specimens, n_animals, _ = counted(model.in_own_terms(specimens), model.roles)
    images = frames if model.needs_frames else None
    sheet = None if samples is None else read_samples(samples)
    sums = Sums.of(model, specimens, None, sheet, use_weights=True, frames=images, per_frame=False)
    with quietly():  # the grand total has given the warnings
        results = _results(model, specimens, sums, sheet, by, images)
    flagged = specimens.assign(
        **{name: sums.flags[name][: len(specimens)] for name in IMAGE_FLAGS if name in sums.flags}
    )

    tested, why_not = _held_out(model, split, specimens)
    evidence = Evidence(
        score=sums.score,
        held_out=None if tested is None else metrics(tested.table),
        checks=None if model.data.empty else model.diagnose(),
        impossible=impossible_weights(model, specimens, sums.score),
        of_other_animals=not model.data.empty and (sums.score is not None or not model.has_seen(specimens).any()),
    )
    return [
        answer(model, specimens, results, sums.score),
        taxa(model, specimens, n_animals),
        trust(model, results.total, evidence, caveats(flagged, classifier)),
        new_weights(model, sums.score),
        further_totals(model, results),
        quality(flagged, frames, notes + why_not, impossible_blocks(evidence.impossible, model.unit)),
        corrections_section(specimens, corrections),
        *_model_sections(model, specimens, evidence, tested),
        identification(specimens, classifier),
        methods(mass_steps(model, specimens, classifier, corrections, sums, results.by_site, tested)),
    ]


def _results(
    model: Model, specimens: pd.DataFrame, sums: Sums, sheet: pd.DataFrame | None, by: By, images: pd.DataFrame | None
) -> Results:
    def summed(keys: list[str]) -> pd.DataFrame:
        return totals(model, specimens, keys, samples=sheet, frames=images)

    sample = "sample" if sheet is not None else sample_column(specimens)
    whole = pd.DataFrame() if sheet is None else whole_samples(sheet)
    places = [name for name in whole.columns if key(name) in ("site", "date")]
    by_sample = None if sample is None else summed([*places, sample])
    by_site = None
    if sheet is not None and "site" in map(key, places) and whole.duplicated(places).any():
        by_site = sample_means(model, specimens, sheet, places, frames=images)
    others = [summed(keys) for keys in _keys(model, specimens, by) if keys != [sample]]
    return Results(GrandTotal.of(totals_table(sums)), by_sample, by_site, others)


def _keys(model: Model, specimens: pd.DataFrame, by: By) -> list[list[str]]:
    """The columns of each table of totals: each of `by` alone, and then all together."""
    if by is None:
        by = default_keys(model, specimens)
    columns = [by] if isinstance(by, str) else list(dict.fromkeys(by))
    alone = [[column] for column in columns]
    return [*alone, columns] if len(columns) > 1 else alone


def _model_sections(model: Model, specimens: pd.DataFrame, evidence: Evidence, tested: HeldOut | None) -> list[Section]:
    sections = [given_model(model, specimens)] if evidence.checks is None else fitted_model(model, evidence.checks)
    if tested is not None and evidence.held_out is not None:
        sections.append(accuracy(model, tested, evidence.held_out))
    if evidence.of_other_animals:
        return [replace(section, title=f"{section.title} (original fit)") for section in sections]
    return sections


def _held_out(model: Model, split: str | None, specimens: pd.DataFrame) -> tuple[HeldOut | None, list[str]]:
    """The held-out animals, where some have an estimate; and a note if the folds could not be fitted."""
    try:
        tested = held_out(model, split, specimens)
    except FitError as error:
        return None, [f"No cross-validation was possible. {error}"]
    if tested is None or tested.table[["observed", "pred_median"]].dropna().empty:
        return None, []
    return tested, []
