"""How like the others of its taxon each animal is, in size, shape, speed and colour.

Each trait has a Student t distribution in each taxon, placed by the median and the median absolute deviation, so that
the strays do not hide each other. The traits are taken to be independent. That is enough to put animals in order.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.measuring.flags import SD_PER_MAD

# For each trait, what an animal is called that has little of it, and much.
TRAIT_WORDS = {
    "size": ("small", "large"),
    "elongation": ("stout", "slender"),
    "raggedness": ("smooth", "ragged"),
    "speed": ("slow for its size", "fast for its size"),
    "lightness": ("dark", "pale"),
    "redness": ("green", "red"),
    "yellowness": ("blue", "yellow"),
}
_LEAST_IN_TAXON = 5
_PRIOR_ANIMALS = 8  # the weight that the spread within all taxa has in each taxon's own
_LEAST_SD = 0.04  # on the log scale; a smaller spread is that of measuring
_DEGREES_OF_FREEDOM = 4
_SPEED_POWER = 0.25  # of area: a body's terminal speed goes with about the square root of its length
_BLACK = 10  # added to each of red, green and blue, so that a black animal has no hue


def traits(specimens: pd.DataFrame, colours: pd.DataFrame) -> pd.DataFrame:
    """The columns of `TRAIT_WORDS`, on the log scale. `colours` has each specimen's red, green and blue."""
    unit, area = ("mm", "area_mm2") if _all_have(specimens, "area_mm2") else ("px", "area_px")
    names = [area, f"feret_{unit}", f"perimeter_{unit}", f"speed_{unit}_s", "length_mm"]
    values = specimens.reindex(columns=names).apply(pd.to_numeric, errors="coerce")
    log_area, log_feret, log_perimeter, log_speed, log_length = np.log(values.where(values > 0).to_numpy(float)).T
    red, green, blue = np.log(colours.to_numpy(float) + _BLACK).T
    columns = {
        "size": log_length if np.isnan(log_area).all() else log_area,
        "elongation": 2 * log_feret - log_area,
        "raggedness": log_perimeter - log_feret,
        "speed": log_speed - _SPEED_POWER * log_area,
        "lightness": (red + green + blue) / 3,
        "redness": red - green,
        "yellowness": (red + green) / 2 - blue,
    }
    return pd.DataFrame(columns, specimens.index)


def _all_have(specimens: pd.DataFrame, name: str) -> bool:
    return name in specimens and specimens[name].count() >= specimens.filter(["area_px"]).count().sum()


def likeness(values: pd.DataFrame, taxa: pd.Series) -> pd.DataFrame:
    """For each animal, its most extreme `trait` with the `z` of that, and the taxon that it is `most_like`.

    `log_odds` is for that taxon against its own. An animal with no taxon, or with one of too few, is held against all.
    """
    is_judged = taxa.map(taxa.value_counts()) >= _LEAST_IN_TAXON
    result = pd.DataFrame({"is_in_taxon": is_judged, "most_like": taxa, "log_odds": 0.0})
    everyone = pd.Series("all", values.index)
    z = _z_scores(values, everyone, *_centres_and_spreads(values, everyone))

    if is_judged.any():
        judged = values[is_judged]
        own = taxa[is_judged]
        centres, spreads = _centres_and_spreads(judged, own)
        z.loc[is_judged] = _z_scores(judged, own, centres, spreads)
        densities = np.column_stack(
            [_log_density(judged, centres.loc[name], spreads.loc[name]) for name in centres.index]
        )
        of_own = densities[np.arange(len(own)), centres.index.get_indexer(pd.Index(own))]
        result.loc[is_judged, "most_like"] = centres.index[densities.argmax(axis=1)]
        result.loc[is_judged, "log_odds"] = densities.max(axis=1) - of_own

    scores = z.fillna(0).to_numpy()
    extreme = np.abs(scores).argmax(axis=1)
    return result.assign(trait=values.columns[extreme], z=scores[np.arange(len(scores)), extreme])


def _centres_and_spreads(values: pd.DataFrame, groups: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each group. One that has too few values of a trait gets those of all the animals."""
    by_group = values.groupby(groups)
    counts = by_group.count()
    deviations = SD_PER_MAD * (values - by_group.transform("median")).abs()
    variances = counts * deviations.groupby(groups).median() ** 2 + _PRIOR_ANIMALS * deviations.median() ** 2
    spreads = (variances / (counts + _PRIOR_ANIMALS)) ** 0.5

    has_enough = counts >= _LEAST_IN_TAXON
    centre_of_all = values.median().where(values.count() >= _LEAST_IN_TAXON)
    spread_of_all = SD_PER_MAD * (values - centre_of_all).abs().median()
    centres = by_group.median().where(has_enough).fillna(centre_of_all)
    return centres, spreads.where(has_enough).fillna(spread_of_all).clip(lower=_LEAST_SD)


def _z_scores(values: pd.DataFrame, groups: pd.Series, centres: pd.DataFrame, spreads: pd.DataFrame) -> pd.DataFrame:
    return (values - centres.loc[groups].to_numpy()) / spreads.loc[groups].to_numpy()


def _log_density(values: pd.DataFrame, centre: pd.Series, spread: pd.Series) -> np.ndarray:
    """Apart from a constant, and without the traits that an animal lacks."""
    z = (values.to_numpy() - centre.to_numpy()) / spread.to_numpy()
    each = -(_DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(z**2 / _DEGREES_OF_FREEDOM) - np.log(spread.to_numpy())
    return np.nansum(each, axis=1)
