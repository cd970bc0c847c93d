"""The scale on which a response is modelled, and the way back from it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from pybiomass.errors import InputError
from pybiomass.stats.expressions import Expression
from pybiomass.stats.language.syntax import Call, Constant, Node

_LOG_BASES = {"log": np.e, "log10": 10.0, "log2": 2.0, "log1p": np.e}
_PROBE = np.array([0.0, 1.0, -3.0, 7.0])  # at which the inside of a response is seen to be a straight line


@dataclass(frozen=True)
class Scale:
    """A response y is modelled as `link(slope * y + shift)`."""

    link: str = "I"  # a logarithm, "sqrt", or "I" for none
    slope: float = 1.0
    shift: float = 0.0

    @classmethod
    def of(cls, response: Expression) -> Scale:
        link, inside = _split_link(response.tree)
        if len(response.columns) == 1:
            values = replace(response, tree=inside).at(_PROBE)
            if values.shape == _PROBE.shape and np.isfinite(values).all():
                shift = float(values[0])
                slope = float(values[1]) - shift
                if slope > 0 and np.allclose(values, shift + slope * _PROBE):
                    return cls(link, slope, shift + 1 if link == "log1p" else shift)
        raise InputError(
            f"Predictions cannot be turned back from '{response.label}'. The response must be one column, "
            "or its log, log10, log2, log1p or sqrt. Make a new column for anything else."
        )

    @property
    def is_log(self) -> bool:
        return self.link in _LOG_BASES

    @property
    def is_plain_log(self) -> bool:
        """Whether it is a log with nothing added to the response first, so that its differences are ratios."""
        return self.is_log and self.shift == 0

    @property
    def is_linear(self) -> bool:
        """Whether the response's mean is its median, whatever the variance."""
        return self.link == "I"

    @property
    def log_factor(self) -> float:
        """Natural-log units in one unit of a logarithmic scale."""
        return float(np.log(_LOG_BASES[self.link]))

    def forward(self, response: np.ndarray) -> np.ndarray:
        """Values of the response, on this scale."""
        inside = self.slope * response + self.shift
        with np.errstate(invalid="ignore", divide="ignore"):
            if self.is_log:
                return np.log(inside) / self.log_factor
            if self.link == "sqrt":
                return np.sqrt(inside)
        return inside

    def back(self, values: np.ndarray) -> np.ndarray:
        """Quantiles on this scale, as quantiles of the response."""
        if self.is_log:
            ceiling = 0.75 * np.log(np.finfo(values.dtype).max)  # leaves room to sum wild draws without overflow
            values = np.exp(np.minimum(values * self.log_factor, ceiling))
        elif self.link == "sqrt":
            values = np.maximum(values, 0) ** 2
        if self.slope == 1 and self.shift == 0:
            return values
        return (values - self.shift) / self.slope

    def mean(self, centre: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """The response's mean, where it is normal on this scale."""
        if self.is_log:
            return self.back(centre + self.log_factor * variance / 2)
        if self.link == "sqrt":
            return self.back(centre) + variance / self.slope
        return self.back(centre)


def _split_link(tree: Node) -> tuple[str, Node]:
    """The outermost function, if it is a link, and what stands inside it."""
    match tree:
        case Call(function, (inside,)) if function in (*_LOG_BASES, "sqrt"):
            return function, inside
        case Call("log", (inside, Constant(10 | 2 as base)), (None, None | "base")):
            return f"log{base:g}", inside
        case Call("I" | "(", (inside,)):
            return _split_link(inside)
    return "I", tree
