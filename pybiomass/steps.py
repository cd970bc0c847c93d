"""What each step of an analysis says that it did. The report's Methods paragraph is these sentences, in order."""

from __future__ import annotations

from functools import cache
from importlib import metadata
from typing import NamedTuple


class Work(NamedTuple):
    """A publication to cite."""

    citation: str  # as it stands in a sentence
    reference: str  # the rest of its entry in a list of references


class Step(NamedTuple):
    """One sentence, which is true of this run, and the works that it cites."""

    sentence: str
    works: tuple[Work, ...] = ()


BIODISCOVER = Work(
    "Ärje et al. 2020",
    "Automatic image-based identification and biomass estimation of invertebrates. "
    "Methods in Ecology and Evolution 11: 922–931.",
)
LME4 = Work(
    "Bates et al. 2015", "Fitting linear mixed-effects models using lme4. Journal of Statistical Software 67(1)."
)
SCIKIT_IMAGE = Work("van der Walt et al. 2014", "scikit-image: image processing in Python. PeerJ 2: e453.")
STATSMODELS = Work(
    "Seabold and Perktold 2010",
    "Statsmodels: econometric and statistical modeling with Python. "
    "Proceedings of the 9th Python in Science Conference.",
)


@cache
def with_version(distribution: str) -> str:
    """An installed library's name and version, such as "statsmodels 0.15.0"."""
    return f"{distribution} {metadata.version(distribution)}"
