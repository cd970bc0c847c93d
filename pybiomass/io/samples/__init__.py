"""The sample sheet: how much of each sample was imaged, and how much ground it covers.

reading.py reads it, names.py tells apart the samples that have one name, and matching.py finds an animal's row.
"""

from pybiomass.io.samples.parts import PART, whole_samples
from pybiomass.io.samples.reading import SAMPLE_HEADERS, read_samples

__all__ = ["PART", "SAMPLE_HEADERS", "read_samples", "whole_samples"]
