"""Making the changes that a corrections sheet asks for."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, inform, listed, warn
from pybiomass.io.corrections import Corrections
from pybiomass.io.corrections.changes import warn_of_rows
from pybiomass.io.corrections.reading import is_size, plain_name
from pybiomass.io.exports.exclusions import is_excluded
from pybiomass.io.headers.marks import yes_or_no
from pybiomass.io.sheets import TAXONOMY
from pybiomass.io.text import as_text, missing_text, spelled_as_in
from pybiomass.measuring.columns import BODY_COLUMNS, IN_MILLIMETRES, SIZE_COLUMNS, column_or_missing, millimetre_name
from pybiomass.measuring.flags import AREA_TOLERANCE, area_outliers, flag, track_codes

APPLIED = "applied"  # how the outcome of a row that took effect starts

_HIGHER_RANKS = ("genus", "family", "order")  # from the lowest up
_WEIGHTS = ["mass_mg", "mass_below_mg", "batch_mass_mg"]
_ROUNDING = 0.01  # by which a size in pixels and the same in millimetres may differ


def without_excluded_parts(frames: pd.DataFrame, corrections: Corrections) -> pd.DataFrame:
    """The frames that are not left out singly or with their run. An animal that has no others keeps them, blank."""
    excluded = is_excluded(frames, corrections.excluded_parts)
    if not excluded.any():
        return frames
    by_animal = excluded.groupby(frames["specimen"])
    has_none_left = by_animal.transform("all")
    if has_none_left.any():
        warn(
            f"{corrections.sheet.name} leaves out every frame of {listed(frames['specimen'][has_none_left].unique())}. "
            "Such an animal is counted, but has no size. To leave it out too, give no run or frame on its row."
        )
    frames = frames.copy()
    frames.loc[has_none_left, frames.columns.intersection([*SIZE_COLUMNS, "position_px"])] = np.nan
    kept = frames[~excluded | has_none_left]

    if "flag_area_outlier" in kept:  # a frame may have been out of line only with those that are now left out
        affected = kept[by_animal.transform("any")[kept.index]]
        kept.loc[affected.index, "flag_area_outlier"] = area_outliers(affected, track_codes(affected), AREA_TOLERANCE)
    return kept.reset_index(drop=True)


def corrected(specimens: pd.DataFrame, corrections: Corrections) -> pd.DataFrame:
    """A finished specimens table, with the sheet's changes and without the animals that it leaves out."""
    specimens = specimens[~specimens["specimen"].isin(corrections.left_out)].reset_index(drop=True)
    if specimens.empty:
        raise InputError(f"{corrections.sheet.name} leaves out every animal.")
    names = corrections.sheet.rows["specimen"]
    warn_of_rows(corrections.sheet.name, names, _why_without_effect(specimens, corrections), "not applied, because")

    changes = corrections.by_animal.drop(columns="exclude").reindex(specimens["specimen"]).reset_index(drop=True)
    changes = changes.dropna(axis=1, how="all")
    specimens = _with_taxa(specimens, changes.filter(TAXONOMY))
    if "sample" in changes:
        specimens = _with_samples(specimens, changes["sample"])
    if "insist" in changes:
        before = yes_or_no(column_or_missing(specimens, "insist"))
        specimens["insist"] = changes["insist"].fillna(before).fillna(False).astype(bool)
    specimens = _with_sizes(specimens, changes[[name for name in changes.columns if is_size(name)]])

    parts = corrections.excluded_parts.set_index("specimen").dropna(axis=1, how="all")
    return specimens.drop(columns=parts.columns, errors="ignore").join(parts, on="specimen")


def outcomes(specimens: pd.DataFrame, corrections: Corrections) -> pd.Series:
    """What became of each row of the sheet, given the `specimens` that it led to."""
    matches = corrections.matches
    is_moot = matches["animal"].isin(corrections.left_out) & ~corrections.sheet.rows["exclude"].fillna(False)
    causes = matches["problem"].fillna(_why_without_effect(specimens, corrections))
    causes = causes.mask(causes.isna() & is_moot, "the animal is left out")
    return ("not applied: " + causes).fillna(f"{APPLIED}, but " + matches["doubt"]).fillna(APPLIED)


def _why_without_effect(specimens: pd.DataFrame, corrections: Corrections) -> pd.Series:
    """For each row of the sheet that matches one of `specimens`, what the table lacks for it; missing if nothing."""
    rows = corrections.applied
    animals = specimens.set_axis(as_text(specimens["specimen"]))
    rows = rows[rows["animal"].isin(animals.index)]
    animals = animals[~animals.index.duplicated()].loc[rows["animal"]].set_axis(rows.index)

    causes = missing_text(corrections.matches.index)
    for name in filter(is_size, corrections.sheet.changes):
        cause = f"the animal has no '{name}' to replace"
        if name in map(millimetre_name, SIZE_COLUMNS):
            cause = f"'{name}' needs the scale, `px_per_mm`"
        causes[rows.index[rows[name].notna() & ~_can_take(animals, name)]] = cause
    if "insist" in rows:
        is_unweighed = animals.filter(_WEIGHTS).isna().all(axis=1)
        causes[rows.index[rows["insist"].fillna(False) & is_unweighed]] = "there is no usable weight to insist on"
    return causes


def _column_named(specimens: pd.DataFrame, name: str) -> str | None:
    """The table's own header for a column, such as 'Length (mm)' for length_mm."""
    if name in specimens:
        return name
    return next((header for header in specimens.columns if plain_name(header) == name), None)


# Taxa and samples


def _with_taxa(specimens: pd.DataFrame, changes: pd.DataFrame) -> pd.DataFrame:
    """The sheet's `taxon` goes to the column that models take for it, which may be called `species` or `family`."""
    if changes.columns.empty:
        return specimens
    columns = _taxon_columns(specimens)
    main = columns[0] if columns else "taxon"
    _check_one_taxon_each(specimens["specimen"], changes, plain_name(main))
    is_corrected = pd.Series(False, specimens.index)
    # A new taxon resets the ranks above it, so any of those that are given come after it.
    for name in sorted(changes.columns, key=lambda name: name not in ("taxon", plain_name(main))):
        column = main if name == "taxon" else _column_named(specimens, name) or name
        followers = [other for other in columns if other != main] if column == main else []
        specimens = _relabelled(specimens, column, changes[name], followers)
        is_corrected |= changes[name].notna()
    return specimens.assign(flag_taxon_corrected=is_corrected)


def _check_one_taxon_each(names: pd.Series, changes: pd.DataFrame, main: str) -> None:
    differ = changes.filter({"taxon", main}).nunique(axis=1) > 1
    if differ.any():
        raise InputError(
            f"The corrections give {listed(names[differ])} a 'taxon' and another '{main}', though '{main}' is the "
            "column that holds the taxon here. Keep one of the two."
        )


def _taxon_columns(specimens: pd.DataFrame) -> list[str]:
    """Those that name some taxon, in the order in which models prefer them. A numeric `order` is that of weighing."""
    found = [_column_named(specimens, name) for name in TAXONOMY]
    filled = [column for column in found if column is not None and specimens[column].notna().any()]
    return [
        name for name in filled if plain_name(name) != "order" or not pd.api.types.is_numeric_dtype(specimens[name])
    ]


def _with_samples(specimens: pd.DataFrame, samples: pd.Series) -> pd.DataFrame:
    column = _column_named(specimens, "sample") or "sample"
    site = _column_named(specimens, "site")
    specimens = _relabelled(specimens, column, samples, [] if site is None else [site])
    return specimens.assign(flag_sample_corrected=samples.notna())


def _relabelled(specimens: pd.DataFrame, column: str, labels: pd.Series, followers: list[str]) -> pd.DataFrame:
    """`column` with the `labels` that are given. The `followers` described the old label, and go with it.

    A higher rank or a site is then taken from the other animals that have the new label, if they agree.
    """
    before = as_text(column_or_missing(specimens, column))
    labels = spelled_as_in(labels, before)
    unseen = labels[labels.notna() & ~labels.isin(before)].unique()
    if len(unseen) and before.notna().any():
        inform(f"The corrections bring new values of '{column}', which no other animal has: {listed(unseen)}.")
    specimens = specimens.assign(**{column: labels.fillna(before)})

    is_changed = labels.notna() & (labels != before)
    for follower in followers:
        inherited = missing_text(specimens.index)
        if plain_name(follower) in (*_HIGHER_RANKS, "site"):
            of_others = as_text(specimens[follower])[~is_changed].groupby(before)
            inherited = labels.map(of_others.first()[of_others.nunique() == 1]).astype("str")
        own = as_text(specimens[follower])
        inherited = inherited.fillna(labels.where(labels.isin(own.dropna())))  # the label may itself be of that rank
        specimens[follower] = own.mask(is_changed & (before.notna() | own.isna()), inherited)
    return specimens


# Sizes


def _can_take(specimens: pd.DataFrame, name: str) -> pd.Series:
    if name in map(millimetre_name, SIZE_COLUMNS) and "px_per_mm" in specimens and name in specimens:
        return specimens["px_per_mm"].notna()
    return pd.Series(_column_named(specimens, name) is not None, specimens.index)


def _with_sizes(specimens: pd.DataFrame, changes: pd.DataFrame) -> pd.DataFrame:
    """A size in pixels also changes the one in millimetres, and the other way round."""
    sizes = {name: changes[name].where(_can_take(specimens, name)) for name in changes.columns}
    sizes = {name: values for name, values in sizes.items() if values.notna().any()}
    if not sizes:
        return specimens
    for in_pixels in SIZE_COLUMNS:
        sizes |= _in_both_units(specimens, sizes, in_pixels)

    specimens = specimens.assign(flag_size_corrected=pd.DataFrame(sizes).notna().any(axis=1))
    specimens = _without_outdated_bodies(specimens, sizes)
    for name, values in sizes.items():
        column = str(_column_named(specimens, name))
        specimens[column] = values.fillna(specimens[column])
    if "area_px" in sizes:
        specimens["flag_no_area"] = flag(specimens, "flag_no_area") & sizes["area_px"].isna()
    return specimens


def _without_outdated_bodies(specimens: pd.DataFrame, sizes: dict[str, pd.Series]) -> pd.DataFrame:
    """Where the area or a measure of the body is corrected, the outline was wrong, and so is the rest of that body.

    A model then goes by what was given, or else by the area.
    """
    is_outdated = pd.DataFrame(sizes).filter(["area_px", "filled_area_px", *BODY_COLUMNS]).notna().any(axis=1)
    bodies = specimens.filter([*BODY_COLUMNS, *map(millimetre_name, BODY_COLUMNS)])
    return specimens.assign(**bodies.mask(is_outdated, axis=0))


def _in_both_units(specimens: pd.DataFrame, sizes: dict[str, pd.Series], in_pixels: str) -> dict[str, pd.Series]:
    in_millimetres, power = IN_MILLIMETRES[in_pixels]
    has_both = all(name in specimens for name in (in_pixels, in_millimetres, "px_per_mm"))
    if not has_both or not (in_pixels in sizes or in_millimetres in sizes):
        return {}
    scale = specimens["px_per_mm"].astype(float) ** power
    none = pd.Series(np.nan, specimens.index)
    pixels = sizes.get(in_pixels, none)
    millimetres = sizes.get(in_millimetres, none)
    disagree = (millimetres * scale / pixels - 1).abs() > _ROUNDING
    if disagree.any():
        raise InputError(
            f"The corrections give {listed(specimens['specimen'][disagree])} an '{in_pixels}' and an "
            f"'{in_millimetres}' that disagree at their scale. Give one of the two."
        )
    return {in_pixels: pixels.fillna(millimetres * scale), in_millimetres: (pixels / scale).fillna(millimetres)}
