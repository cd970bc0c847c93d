"""The weights sheet, matched to the imaged specimens."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_choice, listed
from pybiomass.io.files import PathLike
from pybiomass.io.sheets import MISSING, Sheet, read_sheet
from pybiomass.io.text import as_text, key

MG_PER_UNIT = {"mg": 1.0, "µg": 1e-3, "ug": 1e-3, "g": 1e3}
WEIGHT_COLUMNS = ["mass_mg", "mass_below_mg", "batch", "batch_size", "batch_mass_mg"]
_SPECIMEN_HEADERS = ("specimen", "specimen id", "specimen name", "individual", "individual id", "animal", "animal id")
_BATCH_HEADERS = ("batch", "pool", "batch id", "weighing batch")
_MASS_WORDS = re.compile(r"mass|weight|wgt|\b(wt|dw|dm|afdm|afdw)\b")
_NOT_THE_ANIMAL = re.compile(r"\b(tare|empty|cup|tin|boat|pan|foil|gross|date|type|unit|units|sd|se|error)\b")


class Weights(NamedTuple):
    table: pd.DataFrame  # a row for each imaged specimen, in order: WEIGHT_COLUMNS and the sheet's other columns
    problems: pd.DataFrame  # specimen, problem, value


def match_names(names: pd.Series, known: pd.Series) -> pd.Series:
    """Each of `names` as `known` spells it, or missing.

    Case, stray spaces and the zeros that Excel strips from 007 are forgiven, where that leaves one candidate.
    """

    def loose(text: pd.Series) -> pd.Series:
        return (
            text.str.strip().str.normalize("NFC").str.casefold().str.replace(r"^0*(\d+?)([.,]0+)?$", r"\1", regex=True)
        )

    known = known.dropna().drop_duplicates()
    spellings = pd.Series(known.array, loose(known))
    return names.where(
        names.isin(known), loose(names).map(spellings[~spellings.index.duplicated(keep=False)]).astype("str")
    )


def read_weights(
    source: PathLike | pd.DataFrame,
    specimens: pd.Series,
    *,
    unit: str | None = None,
    mass_column: str | None = None,
    specimen_column: str | None = None,
    decimal: str | None = None,
    worksheet: str | None = None,
) -> Weights:
    """The weights of `specimens`, in mg, and every weight that cannot be used."""

    def is_header(cells: Sequence[str]) -> bool:
        if mass_column:
            return key(mass_column) in map(key, cells)
        return any(_names_a_mass(cell) and len(cell) < 50 for cell in cells)

    sheet = read_sheet(source, is_header, what="The weights table", decimal=decimal, worksheet=worksheet)
    mass = sheet.require(mass_column) if mass_column else _mass_column(sheet)
    name = sheet.require(specimen_column) if specimen_column else _specimen_column(sheet, mass, specimens)
    unit = _unit(sheet, mass, unit)
    rows = _amounts(sheet, mass, unit).assign(name=sheet.text(name).str.strip())
    batch = sheet.find(*_BATCH_HEADERS)
    rows["batch"] = _pooled(sheet, batch, rows) if batch else pd.Series(index=rows.index, dtype="str")
    extras = pd.DataFrame({c: sheet.typed(c) for c in sheet.cells.columns if c not in (mass, name)}, index=rows.index)
    extras = extras.drop(columns=batch if rows["batch"].notna().any() else [])
    rows = _one_name_a_row(rows, specimens)
    rows["specimen"] = match_names(rows["name"], specimens)
    if rows["specimen"].isna().all():
        raise InputError(
            f"{sheet.name}: no name in column '{name}' ({listed(rows['name'].dropna(), 3)}) "
            f"is that of an imaged specimen ({listed(specimens, 3)})."
        )
    rows["problem"] = _problems(rows)
    reported = rows[rows["problem"].notna()]
    problems = pd.DataFrame(
        {
            "specimen": reported["specimen"].fillna(reported["name"]),
            "problem": reported["problem"],
            "value": reported["text"],
        }
    )
    own = extras.iloc[rows["row"]].set_axis(rows.index).groupby(rows["specimen"]).first().reindex(specimens)
    own.columns = pd.Index([_own_name(column) for column in own.columns])
    table = pd.concat([_by_specimen(rows).reindex(specimens), own], axis=1).reset_index(drop=True)
    table["flag_bad_mass"] = specimens.isin(rows["specimen"][rows["problem"].notna() & ~rows["usable"]]).to_numpy()
    return Weights(table, problems.reset_index(drop=True))


def _own_name(header: str) -> str:
    """'Sample' and 'Taxon' mean what `sample` and `taxon` do; a name that we fill ourselves is set apart."""
    name = key(header) if key(header) in ("sample", "taxon", "genus", "family", "order") else header
    return f"{name}_sheet" if name in WEIGHT_COLUMNS else name


def _words(header: str) -> str:
    """A header as lower-case words: 'dryMass_µg' is 'dry mass µg'."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?=[µμ]g)|[_.]", " ", header).lower().replace("μ", "µ")
    for word, unit in (("milligram", "mg"), ("microgram", "µg"), ("mcg", "µg"), ("gram", "g")):
        spaced = re.sub(rf"\b{word}(me)?s?\b", unit, spaced)
    return spaced


def _units_in(header: str) -> set[str]:
    return {"µg" if word == "ug" else word for word in re.findall(r"\w+", _words(header)) if word in MG_PER_UNIT}


def _names_a_mass(header: str) -> bool:
    return bool(_MASS_WORDS.search(_words(header)) or _units_in(header))


def _mass_column(sheet: Sheet) -> str:
    found = [c for c in sheet.cells.columns if _names_a_mass(c) and not _NOT_THE_ANIMAL.search(_words(c))]
    found = [column for column in found if _units_in(column)] or found
    dry = [column for column in found if re.search(r"\b(dry|dw|dm)", _words(column)) and "ash" not in _words(column)]
    if len(dry or found) != 1:
        cause = (
            f"several columns of weights, {listed(found)}"
            if found
            else f"no column of weights among {listed(sheet.cells)}"
        )
        raise InputError(f"{sheet.name} has {cause}. Name the one to use (`mass_column`).")
    return (dry or found)[0]


def _specimen_column(sheet: Sheet, mass: str, specimens: pd.Series) -> str:
    """The column headed as such, or else the only one that holds the specimens' names."""
    if column := sheet.find(*_SPECIMEN_HEADERS):
        return column
    others = [column for column in sheet.cells.columns if column != mass]
    found = [column for column in others if match_names(sheet.text(column), specimens).notna().any()]
    found = [column for column in found if key(column) in ("id", "name")] or found
    if len(found) == 1 or len(others) == 1:
        return (found or others)[0]
    cause = (
        f"several columns could name the specimens, {listed(found)}"
        if found
        else "no column holds the specimens' names"
    )
    raise InputError(
        f"{sheet.name}: {cause} (such as {listed(specimens, 3)}). Name the one to use (`specimen_column`)."
    )


def _unit(sheet: Sheet, mass: str, given: str | None) -> str:
    stated = _units_in(mass)
    if column := sheet.find("unit", "units", "mass unit"):
        stated |= {unit for cell in sheet.text(column).dropna().unique() for unit in _units_in(cell)}
    if given is not None:
        check_choice("unit", str(given).replace("μ", "µ"), MG_PER_UNIT)
        stated |= _units_in(given)
    if not stated:
        raise InputError(
            f"{sheet.name}: the header '{mass}' gives no unit. Add mg, µg or g to it, as in 'mass_mg', or give `unit`."
        )
    if len(stated) > 1:
        raise InputError(f"{sheet.name}: the unit of '{mass}' is given as both {' and '.join(sorted(stated))}.")
    return stated.pop()


def _amounts(sheet: Sheet, mass: str, unit: str) -> pd.DataFrame:
    """Each row's weight in mg, whether it is an upper limit, and the cell as it was written."""
    text = as_text(sheet.cells[mass]).str.strip()
    text = text.mask(text.isin(MISSING))
    bare = text.str.replace(rf"^[<≤]=?\s*|\s*{'[µμu]g' if unit == 'µg' else unit}$", "", regex=True)
    values = sheet.parse_numbers(sheet.cells[mass] if pd.api.types.is_numeric_dtype(sheet.cells[mass]) else bare)
    amount = values.where(np.isfinite(values)) * MG_PER_UNIT[unit]
    return pd.DataFrame({"row": text.index, "text": text, "amount": amount, "below": text.str.match("[<≤]")})


def _pooled(sheet: Sheet, column: str, rows: pd.DataFrame) -> pd.Series:
    """The batches that were weighed as one. Their weight, written once or on every row, is spread to all of `rows`."""
    batch = sheet.text(column)
    batch = batch.where(batch.duplicated(keep=False) & ~batch.isin(MISSING))
    weights = rows["amount"].groupby(batch).nunique()
    if not (weights == 1).any():
        return batch.where(batch.isin([]))  # each animal has its own weight: the column means something else
    if (weights > 1).any():
        raise InputError(
            f"{sheet.name}: a batch is weighed as one, "
            f"but the batches {listed(weights.index[weights > 1])} hold several "
            "weights. Give each batch one weight, its total, "
            f"or rename the column '{column}' if it means something else."
        )
    batch = batch.where(batch.isin(weights.index[weights == 1]))
    for name, how in (("text", "first"), ("amount", "first"), ("below", "any")):
        rows[name] = rows[name].where(batch.isna(), rows[name].groupby(batch, dropna=False).transform(how))
    return batch


def _one_name_a_row(rows: pd.DataFrame, specimens: pd.Series) -> pd.DataFrame:
    """Split cells such as 'a1; a2; a3', which give one weight for several specimens."""
    several = match_names(rows["name"], specimens).isna() & rows["name"].str.contains(r"[;,+&]")
    rows = rows.assign(batch=rows["batch"].mask(several & rows["amount"].notna(), rows["name"]))
    names = rows["name"].astype(object).mask(several, rows["name"].str.findall(r"[^;,+&\s](?:[^;,+&]*[^;,+&\s])?"))
    rows = rows.assign(name=names).explode("name", ignore_index=True).astype({"name": "str"})
    return rows[rows["name"].notna() | rows["text"].notna()]


def _problems(rows: pd.DataFrame) -> pd.Series:
    """Why each row is reported, if it is. Adds the column `usable`."""
    written = rows["text"].notna()
    twice = written & rows["specimen"].where(written).duplicated(keep=False) & rows["specimen"].notna()
    version = rows.groupby(["amount", "below", "batch"], dropna=False).ngroup()
    conflict = twice & (version.where(written).groupby(rows["specimen"]).transform("nunique") > 1)
    faults = {
        "no imaged specimen has this name": written & rows["specimen"].isna(),
        "not a number": written & rows["amount"].isna(),
        "zero": rows["amount"] == 0,
        "negative": rows["amount"] < 0,
        "duplicated, with different weights": conflict,
    }
    faulty = np.logical_or.reduce(list(faults.values()))
    faults["its batch has a member that cannot be used"] = rows["batch"].isin(rows["batch"][faulty].dropna())
    faults["its whole batch is below the balance's limit"] = rows["batch"].notna() & rows["below"]
    rows["usable"] = written & ~np.logical_or.reduce(list(faults.values()))
    faults["duplicated, with the same weight, which is used once"] = twice
    problem = pd.Series(np.select(list(faults.values()), list(faults), ""), rows.index, dtype="str")
    return problem.mask(problem == "")


def _by_specimen(rows: pd.DataFrame) -> pd.DataFrame:
    """`WEIGHT_COLUMNS`, by specimen. Those for limits and batches appear only where the sheet has any."""
    rows = rows[rows["usable"]].drop_duplicates("specimen").set_index("specimen")
    batched = rows["batch"].notna()
    table = pd.DataFrame({"mass_mg": rows["amount"].mask(batched | rows["below"])})
    if rows["below"].any():
        table["mass_below_mg"] = rows["amount"].where(rows["below"])
    if batched.any():
        table["batch"] = rows["batch"]
        table["batch_size"] = rows.groupby("batch")["amount"].transform("size")
        table["batch_mass_mg"] = rows["amount"].where(batched)
    return table
