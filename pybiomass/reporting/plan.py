"""The report's section on what to weigh next."""

from __future__ import annotations

import pandas as pd

from pybiomass.io import plans
from pybiomass.reporting.blocks import Block, Columns, Section, count, table, text


def plan_section(sheet: pd.DataFrame, sentences: list[str], file_name: str) -> Section:
    blocks: list[Block] = [text(*sentences)]
    if not sheet.empty:
        blocks.append(text(f"The animals are listed in {file_name}. Type in their weights, and give it as `masses`."))
    if not sheet.empty and plans.TAXON in sheet:
        rows = sheet[plans.TAXON].fillna("(unknown)").value_counts().reset_index()
        columns: Columns = {plans.TAXON: ("taxon", str), "count": ("animals to weigh", count)}
        blocks.append(table(rows, "The plan, by taxon.", columns))
    return Section("What to weigh next", blocks)
