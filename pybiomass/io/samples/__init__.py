"""The sample sheet: how much of each sample was imaged, and how much ground it covers."""

from pybiomass.io.samples.reading import SAMPLE_HEADERS, read_samples

__all__ = ["SAMPLE_HEADERS", "read_samples"]
