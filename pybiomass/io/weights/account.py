"""What the user is told of how the weights sheet was read."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import inform, listed, warn
from pybiomass.io.headers.marks import casts_doubt, doubted_rows
from pybiomass.io.samples.areas import is_area_header
from pybiomass.io.samples.fractions import is_fraction_header
from pybiomass.io.sheets import Sheet
from pybiomass.io.weights.mass_column import MassColumn, mass_like_columns


def say_what_was_read(sheet: Sheet, mass: MassColumn, units: list[str], kinds: list[str]) -> None:
    """Name the column, its unit and its kind. A data frame whose only mass is `mass_mg` left nothing to choose."""
    passed_over = [column.header for column in mass_like_columns(sheet) if column.header not in mass.headers]
    if sheet.has_types and mass.headers == ["mass_mg"] and not passed_over and not kinds:
        return
    source = " less ".join(f"'{header}'" for header in mass.headers)
    kind = f"{' and '.join(kinds)} masses" if kinds else "of a kind (dry, ash-free or wet) that it does not state"
    message = f"{sheet.name}: the weights are {source}, in {' and '.join(units)}. They are {kind}."
    if passed_over:
        message += f" Not used: {listed(passed_over)}."
    inform(message)
    if kinds == ["wet"]:
        warn(f"{sheet.name} gives wet masses ({source}), so estimates and totals from it are of wet mass too.")


def name_unused_columns(sheet: Sheet, rows: pd.DataFrame, headers: list[str]) -> None:
    """Warn of the notes, and of those `headers`, that look as if they should change the result, and do not."""
    for note in filter(casts_doubt, sheet.notes):
        warn(f"{sheet.name}: the note '{note}' is not acted on. To leave a weight out, use a column 'exclude'.")
    used = rows[rows["usable"]]
    for header in headers:
        is_doubted = doubted_rows(sheet.cells[header]).to_numpy()[used["sheet_row"]]
        if is_doubted.any():
            warn(
                f"{sheet.name}: the weights of {listed(used['specimen'][is_doubted])} are used as they stand, whatever "
                f"'{header}' says of them. To leave a weight out, write yes in a column 'exclude'."
            )
        if (is_fraction_header(header) or is_area_header(header)) and sheet.has_numbers(header):
            warn(f"{sheet.name}: totals take '{header}' only from the sample sheet (`samples`), and not from here.")
