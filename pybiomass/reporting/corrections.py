"""The report's account of what was corrected by hand."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import InputError, listed, quietly
from pybiomass.io.corrections import Corrections, CorrectionsSource, corrections_for
from pybiomass.io.exports.exclusions import EXCLUDED_FRAMES, EXCLUDED_RUNS
from pybiomass.io.exports.frames import named_rows
from pybiomass.io.text import as_text
from pybiomass.measuring.corrections import APPLIED, outcomes
from pybiomass.measuring.flags import flag
from pybiomass.reporting.blocks import Section, table, text, words
from pybiomass.steps import Step


def corrections_behind(
    specimens: pd.DataFrame, frames: pd.DataFrame | None, source: CorrectionsSource | None
) -> Corrections | None:
    """The sheet that `specimens` were summarized with, matched to their frames again."""
    if source is None or isinstance(source, Corrections):
        return source
    if frames is None:
        raise InputError("`corrections` needs `frames`, which still has the animals that were left out.")
    with quietly():  # `summarize` has given the warnings
        corrections = corrections_for(named_rows(frames), source)
    still_there = corrections.left_out.intersection(pd.Index(as_text(specimens["specimen"])))
    if len(still_there):
        raise InputError(
            f"The corrections leave out {listed(still_there)}, but `specimens` has them. The report only lists the "
            "corrections: give them to `summarize` too."
        )
    return corrections


def corrections_section(specimens: pd.DataFrame, corrections: Corrections | None) -> Section:
    if corrections is None or corrections.sheet.rows.empty:
        return Section("Corrections")
    rows = corrections.sheet.rows
    listing = pd.DataFrame(
        {
            "specimen": corrections.matches["animal"].fillna(rows["specimen"]),
            "correction": corrections.sheet.in_words,
            "reason": rows["reason"].fillna("(none given)"),
            "outcome": outcomes(specimens, corrections),
        }
    )
    listing = listing.sort_values("outcome", key=lambda outcome: outcome == APPLIED, kind="stable")
    n_applied = listing["outcome"].str.startswith(APPLIED).sum()
    opening = f"Corrections applied: {n_applied:,} of {len(listing):,}."
    if n_applied < len(listing):
        opening += " The others come first."
    every_row = table(listing, "Each row of the corrections sheet.", words(*listing.columns), most_rows=len(listing))
    return Section("Corrections", [text(opening), every_row])


def correction_steps(specimens: pd.DataFrame, corrections: Corrections | None) -> list[Step]:
    """The specimens show their own corrections. Only the sheet knows of the animals that were left out."""
    counts = {
        "{} left out": 0 if corrections is None else len(corrections.left_out),
        "{} measured without some runs or frames": _n_with_excluded_parts(specimens),
        "{} given a taxon": flag(specimens, "flag_taxon_corrected").sum(),
        "{} assigned to a sample": flag(specimens, "flag_sample_corrected").sum(),
        "{} given a size in place of the measured one": flag(specimens, "flag_size_corrected").sum(),
    }
    clauses = [clause.format(_specimens_were(count)) for clause, count in counts.items() if count]
    steps = [Step(f"The data were corrected by hand: {'; '.join(clauses)}.")] if clauses else []
    n_insisted = _n_insisted(specimens, corrections)
    if n_insisted:
        weights = "1 weight was" if n_insisted == 1 else f"{n_insisted:,} weights were"
        steps.append(Step(f"By a correction, {weights} exempted from the screening for gross errors."))
    return steps


def _specimens_were(count: int) -> str:
    return "1 specimen was" if count == 1 else f"{count:,} specimens were"


def _n_with_excluded_parts(specimens: pd.DataFrame) -> int:
    parts = specimens.reindex(columns=[EXCLUDED_RUNS, EXCLUDED_FRAMES]).apply(as_text)
    return int(parts.notna().any(axis=1).sum())


def _n_insisted(specimens: pd.DataFrame, corrections: Corrections | None) -> int:
    if corrections is None or "insist" not in corrections.sheet.changes:
        return 0
    holds = corrections.sheet.rows["insist"].fillna(False) & outcomes(specimens, corrections).str.startswith(APPLIED)
    return corrections.matches["animal"][holds].nunique()
