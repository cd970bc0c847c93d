"""Which sample each animal is from, as the argument `sample_from` says.

| step | file |
|---|---|
| read the argument, and take each source's values | sources.py |
| find a sample in an animal's folders or name | patterns.py, addresses.py |
| read a sheet of specimens and their samples | sheet.py |
| put the samples into the specimens table, and keep namesakes apart | assigning.py |
| find the source that would match a sample sheet | suggesting.py |
"""

from pybiomass.io.sample_sources.assigning import Assigned, with_samples
from pybiomass.io.sample_sources.sources import HOW_TO_GIVE_SAMPLES, Animals, SampleFrom, Sources
from pybiomass.io.sample_sources.suggesting import suggestion

__all__ = ["HOW_TO_GIVE_SAMPLES", "Animals", "Assigned", "SampleFrom", "Sources", "suggestion", "with_samples"]
