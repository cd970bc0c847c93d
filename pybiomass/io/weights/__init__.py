"""The weights sheet, matched to the imaged specimens.

reading.py holds `read_weights`, which takes these steps:

| step | file |
|---|---|
| find the column of weights, and that of names | mass_column.py, headers.py |
| read the weights, in mg | amounts.py |
| read a row for each name on the sheet | rows.py, batches.py |
| match those names to the imaged specimens | exports.py, ../matching.py |
| find the weights that cannot be used | problems.py |
| say what was read, and what was not | account.py |
| leave behind the columns that a weighing plan added | plans.py |

To add a column to the sheet, start at the top of headers.py.
"""

from pybiomass.io.headers.units import MG_PER_UNIT
from pybiomass.io.matching import match_names
from pybiomass.io.weights.batches import BatchArgument
from pybiomass.io.weights.headers import standard_names
from pybiomass.io.weights.reading import WEIGHT_COLUMNS, SheetOptions, Sheets, Weights, read_weights

__all__ = [
    "MG_PER_UNIT",
    "WEIGHT_COLUMNS",
    "BatchArgument",
    "SheetOptions",
    "Sheets",
    "Weights",
    "match_names",
    "read_weights",
    "standard_names",
]
