"""The weights sheet, matched to the imaged specimens.

reading.py holds `read_weights`, which takes these steps:

| step | file |
|---|---|
| find the columns of names, weights and batches, and the unit | headers.py, units.py |
| read a row for each name on the sheet | rows.py |
| match those names to the imaged specimens | matching.py |
| find the weights that cannot be used | problems.py |

To add a column to the sheet, start at the top of headers.py.
"""

from pybiomass.io.weights.matching import match_names
from pybiomass.io.weights.reading import WEIGHT_COLUMNS, Weights, read_weights
from pybiomass.io.weights.units import MG_PER_UNIT

__all__ = ["MG_PER_UNIT", "WEIGHT_COLUMNS", "Weights", "match_names", "read_weights"]
