"""The samples that the sources give, put into the specimens table."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import reduce

import pandas as pd

from pybiomass.errors import InputError, inform, listed, warn
from pybiomass.io.exports.animals import SEASON_GAP
from pybiomass.io.exports.layout import labels_of_exports
from pybiomass.io.sample_sources.patterns import ABOVE, HOLDER
from pybiomass.io.sample_sources.sources import Animals, Found, Sources
from pybiomass.io.samples import PART
from pybiomass.io.samples.names import GIVEN_NAME, comparable, occasions_of, recurring, told_apart
from pybiomass.io.text import as_text, key, missing_text, one_case

_MOST_NAMED = 20


@dataclass(frozen=True, eq=False)
class Assigned:
    """The animals with their samples' plain names. The weights sheet may fill the gaps, before `finished`."""

    specimens: pd.DataFrame
    sources: Sources
    animals: Animals
    folder_above: pd.Series | None  # where the sample is a folder; another such folder is as another export

    def finished(self, specimens: pd.DataFrame, left_out: Collection[str] = ()) -> pd.DataFrame:
        """The same rows, in which no two samples share a name. Those with no sample are named, unless `left_out`."""
        given = as_text(specimens["sample"]) if "sample" in specimens else missing_text(specimens.index)
        self._check_some_are_found(given)
        given = one_case(given, "samples")
        # On a weights sheet, a date may be that of the weighing.
        occasions = occasions_of(specimens if self.sources.is_own_column else self.specimens)
        if self.folder_above is not None:
            occasions["export"] = self.folder_above
        telling = occasions.drop(columns=self.sources.pooled, errors="ignore")
        names = told_apart(given, telling.drop(columns="export", errors="ignore"))
        if "export" in telling:
            names = self._with_exports_apart(names, telling, specimens.get(PART))

        stays = ~specimens["specimen"].isin(left_out)
        self._say_what_was_found(specimens["specimen"][stays], given[stays], names[stays])
        specimens = specimens.assign(sample=names)
        is_reused = pd.Series(False, given.index)
        for _, values in [*occasions.items(), *occasions_of(specimens).items()]:
            is_reused |= recurring(given, values)
        return specimens.assign(**{GIVEN_NAME: given.where(is_reused)}) if is_reused.any() else specimens

    def _with_exports_apart(self, names: pd.Series, occasions: pd.DataFrame, parts: pd.Series | None) -> pd.Series:
        """One sample may have been imaged in several exports: if its date is known, or each export has another part."""
        exports = occasions["export"]
        of_parts = names if parts is None else names + "/" + as_text(parts).fillna("")
        is_reused = recurring(of_parts, exports).groupby(names).transform("any").eq(True)
        is_dated = pd.Series(False, names.index)
        if "date" in occasions:
            is_dated = occasions["date"].notna().groupby(names).transform("all").eq(True)
        if (is_reused & is_dated).any() and not any("date" in key(word) for word in self.sources.words):
            warn(
                f"The samples {listed(names[is_reused & is_dated].unique())} are each in several exports, and are "
                "taken to be one, since their date is the same. If they are not, add 'export' to `sample_from`."
            )
        return told_apart(names, exports.where(is_reused & ~is_dated).to_frame("export"))

    def _check_some_are_found(self, given: pd.Series) -> None:
        if given.isna().all():
            examples = listed(("/".join(address[-4:]) for address in self.animals.addresses), 2)
            raise InputError(
                f"No animal gets a sample from {self.sources.description} (`sample_from`). "
                f"Their folders and names end such as {examples}."
            )

    def _say_what_was_found(self, specimens: pd.Series, given: pd.Series, names: pd.Series) -> None:
        first = names.first_valid_index()
        if not self.sources.is_own_column and first is not None:
            inform(
                f"By {self.sources.description}, the animals are from {names.nunique():,} samples: "
                f"{listed(names.dropna().unique())}. '{specimens[first]}' is from '{names[first]}'."
            )
        if names.hasnans:
            warn(f"{names.isna().sum():,} animals get no sample: {listed(specimens[names.isna()], _MOST_NAMED)}.")
        is_renamed = names.notna() & (names != given)
        if is_renamed.any():
            new_names = listed(names[is_renamed].unique())
            warn(
                f"The samples {listed(given[is_renamed].unique())} are found at several sites, on several dates, or in "
                f"several exports or folders, and are taken to be different ones: {new_names}. "
                "If each is one sample, add 'any site', 'any date' or 'any export' to `sample_from`."
            )
        if not self.sources.pooled:
            _warn_of_later_imaging(specimens, names, self.animals.frames)


def with_samples(animals: Animals, sources: Sources) -> Assigned:
    specimens = animals.specimens
    if sources.is_own_column:
        return Assigned(specimens, sources, animals, None)
    found = sources.found(animals)
    pieces = [as_text(each.columns[name]) for each in found for name in each.in_name]
    columns = {str(name): values for each in found for name, values in each.columns.items() if name != "sample"}
    if pieces:
        columns["sample"] = reduce(lambda name, piece: name + "_" + piece, pieces)
    above = columns.pop(ABOVE, None)
    columns.pop(HOLDER, None)

    specimens = _without_folders_as_taxa(specimens, found)
    if any(word.casefold() == "sample" for word in sources.words):  # it is a piece of the new name
        specimens = specimens.drop(columns="sample", errors="ignore")
    for name, values in columns.items():
        specimens = _with_column(specimens, name, values)
    return Assigned(specimens, sources, animals, None if above is None else _labels(above))


def _labels(folders: pd.Series) -> pd.Series:
    distinct = folders.unique().tolist()
    return folders.map(dict(zip(distinct, labels_of_exports(distinct), strict=True))).astype("str")


def _without_folders_as_taxa(specimens: pd.DataFrame, found: list[Found]) -> pd.DataFrame:
    """The folder that holds an animal was taken for its taxon, and may now turn out to be its sample or part."""
    if "taxon" not in specimens:
        return specimens
    taxa = comparable(as_text(specimens["taxon"]))
    is_no_taxon = pd.Series(False, specimens.index)
    for each in found:
        for name in each.columns.columns.intersection([*each.in_name, PART, HOLDER]):
            is_no_taxon |= comparable(as_text(each.columns[name])) == taxa
    if is_no_taxon.any():
        inform(f"{listed(specimens['taxon'][is_no_taxon].unique())} say where animals are from, and are no taxa.")
    return specimens.assign(taxon=specimens["taxon"].mask(is_no_taxon))


def _with_column(specimens: pd.DataFrame, name: str, values: pd.Series) -> pd.DataFrame:
    """What the table had fills the gaps, and is kept under another name if it differs."""
    if name not in specimens or specimens[name].isna().all():
        return specimens.assign(**{name: values})
    before = specimens[name]
    differs = before.notna() & values.notna() & (comparable(as_text(before)) != comparable(as_text(values)))
    if differs.any():
        warn(
            f"`sample_from` gives another `{name}` for {listed(specimens['specimen'][differs])}; the one that they had "
            f"is kept as `{name}_frames`."
        )
        specimens = specimens.assign(**{f"{name}_frames": before})
    return specimens.assign(**{name: values.combine_first(before)})


def _warn_of_later_imaging(specimens: pd.Series, samples: pd.Series, frames: pd.DataFrame | None) -> None:
    """One export may grow all season, and a name be used again with nothing but the time to show it."""
    if frames is None or "time" not in frames or frames["time"].isna().all():
        return
    starts = frames["time"].groupby(frames["specimen"]).min().reindex(specimens).set_axis(samples.index)
    pauses = starts.sort_values().groupby(samples).diff()
    resumed = samples[pauses.reindex(samples.index) > SEASON_GAP].unique()
    if len(resumed):
        warn(
            f"The animals of {listed(resumed)} were imaged more than {SEASON_GAP.days} days apart, and are taken to be "
            "one sample each. If a name was used for two samples, give each its collection date."
        )
