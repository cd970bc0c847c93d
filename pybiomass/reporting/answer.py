"""The report's first section: the biomass of each site and sample, which is what a user would publish."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from pybiomass.io.text import as_text
from pybiomass.mass.model import Model
from pybiomass.mass.scoring import Score
from pybiomass.plots.totals import plot_totals
from pybiomass.reporting.blocks import Block, Columns, Section, count, figures, lead, number, span, table, text, words
from pybiomass.stats.columns import numbers_or_missing


@dataclass(frozen=True)
class GrandTotal:
    """The one row of `totals` for all the animals."""

    row: pd.Series
    biomass: float
    lower: float
    upper: float

    @classmethod
    def of(cls, totals: pd.DataFrame) -> GrandTotal:
        row = totals.iloc[0]
        biomass, lower, upper = row.filter(regex="^biomass").iloc[:3]  # of the imaged animals, whatever the unit
        return cls(row, biomass, lower, upper)

    def count(self, name: str) -> int:
        return int(self.row[name])


class Results(NamedTuple):
    total: GrandTotal
    by_sample: pd.DataFrame | None  # from `totals`; None where no samples are named
    by_site: pd.DataFrame | None  # from `sample_means`; None where no site has replicate samples
    others: list[pd.DataFrame]  # from `totals`, by any other columns


def answer(model: Model, specimens: pd.DataFrame, results: Results, score: Score | None) -> Section:
    blocks: list[Block] = [lead(_headline(model, results))]
    if score is not None and score.contradiction is not None:
        blocks.insert(0, lead(f"{score.verdict} Do not use these totals."))
    blocks.append(text(_counts(results.total), *_basis(model, specimens), *model.caveats()))
    if results.by_site is not None:
        blocks += _site_blocks(results.by_site, model.unit)
    if results.by_sample is not None:
        if len(results.by_sample) > 1 and results.by_sample.filter(regex="^biomass").notna().any(axis=None):
            blocks.append(figures((plot_totals(results.by_sample), "Each sample, with its 95% interval.")))
        blocks.append(_totals_table(results.by_sample, model.unit))
    return Section("The answer", blocks)


def further_totals(model: Model, results: Results) -> Section:
    return Section("Further totals", [_totals_table(totals, model.unit) for totals in results.others])


def _headline(model: Model, results: Results) -> str:
    total = results.total
    if pd.isna(total.biomass):
        return f"None of the {total.count('n'):,} animals has an estimate."
    kind = f" {model.conditions['mass_type']} mass" if "mass_type" in model.conditions else ""
    samples = pd.DataFrame([total.row]) if results.by_sample is None else results.by_sample
    estimate, lower, upper = samples.filter(regex="^biomass").columns[-3:]  # scaled up, where there is a sample sheet
    unit = (model.unit or f"units of {model.response}") + ("/m²" if estimate.endswith("_m2") else "")

    if len(samples) > 1:
        sentence = f"The {len(samples):,} samples have from {_range(samples[estimate])} {unit}{kind}"
        if "n_per_m2" in samples:
            sentence += f", and from {_range(samples['n_per_m2'])} individuals per m²"
        return f"{sentence}."

    row = samples.iloc[0]
    amount = f"{number(row[estimate])} {unit}{kind}"
    if row[lower] < row[upper]:
        amount += f" (95% interval {number(row[lower])} to {number(row[upper])})"
    if "n_per_m2" in row:
        return f"The sample has {amount}, and {number(row['n_per_m2'])} individuals per m²."
    if "whole" in estimate:
        return f"The whole sample comes to {amount}."
    return f"The {total.count('n') - total.count('n_no_estimate'):,} animals come to {amount}."


def _range(values: pd.Series) -> str:
    return f"{number(values.min())} to {number(values.max())}"


def _counts(total: GrandTotal) -> str:
    animals = total.count("n")
    weighed = total.count("n_weighed")
    lacking = total.count("n_no_estimate")
    estimated = animals - weighed - lacking
    how = f"{weighed:,} were weighed and count at their weight, and {estimated:,} are estimated"
    rest = f" The other {lacking:,} cannot be estimated, and the totals lack them." if lacking else ""
    return f"Of the {animals:,} animals, {how}.{rest}"


def _basis(model: Model, specimens: pd.DataFrame) -> list[str]:
    """The kind of mass and the scale, which a reader needs to compare these figures with others."""
    if "mass_type" in model.conditions:
        sentences = [f"The kind of mass is {model.conditions['mass_type']}."]
    else:
        sentences = ["The kind of mass (dry, ash-free or wet) was not stated; it is that of the model's weights."]
    scales = pd.Series(numbers_or_missing(specimens, "px_per_mm")).dropna()
    if scales.nunique() > 1:
        sentences.append(f"The scale is from {_range(scales)} px/mm.")
    elif len(scales) or "px_per_mm" in model.conditions:
        sentences.append(f"The scale is {scales.iloc[0] if len(scales) else model.conditions['px_per_mm']:.4g} px/mm.")
    elif any("px" in name for name in model.predictors(specimens)):
        sentences.append("No scale (px/mm) was given, so sizes are in pixels, and hold for this camera alone.")
    return sentences


def _site_blocks(means: pd.DataFrame, unit: str | None) -> list[Block]:
    keys = list(means.columns[: means.columns.get_loc("n_samples")])
    mean, lower, upper = means.filter(regex="^mean").columns
    rows = _with_text_keys(means, keys).assign(span=span(means, lower, upper))
    columns = words(*keys) | {"n_samples": ("samples", count)}
    columns[mean] = (f"mean ({unit or ''}{'/m²' if mean.endswith('_m2') else ''})", number)
    columns |= {"span": ("95% interval", format), "n_per_m2": ("individuals per m²", number)}
    columns["n_per_sample"] = ("individuals per sample", number)
    caption = f"Means of the samples by {' and '.join(keys)}. The interval includes the variation between samples."
    blocks: list[Block] = [table(rows, caption, columns)]
    if means[mean].notna().any():
        blocks.insert(0, figures((plot_totals(means), "The mean of each site's samples, with its 95% interval.")))
    return blocks


def _totals_table(totals: pd.DataFrame, unit: str | None) -> Block:
    keys = list(totals.columns[: totals.columns.get_loc("n")])
    rows = _with_text_keys(totals, keys)
    columns: Columns = words(*keys)
    for lower in reversed(totals.filter(regex="^biomass_lower").columns):  # densities first
        estimate = lower.replace("_lower", "")
        rows[lower] = span(totals, lower, lower.replace("lower", "upper"))
        columns[estimate] = (_heading(estimate, unit), number)
        columns[lower] = ("95% interval", format)
        columns["n_per_m2"] = ("individuals per m²", number)
    columns |= {"n": ("animals", count), "n_weighed": ("weighed", count)}
    if totals["n_no_estimate"].any():
        columns["n_no_estimate"] = ("no estimate", count)
    return table(rows, f"Totals by {' and '.join(keys)}.", columns)


def _with_text_keys(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return rows.assign(**{key: as_text(rows[key]).fillna("(unknown)") for key in keys})


def _heading(column: str, unit: str | None) -> str:
    if column.endswith("_m2"):
        return f"biomass ({unit or ''}/m²)"
    title = "whole sample" if "whole" in column else "imaged animals"
    return f"{title} ({unit})" if unit else title
