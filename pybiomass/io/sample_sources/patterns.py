"""Patterns such as '{sample}_*' and '{sample}/{part}/*', which describe the end of an animal's address."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from pybiomass.errors import InputError
from pybiomass.io.sample_sources.addresses import Address

ABOVE = "(above)"  # the column of the folders above those that a pattern describes
HOLDER = "(holder)"  # and that of the animal's own folder, where the pattern finds more than a taxon in it

_FIELD = re.compile(r"\{\s*([^\W\d]\w*)\s*(?::\s*([1-9]\d?)\s*)?\}")  # {sample}, or {sample:2} for two characters
_TOKEN = re.compile(r"\{[^{}]*\}|.", re.DOTALL)
_NUMBER = r"(?:\d+|#)"  # the device's own names may start with the sign itself
_RESERVED = ("specimen", "export", "path", "run", "camera", "time")


@dataclass(frozen=True)
class Pattern:
    expression: re.Pattern[str]
    fields: tuple[str, ...]  # one for each of its groups
    n_levels: int  # the name, and the folders above it
    reads_holder: bool  # whether the folder that holds the animal has a field other than the taxon

    @classmethod
    def of(cls, text: str) -> Pattern:
        levels = [_TOKEN.findall(level) for level in text.replace("\\", "/").strip("/").split("/")]
        for tokens in levels:
            _check(tokens, text)
        expression = "/".join(map(_expression, levels))
        fields = tuple(name.lower() for name, _ in _FIELD.findall(text))
        reserved = [name for name in fields if name in _RESERVED]
        if reserved:
            raise InputError(f"In `sample_from`, '{text}' cannot set `{reserved[0]}`. Write * for that piece.")
        in_holder = _FIELD.findall("".join(levels[-2])) if len(levels) > 1 else []
        reads_holder = any(name.lower() != "taxon" for name, _ in in_holder)
        return cls(re.compile(expression, re.IGNORECASE), fields, len(levels), reads_holder)

    def found_in(self, addresses: Sequence[Address], index: pd.Index) -> pd.DataFrame:
        """A column for each field, missing where an address does not fit. A field that recurs is joined by '_'."""
        ends = pd.Series(["/".join(address[-self.n_levels :]) for address in addresses], index, dtype="str")
        matches = [self.expression.fullmatch(end) for end in ends]
        found = pd.DataFrame(index=index)
        for group, name in enumerate(self.fields, start=1):
            pieces = pd.Series([match and (match[group].strip() or None) for match in matches], index, dtype="str")
            found[name] = found[name] + "_" + pieces if name in found else pieces
        if self.n_levels > 1:
            found[ABOVE] = ["/".join(address[: -self.n_levels]) for address in addresses]
        if self.reads_holder:
            found[HOLDER] = [address[-2] if len(address) > 1 else None for address in addresses]
        return found


def _check(tokens: list[str], text: str) -> None:
    if any(("{" in token or "}" in token) and not _FIELD.fullmatch(token) for token in tokens):
        raise InputError(f"In `sample_from`, each pair of braces in '{text}' must hold one word, as in {{sample}}.")
    if any(_is_open_ended(first) and _is_open_ended(second) for first, second in pairwise(tokens)):
        raise InputError(
            f"In `sample_from`, '{text}' does not say where each piece ends. Put in what separates them, as in "
            "'{sample}_*', or give a number of characters, as in '{sample:2}*'."
        )


def _is_open_ended(token: str) -> bool:
    field = _FIELD.fullmatch(token)
    return token == "*" or (field is not None and field[2] is None)


def _expression(tokens: list[str]) -> str:
    """For one folder or name. Where a separator recurs, the last * takes all that it can."""
    last_star = max((place for place, token in enumerate(tokens) if token == "*"), default=None)
    pieces = []
    for place, token in enumerate(tokens):
        field = _FIELD.fullmatch(token)
        if field is not None:
            pieces.append("([^/]*?)" if field[2] is None else f"([^/]{{{field[2]}}})")
        elif token == "*":
            pieces.append("[^/]*" if place == last_star else "[^/]*?")
        else:
            pieces.append(_NUMBER if token == "#" else re.escape(token))
    return "".join(pieces)
