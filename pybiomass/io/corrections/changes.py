"""A corrections sheet that has been matched to the frames, and what it changes in each animal."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.corrections.matching import match_rows
from pybiomass.io.corrections.reading import CorrectionsSheet, read_corrections
from pybiomass.io.exports.exclusions import EXCLUDED_FRAMES, EXCLUDED_RUNS, NAME_SEPARATOR
from pybiomass.io.files import PathLike
from pybiomass.io.sheets import TAXONOMY
from pybiomass.io.text import as_text, one_case, one_spelling

_CHANGES_NOTHING = "the row changes nothing"
_MOST_NAMES_IN_A_WARNING = 20


@dataclass(frozen=True, eq=False)
class Corrections:
    sheet: CorrectionsSheet
    matches: pd.DataFrame  # for each of its rows, the fields of a `Match`

    @classmethod
    def of(cls, sheet: CorrectionsSheet, frames: pd.DataFrame) -> Corrections:
        """`frames` are standardized. It is an error if two rows contradict each other."""
        matches = match_rows(sheet, frames)
        is_idle = sheet.rows[sheet.changes].isna().all(axis=1)
        matches["problem"] = matches["problem"].mask(is_idle & matches["problem"].isna(), _CHANGES_NOTHING)
        corrections = cls(sheet._replace(rows=_with_one_spelling(sheet.rows, sheet.changes)), matches)
        corrections._check_agreement()
        return corrections

    @property
    def applied(self) -> pd.DataFrame:
        """The changes of the rows that match, beside their `animal`, `run` and `frame`."""
        rows = self.matches[["animal", "run", "frame"]].join(self.sheet.rows[self.sheet.changes])
        return rows[self.matches["problem"].isna()]

    @property
    def by_animal(self) -> pd.DataFrame:
        """The changes to whole animals, indexed by their names."""
        rows = self.applied
        whole = rows[rows["run"].isna() & rows["frame"].isna()]
        return whole.groupby("animal", sort=False)[self.sheet.changes].first()

    @property
    def left_out(self) -> pd.Index:
        """The names of the animals that are left out."""
        excluded = self.by_animal["exclude"].fillna(False)
        return excluded.index[excluded]

    @property
    def excluded_parts(self) -> pd.DataFrame:
        """`specimen`, `excluded_runs` and `excluded_frames`, for each animal that stays and has any."""
        rows = self.applied
        rows = rows[rows["exclude"].fillna(False) & ~rows["animal"].isin(self.left_out)]
        parts = {EXCLUDED_RUNS: rows["run"].where(rows["frame"].isna()), EXCLUDED_FRAMES: rows["frame"]}
        joined = {column: names.dropna().groupby(rows["animal"]).agg(_joined) for column, names in parts.items()}
        return pd.DataFrame(joined, dtype="str").rename_axis("specimen").reset_index()

    @property
    def lasting_rows(self) -> pd.DataFrame:
        """The sheet, with each animal that was found written so that it is found again beside other exports."""
        rows = self.sheet.rows
        is_found = self.matches["animal"].notna()
        return rows.assign(
            specimen=rows["specimen"].mask(is_found, self.matches["own_name"]),
            export=rows["export"].mask(is_found, self.matches["label"]),
            fingerprint=rows["fingerprint"].mask(is_found, as_text(self.matches["fingerprint"])),
        )

    def _check_agreement(self) -> None:
        rows = self.applied
        targets = rows.groupby(["animal", "run", "frame"], dropna=False, sort=False)
        for column in self.sheet.changes:
            contradicted = rows[targets[column].transform("nunique") > 1]
            if len(contradicted):
                first = contradicted[contradicted["animal"] == contradicted["animal"].iloc[0]]
                values = as_text(first[column]).replace({"True": "yes", "False": "no"}).dropna().unique()
                raise InputError(
                    f"{self.sheet.name} contradicts itself: {listed(contradicted['animal'].unique())} have different "
                    f"values of '{column}' on different rows, such as {listed(values)}. Keep one row of each."
                )

    def warn_of_problems(self) -> None:
        names = self.sheet.rows["specimen"]
        warn_of_rows(self.sheet.name, names, self.matches["problem"], "not applied, because")
        warn_of_rows(self.sheet.name, names, self.matches["doubt"], "applied, but")
        unexplained = names[self.sheet.rows["reason"].isna() & self.matches["problem"].isna()]
        if len(unexplained):
            warn(f"{self.sheet.name}: the corrections of {listed(unexplained.unique())} have no reason. Add one.")


type CorrectionsSource = PathLike | pd.DataFrame | Corrections  # `run` matches its sheet once, for all steps


def corrections_for(frames: pd.DataFrame, source: CorrectionsSource) -> Corrections:
    """Read the sheet, match it to the standardized `frames`, and warn of each row that does not match."""
    if isinstance(source, Corrections):
        return source
    corrections = Corrections.of(read_corrections(source), frames)
    corrections.warn_of_problems()
    return corrections


def warn_of_rows(sheet_name: str, names: pd.Series, causes: pd.Series, outcome: str) -> None:
    """A warning for each of the `causes`, which completes "The corrections of 'a1' are <outcome> ..."."""
    for cause, of_cause in names.groupby(causes, sort=False):
        shown = listed(of_cause.unique(), _MOST_NAMES_IN_A_WARNING)
        warn(f"{sheet_name}: the corrections of {shown} are {outcome} {cause}.")


def _joined(names: pd.Series) -> str:
    return NAME_SEPARATOR.join(names.unique())


def _with_one_spelling(rows: pd.DataFrame, changes: list[str]) -> pd.DataFrame:
    respelled = {name: one_spelling(rows[name]) for name in changes if name in TAXONOMY}
    if "sample" in changes:
        respelled["sample"] = one_case(rows["sample"], "samples")
    return rows.assign(**respelled)
