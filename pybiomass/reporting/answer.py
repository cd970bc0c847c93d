"""The report's first section: the totals."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from pybiomass.io.text import as_text
from pybiomass.mass.model import Model
from pybiomass.reporting.blocks import Block, Section, count, lead, number, span, table, text, words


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


def answer(model: Model, total: GrandTotal, tables: list[pd.DataFrame]) -> Section:
    animals = total.count("n")
    weighed = total.count("n_weighed")
    estimated = animals - weighed - total.count("n_no_estimate")
    how = (
        f"Of the {animals:,} animals, {weighed:,} were weighed and count at their weight, "
        f"and {estimated:,} are estimated."
    )
    blocks: list[Block] = [lead(_headline(model, total)), text(how)]
    return Section("The answer", blocks + [_totals_table(totals, model.unit) for totals in tables])


def _headline(model: Model, total: GrandTotal) -> str:
    if pd.isna(total.biomass):
        return f"None of the {total.count('n'):,} animals has an estimate."
    amount = f"{number(total.biomass)} {model.unit or f'units of {model.response}'}"
    if "mass_type" in model.conditions:
        amount += f" {model.conditions['mass_type']} mass"
    if total.lower < total.upper:
        amount += f" (95% interval {number(total.lower)} to {number(total.upper)})"
    return f"The {total.count('n') - total.count('n_no_estimate'):,} animals come to {amount}."


def _totals_table(totals: pd.DataFrame, unit: str | None) -> Block:
    keys = list(totals.columns[: totals.columns.get_loc("n")])
    rows = totals.assign(**{key: as_text(totals[key]).fillna("(unknown)") for key in keys})
    columns = words(*keys) | {"n": ("animals", count), "n_weighed": ("weighed", count)}
    if totals["n_no_estimate"].any():
        columns["n_no_estimate"] = ("no estimate", count)
    for lower in totals.filter(regex="^biomass_lower").columns:
        estimate = lower.replace("_lower", "")
        rows[lower] = span(totals, lower, lower.replace("lower", "upper"))
        columns[estimate] = (_heading(estimate, unit), number)
        columns[lower] = ("95% interval", format)
    return table(rows, f"Totals by {' and '.join(keys)}.", columns)


def _heading(column: str, unit: str | None) -> str:
    if column.endswith("_m2"):
        return f"density ({unit or ''}/m²)"
    title = "whole sample" if "whole" in column else "biomass"
    return f"{title} ({unit})" if unit else title
