"""Made-up weights sheets and sample sheets as invertebrate laboratories keep them, each with what it means.

`WEIGHT_SHEETS` and `SAMPLE_SHEETS` list the records; `record.write(folder)` writes one and returns its path.
An ordinary sheet must be read with no help. Any other may be refused, but if it is read it must give the truth.
Where the truth (`mass_mg` or `fraction`) is None, refusal is the only right answer.
"""

from lab_sheets import common_samples, common_weights, rare_samples, rare_weights
from lab_sheets.building import SAMPLE_SHEETS, WEIGHT_SHEETS

__all__ = ["SAMPLE_SHEETS", "WEIGHT_SHEETS", "common_samples", "common_weights", "rare_samples", "rare_weights"]
