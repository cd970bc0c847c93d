"""The review page: one HTML file that holds the animals, their pictures and the corrections so far."""

from __future__ import annotations

import hashlib
import os
import time
from collections import defaultdict
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from pybiomass.identification.labels import labels_of
from pybiomass.io.corrections import Corrections
from pybiomass.io.corrections.fingerprints import fingerprints
from pybiomass.io.corrections.reading import TARGETS, plain_name
from pybiomass.io.exports.animals import animal_names
from pybiomass.io.sheets import TAXONOMY
from pybiomass.io.sheets.rows import FORMULA_START
from pybiomass.io.text import as_text
from pybiomass.mass.model import Model
from pybiomass.mass.taxa import find_taxon
from pybiomass.measuring.columns import column_or_missing
from pybiomass.measuring.flags import flag
from pybiomass.measuring.thumbnails import OUTLINE_STEPS
from pybiomass.reporting.page import is_simulated
from pybiomass.reporting.review import doubts
from pybiomass.reporting.review.likeness import traits
from pybiomass.reporting.review.views import chosen_views

_SCRIPTS = ["corrections.js", "storage.js", "cards.js", "page.js"]
_SIZE_UNITS = {"area_mm2": "mm²", "area_px": "px", "length_mm": "mm", "body_length_mm": "mm"}  # the first is shown


@dataclass(frozen=True, eq=False, kw_only=True)
class Review:
    specimens: pd.DataFrame
    left_out: pd.DataFrame  # the specimens that the corrections leave out, as they would be without those
    frames: pd.DataFrame  # standardized, and of both
    taxon: str  # the column
    model: Model
    estimates: pd.DataFrame  # a row for each of `specimens`
    corrections: Corrections | None
    folder: Path  # of the results
    sheet_path: Path  # where the next run will look for the corrections


def write_review(review: Review, path: Path, workers: int | None) -> None:
    here = files(__package__)
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    html = environment.from_string((here / "page.html").read_text("utf-8")).render(
        name=review.folder.absolute().name,
        simulated=is_simulated(review.specimens),
        style=(here / "page.css").read_text("utf-8"),
        script="\n".join((here / name).read_text("utf-8") for name in _SCRIPTS),
        data=_page_data(review, workers),
    )
    path.write_bytes(html.encode(errors="replace"))


def _page_data(review: Review, workers: int | None) -> dict[str, Any]:
    animals = pd.concat([review.specimens, review.left_out], ignore_index=True)
    animals["specimen"] = as_text(animals["specimen"])
    views = chosen_views(animals, review.frames, workers)
    size = next((name for name in _SIZE_UNITS if column_or_missing(animals, name).notna().any()), "area_px")
    return {
        "project": hashlib.sha256(os.fsencode(review.folder.resolve())).hexdigest(),
        "written": time.time_ns() // 1_000_000,
        "sheetPath": str(review.sheet_path.absolute()),
        "sizeUnit": _SIZE_UNITS[size],
        "massUnit": review.model.unit or "",
        "oddMass": doubts.ODD_MASS,
        "outlineSteps": OUTLINE_STEPS,
        "formulaStart": FORMULA_START,
        "taxonColumns": _taxon_columns(review),
        "sheet": _sheet(review.corrections),
        "animals": _animals(review, animals, views, size),
    }


# Animals


def _animals(review: Review, animals: pd.DataFrame, views: pd.DataFrame, size: str) -> list[dict[str, Any]]:
    """The most doubtful first, and those that are left out last."""
    names = animals["specimen"]
    found = _doubts(review, views)
    estimates = review.estimates.reset_index(drop=True)
    table = _identities(review.frames).reindex(names).reset_index(names="name")
    table = table.assign(
        taxon=as_text(column_or_missing(animals, review.taxon)),
        isGuess=flag(animals, "flag_identified"),
        sample=as_text(column_or_missing(animals, "sample")),
        size=_rounded(column_or_missing(animals, size)),
        mass=_rounded(column_or_missing(animals, review.model.response)),
        estimate=_rounded(estimates["pred_median"]),
        nRuns=column_or_missing(animals, "n_runs"),
    )
    named = found.dropna(subset="text").sort_values("score", ascending=False, kind="stable")
    doubts_of = _lists(named.index, _records(named[["kind", "text", "meaning"]]))
    views_of = _lists(views["specimen"], _view_records(views))
    records = [
        record | {"doubts": doubts_of[row], "views": views_of[record["name"]]}
        for row, record in enumerate(_records(table))
    ]
    scores = found["score"].groupby(level=0).sum().reindex(table.index, fill_value=-1)
    return [records[row] for row in scores.sort_values(ascending=False, kind="stable").index]


def _identities(frames: pd.DataFrame) -> pd.DataFrame:
    """How a sheet names each animal, so that it is found beside other exports and after a move."""
    animals = animal_names(frames).set_index("specimen")
    written = {name: str(fingerprint) for name, fingerprint in fingerprints(frames).items()}
    return pd.DataFrame({"specimen": animals["own_name"], "export": animals["label"], "fingerprint": written})


def _doubts(review: Review, views: pd.DataFrame) -> pd.DataFrame:
    specimens = review.specimens.reset_index(drop=True)
    estimates = review.estimates.reset_index(drop=True)
    own_traits = traits(specimens, _colours(views).reindex(as_text(specimens["specimen"])))
    found = [
        doubts.flag_doubts(specimens.assign(**estimates.filter(regex="^flag_"))),
        doubts.mass_doubts(specimens, estimates, review.model.response),
        doubts.taxon_doubts(own_traits, labels_of(specimens, review.taxon), flag(specimens, "flag_taxon_corrected")),
        doubts.identification_doubts(specimens),
    ]
    return pd.concat(found)


def _colours(views: pd.DataFrame) -> pd.DataFrame:
    drawn = views.drop_duplicates("specimen").set_index("specimen")["thumbnail"].dropna()
    colours = {name: thumbnail.colour for name, thumbnail in drawn.items() if thumbnail.colour is not None}
    return pd.DataFrame(list(colours.values()), list(colours), ["red", "green", "blue"], dtype=float)


def _view_records(views: pd.DataFrame) -> list[dict[str, Any]]:
    records = _records(views.drop(columns="specimen").astype({"camera": "str"}))
    for record in records:
        thumbnail = record.pop("thumbnail", None)
        if thumbnail is not None:
            record.update(webp=thumbnail.webp, outline=thumbnail.outline)
    return records


def _rounded(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers)).map(lambda number: float(f"{number:.5g}"))


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A dict for each row, without its missing cells."""
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return [{str(name): cell for name, cell in row.items() if cell is not None} for row in rows]


def _lists[Item](keys: pd.Series | pd.Index, items: list[Item]) -> dict[Any, list[Item]]:
    lists = defaultdict(list)
    for key, item in zip(keys, items, strict=True):
        lists[key].append(item)
    return lists


# The corrections so far


def _taxon_columns(review: Review) -> list[str]:
    """The columns of a sheet that change the taxon which the page shows. The page writes to the first."""
    own = plain_name(review.taxon)
    if own not in TAXONOMY or own == "taxon":
        return ["taxon"]
    return ["taxon", own] if review.taxon == find_taxon(review.specimens) else [own]


def _sheet(corrections: Corrections | None) -> dict[str, Any]:
    """Each row's `cells` as they are to be saved again, and the `animal`, `run` and `frame` that it was matched to."""
    if corrections is None:
        return {"targets": TARGETS, "changes": ["exclude"], "others": [], "rows": []}
    rows = corrections.lasting_rows
    cells = _records(rows.apply(_as_cells)) if len(rows) else []
    matches = _records(corrections.matches[["animal", "run", "frame", "problem"]])
    changes = corrections.sheet.changes
    return {
        "targets": TARGETS,
        "changes": changes,
        "others": rows.columns.difference([*TARGETS, *changes, "reason", "fingerprint"], sort=False).tolist(),
        "rows": [match | {"cells": own} for match, own in zip(matches, cells, strict=True)],
    }


def _as_cells(column: pd.Series) -> pd.Series:
    if pd.api.types.is_bool_dtype(column):
        return column.map({True: "yes", False: "no"})
    return as_text(column)
