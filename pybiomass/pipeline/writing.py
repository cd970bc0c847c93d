"""The files that `run` writes."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import warn
from pybiomass.io.headers.counts import MASS_OF
from pybiomass.io.outputs import results
from pybiomass.io.samples import PART
from pybiomass.io.sheets import write_table
from pybiomass.mass.counts import find_counts
from pybiomass.mass.impossible import as_problems
from pybiomass.mass.scoring import impossible_weights
from pybiomass.pipeline.animals import Animals
from pybiomass.pipeline.corrections import record
from pybiomass.pipeline.inputs import Inputs
from pybiomass.pipeline.modelling import Basis
from pybiomass.pipeline.planning import Plan
from pybiomass.pipeline.request import Request
from pybiomass.reporting.masses import mass_sections
from pybiomass.reporting.page import TITLE, write_page
from pybiomass.reporting.plan import plan_section
from pybiomass.reporting.unweighed import sizes, unweighed_sections
from pybiomass.sampling.sums import Sums
from pybiomass.sampling.totals import count_table, default_keys, taxon_column, totals_table


class FileNames(NamedTuple):
    """Of the outputs whose names depend on what is in the folder. None for one that is not written."""

    problems: str | None
    corrections: str | None
    model: str | None
    classifier: str | None
    plan: str

    @classmethod
    def choose(cls, destination: results.ResultsFolder, request: Request, inputs: Inputs) -> FileNames:
        has_corrections = inputs.corrections is not None and not inputs.corrections.sheet.rows.empty
        return cls(
            problems=None if inputs.weight_problems is None else results.PROBLEMS,
            corrections=results.APPLIED_CORRECTIONS if has_corrections else None,
            model=destination.model_file(request.model, may_change=inputs.weight_problems is not None),
            classifier=destination.classifier_file(request.classifier) if request.identify else None,
            plan=destination.plan_file(),
        )


class Analysis(NamedTuple):
    request: Request
    inputs: Inputs
    animals: Animals
    basis: Basis
    plan: Plan | None


def estimates_table(analysis: Analysis, taxon: str) -> pd.DataFrame:
    model = analysis.basis.model
    specimens = analysis.animals.specimens
    described = ["specimen", "sample", PART, taxon, "confidence", find_counts(specimens, model.roles), model.response]
    names = specimens.filter(dict.fromkeys([*described, MASS_OF]))
    predicted = model.predict(specimens, frames=analysis.basis.images(analysis.animals)).drop(columns="specimen")
    other_flags = specimens.filter(regex="^flag_").drop(columns=predicted.columns, errors="ignore")
    return _labelled(pd.concat([names, predicted, other_flags], axis=1), analysis.basis)


def _labelled(table: pd.DataFrame, basis: Basis) -> pd.DataFrame:
    """A table outlives the report beside it, so it says for itself that its masses are provisional."""
    return table.assign(provisional=True) if basis.is_provisional else table


def write_tables(analysis: Analysis, estimates: pd.DataFrame, names: FileNames, folder: Path) -> None:
    _, inputs, animals, basis, plan = analysis
    specimens = animals.specimens
    if inputs.hand_measured is None:
        write_table(animals.frames, folder / "frames.csv")
    write_table(specimens, folder / "specimens.csv")
    keys = default_keys(basis.model, specimens)
    score = None
    if basis.model.gives_estimates:
        images = basis.images(animals)
        sums = Sums.of(
            basis.model, specimens, keys, inputs.sample_sheet, use_weights=True, frames=images, per_frame=False
        )
        score = sums.score
        write_table(estimates, folder / "estimates.csv")
        write_table(_labelled(totals_table(sums), basis), folder / "totals.csv")
    else:
        write_table(count_table(specimens, keys, inputs.sample_sheet), folder / "totals.csv")
    if plan is not None and not plan.sheet.empty:
        write_table(plan.sheet, folder / names.plan)
    if inputs.weight_problems is not None and names.problems is not None:
        impossible = impossible_weights(basis.model, specimens, score)
        write_table(pd.concat([inputs.weight_problems, as_problems(impossible)]), folder / names.problems)
    if inputs.corrections is not None and names.corrections is not None:
        write_table(record(specimens, inputs.corrections), folder / names.corrections)


def save_models(analysis: Analysis, names: FileNames, folder: Path) -> None:
    model = analysis.basis.model
    is_in_folder_already = names.model == results.RECALIBRATED_MODEL and model is analysis.inputs.model
    if names.model is not None and analysis.basis.has_weights and not is_in_folder_already:
        model.save(folder / names.model)
        if names.model == results.RECALIBRATED_MODEL:
            warn(f"The recalibrated model is '{names.model}'. The one that you gave, '{results.MODEL}', is unchanged.")

    classifier = analysis.animals.classifier
    if classifier is not None and names.classifier is not None:
        classifier.save(folder / names.classifier)
        if names.classifier == results.FITTED_CLASSIFIER:
            warn(
                f"The classifier that was fitted and used is '{names.classifier}'. Your '{results.CLASSIFIER}' was not "
                "used; to use it, give it as `classifier`."
            )


def write_report(analysis: Analysis, names: FileNames, notes: list[str], folder: Path) -> None:
    request, inputs, (frames, specimens, classifier), basis, plan = analysis
    model = basis.model
    sheet = inputs.sample_sheet
    if model.gives_estimates:
        title = "Provisional biomass" if basis.is_provisional else TITLE
        sections = mass_sections(
            model, specimens, frames, sheet, None, classifier, inputs.corrections, notes, request.split
        )
    else:
        title = "Counts and sizes"
        sections = unweighed_sections(model, specimens, frames, sheet, classifier, inputs.corrections, notes)
    if basis.is_provisional:
        sections.insert(1, sizes(specimens, taxon_column(model, specimens)))
    if plan is not None:
        sections.insert(1, plan_section(plan.sheet, plan.sentences, names.plan))
    write_page(sections, title, specimens, folder / results.REPORT)
