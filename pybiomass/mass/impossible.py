"""Weights that cannot be right, such as one that was typed in another unit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.text import as_text
from pybiomass.stats.columns import as_factor
from pybiomass.stats.gross_errors import in_thin_taxa, is_doubtful, screen
from pybiomass.stats.weighings import Weighings
from pybiomass.storage.linear import ImpossibleFields

INSIST_COLUMN = "insist"  # true for an animal whose weight the user has checked
_YES = ("true", "t", "yes", "y", "x", "1")
_NO = ("false", "f", "no", "n", "0")
_MOST_NAMED = 8


class Impossible(NamedTuple):
    """Some rows of a table."""

    rows: np.ndarray  # their positions
    expected: np.ndarray  # about what the balance should have said

    @classmethod
    def none(cls) -> Impossible:
        return cls(np.zeros(0, int), np.zeros(0))

    @classmethod
    def find(
        cls,
        table: pd.DataFrame,
        weighings: Weighings,
        log_size: np.ndarray,
        taxon: str | None,
        slope: float | None = None,
    ) -> Impossible:
        """The weights that are far from a line in `log_size`, but for those that the user insists on."""
        taxa = as_factor(table[taxon]).codes if taxon in table else np.zeros(len(table), int)
        found = screen(weighings, log_size, taxa, slope)
        rows = np.flatnonzero(found.impossible & ~insisted(table, weighings))
        return cls(rows, found.expected[rows])

    def mask(self, size: int) -> np.ndarray:
        return np.isin(np.arange(size), self.rows)

    def table(self, table: pd.DataFrame, weighings: Weighings, left_out: bool) -> pd.DataFrame:
        """`specimen` (or the row's number), `weight`, `expected` and `left_out`."""
        if "specimen" in table:
            names = as_text(table["specimen"]).iloc[self.rows].array
        else:
            names = pd.array([f"row {row + 1}" for row in self.rows], dtype="str")
        weight = weighings.value[self.rows]
        return pd.DataFrame({"specimen": names, "weight": weight, "expected": self.expected, "left_out": left_out})

    def to_fields(self) -> ImpossibleFields:
        return {"rows": self.rows, "expected": self.expected}

    @classmethod
    def from_fields(cls, fields: ImpossibleFields | None) -> Impossible:
        return cls.none() if fields is None else cls(fields["rows"], fields["expected"])


def warn_of_lone_weights(table: pd.DataFrame, weighings: Weighings, log_size: np.ndarray, taxon: str | None) -> None:
    """A taxon's only weight sets the estimates of all its animals, and nothing can show it to be a slip."""
    if taxon is None or taxon not in table:
        return
    taxa = as_factor(table[taxon]).codes
    if not in_thin_taxa(weighings, taxa).any():
        return
    expected = screen(weighings, log_size, taxa).expected
    rows = np.flatnonzero(is_doubtful(weighings, expected, taxa) & ~insisted(table, weighings))
    if len(rows):
        doubtful = Impossible(rows, expected[rows]).table(table, weighings, left_out=False)
        warn(
            f"Check the weight of {_named(doubtful)}. It is far from those of other taxa, and its own has too few to "
            "tell a slip from a heavy or light kind of animal. It is used. To be sure, weigh two more of that taxon."
        )


def insisted(table: pd.DataFrame, weighings: Weighings) -> np.ndarray:
    """The rows whose weight is to be used whatever it is. To insist on one member of a batch is to insist on all."""
    if INSIST_COLUMN not in table:
        return np.zeros(len(table), bool)
    answers = as_text(table[INSIST_COLUMN]).str.strip().str.lower()
    unclear = answers.dropna()[~answers.dropna().isin([*_YES, *_NO])]
    if len(unclear):
        raise InputError(f"The column '{INSIST_COLUMN}' must say yes or no, not {listed(unclear.unique())}.")
    rows = answers.isin(_YES).to_numpy()
    return rows | np.isin(weighings.batch, weighings.batch[rows & weighings.batched])


def with_insisted(table: pd.DataFrame, insist: object) -> pd.DataFrame:
    """The table with the argument `insist` in its column: True for every weight, or the names of specimens."""
    if insist is False or insist is None:
        return table
    if insist is True:
        return table.assign(**{INSIST_COLUMN: True})
    if "specimen" not in table:
        raise InputError("`insist` can name specimens only in a table with the column 'specimen'. Give insist=True.")
    names = as_text(pd.Series(np.atleast_1d(np.asarray(insist, object))))
    specimens = as_text(table["specimen"])
    unknown = names[~names.isin(specimens)]
    if len(unknown):
        raise InputError(f"`insist` must be True, or name specimens; there is no specimen {listed(unknown)}.")
    before = insisted(table, Weighings.plain(np.zeros(len(table))))
    return table.assign(**{INSIST_COLUMN: before | specimens.isin(names).to_numpy()})


def how_far(weight: float, expected: float) -> str:
    """Such as "1,000 times the expected 0.52"."""
    factor = float(f"{max(weight / expected, expected / weight):.2g}")
    if weight > expected:
        return f"{factor:,g} times the expected {expected:.2g}"
    return f"1/{factor:,g} of the expected {expected:.2g}"


def as_problems(weights: pd.DataFrame) -> pd.DataFrame:
    """The rows of `Impossible.table`, with the columns of `check_masses`."""
    problems = [
        f"cannot be right: {how_far(row.weight, row.expected)}" + ("; left out" if row.left_out else "")
        for row in weights.itertuples()
    ]
    values = weights["weight"].map("{:g}".format)
    return pd.DataFrame({"specimen": weights["specimen"], "problem": problems, "value": values}, dtype="str")


def _named(weights: pd.DataFrame) -> str:
    """The first rows of `Impossible.table`, each with how far off it is."""
    named = [
        f"'{row.specimen}' ({row.weight:g}, {how_far(row.weight, row.expected)})"
        for row in weights.head(_MOST_NAMED).itertuples()
    ]
    if len(weights) > _MOST_NAMED:
        named.append(f"{len(weights) - _MOST_NAMED} more")
    return ", ".join(named)


def impossible_message(weights: pd.DataFrame) -> str:
    """A warning that names the rows of `Impossible.table`."""
    if weights["left_out"].all():
        outcome = (
            "Such a weight is left out, and the animal is estimated. Check it, and the animal's size. "
            "To use it, name the specimen in `insist`, or give insist=True for all."
        )
    else:
        outcome = "A formula is fitted to every row, as lme4 or lm would fit it. Correct such a weight, or remove it."
    subject = "A weight" if len(weights) == 1 else f"{len(weights)} weights"
    return f"{subject} cannot be right: {_named(weights)}. {outcome}"
