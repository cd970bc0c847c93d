"""The corrections of a run: which sheet is used, and what the folder remembers of the last run's.

A row that names no export means one animal until a second export uses the name too. So each run records the animal that
each row was found to mean, in applied_corrections.csv, and the next run takes the same row to mean the same animal.
"""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from pybiomass.errors import inform, listed, warn
from pybiomass.io.corrections import Corrections, CorrectionsSource
from pybiomass.io.corrections.reading import CorrectionsSheet, read_corrections
from pybiomass.io.files import is_among, paths_among
from pybiomass.io.outputs import results
from pybiomass.io.sheets import TABLE_SUFFIXES, TAXONOMY, read_sheet
from pybiomass.io.text import as_text, has_any_header, key, missing_text
from pybiomass.mass.taxa import TaxonArgument, choose_taxon, find_taxon
from pybiomass.measuring.corrections import outcomes
from pybiomass.measuring.flags import flag

_SAME_ROW = ["specimen", "run", "frame", "correction"]
_REMEMBERED = ["export", "fingerprint"]


def run_corrections(given: CorrectionsSource | None, folder: Path, frames: pd.DataFrame) -> Corrections | None:
    """The sheet that was given, or else the one that lies in the folder of results, matched to the listed frames."""
    source = given
    if given is None and (folder / results.CORRECTIONS).is_file():
        source = folder / results.CORRECTIONS
        inform(f"The corrections are those of '{source}', which lies in the folder of results.")
    _name_unused_sheets(folder, source)

    earlier = _earlier_record(folder)
    if source is None:
        if earlier is not None:
            warn(
                f"The last run into '{folder}' had corrections, of {listed(earlier['specimen'].unique())}, and this "
                f"one has none. To keep them, give `corrections`, or put the sheet there as '{results.CORRECTIONS}'."
            )
        return None

    typed = read_corrections(source)
    corrections = Corrections.of(typed if earlier is None else _as_meant_earlier(typed, earlier), frames)
    _say_what_was_remembered(typed, corrections)
    if earlier is not None:
        _name_those_taken_back(corrections, earlier)
    corrections.warn_of_problems()
    return corrections


def record(specimens: pd.DataFrame, corrections: Corrections) -> pd.DataFrame:
    """A row for each of the sheet's, with its outcome and the animal that it was found to mean."""
    rows = corrections.sheet.rows
    lasting = corrections.lasting_rows
    return rows[["specimen", "export", "run", "frame"]].assign(
        export=rows["export"].fillna(lasting["export"]),
        correction=corrections.sheet.in_words,
        reason=rows["reason"],
        outcome=outcomes(specimens, corrections),
        animal=corrections.matches["animal"],
        fingerprint=lasting["fingerprint"],
    )


def with_taxa_in(specimens: pd.DataFrame, taxon: TaxonArgument, by: str | None) -> pd.DataFrame:
    """The corrected taxa go to the model's column of taxa, where that has a name of the user's own, such as 'group'."""
    is_corrected = flag(specimens, "flag_taxon_corrected")
    if not is_corrected.any() or (isinstance(taxon, str) and taxon not in specimens):
        return specimens
    column = choose_taxon(specimens[~is_corrected], taxon, [] if by is None else [by]).column
    if column is None or column not in specimens or key(column) in TAXONOMY:
        return specimens
    usual = str(find_taxon(specimens))
    corrected = as_text(specimens[column]).mask(is_corrected, as_text(specimens[usual]))
    if specimens.loc[~is_corrected, usual].isna().all():  # with only these few in it, it would pass for the taxa
        specimens = specimens.assign(**{usual: missing_text(specimens.index)})
    return specimens.assign(**{column: corrected})


def _name_unused_sheets(folder: Path, source: CorrectionsSource | None) -> None:
    """A browser saves a second download as 'corrections (1).csv'. One that is older than the sheet in use is spent."""
    used = paths_among([source])
    for path in sorted(folder.glob("[Cc]orrections*")):
        if path.is_file() and path.suffix.lower() in TABLE_SUFFIXES and not is_among(path, used):
            is_newer = all(path.stat().st_mtime > other.stat().st_mtime for other in used)
            if is_newer or path.name == results.CORRECTIONS:
                warn(f"'{path}' is not used. If it holds your latest corrections, give it as `corrections`.")


def _earlier_record(folder: Path) -> pd.DataFrame | None:
    path = folder / results.APPLIED_CORRECTIONS
    if not path.is_file():
        return None
    sheet = read_sheet(path, lambda cells: has_any_header(cells, ["outcome"]), may_have_summaries=False)
    return sheet.cells.reindex(columns=[*_SAME_ROW, *_REMEMBERED]).astype("str")


def _as_meant_earlier(sheet: CorrectionsSheet, earlier: pd.DataFrame) -> CorrectionsSheet:
    """The sheet, with the export and fingerprint that the last run found for each of its rows that lacks them."""
    rows = sheet.rows.assign(correction=sheet.in_words)
    open_rows = rows.loc[rows["fingerprint"].isna(), [*_SAME_ROW, "export"]].reset_index(names="row")
    pairs = open_rows.merge(earlier.drop_duplicates(), on=_SAME_ROW, suffixes=("_typed", ""))
    pairs = pairs[pairs["export_typed"].isna() | (pairs["export_typed"] == pairs["export"])]
    remembered = pairs.drop_duplicates("row", keep=False).set_index("row")
    return sheet._replace(rows=sheet.rows.fillna({name: remembered[name] for name in _REMEMBERED}))


def _name_those_taken_back(corrections: Corrections, earlier: pd.DataFrame) -> None:
    """The user may have taken them back, or may have given an older sheet by mistake."""
    now = corrections.lasting_rows
    is_kept = earlier["specimen"].isin(corrections.sheet.rows["specimen"])
    is_kept |= earlier["fingerprint"].isin(now["fingerprint"].dropna())
    if not is_kept.all():
        say = warn if now.empty else inform
        names = listed(earlier["specimen"][~is_kept].unique())
        say(f"The last run had corrections of {names}, and {corrections.sheet.name} has none of them.")


def _say_what_was_remembered(typed: CorrectionsSheet, corrections: Corrections) -> None:
    """Only where it made a difference."""
    rows = corrections.sheet.rows
    is_remembered = typed.rows["export"].isna() & rows["export"].notna()
    matters = is_remembered & (corrections.matches["animal"] != corrections.matches["own_name"])
    if matters.any():
        inform(
            f"{typed.name}: the rows of {listed(rows['specimen'][matters].unique())} name no export, and are taken to "
            f"mean the same animals as in the last run, those of {listed(rows['export'][matters].unique())}."
        )
