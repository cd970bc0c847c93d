"""Python's messages and help, in R's terms."""

from __future__ import annotations

import re
from collections.abc import Collection

import pybiomass

_R_WORDS = {
    "True": "TRUE",
    "False": "FALSE",
    "None": "NULL",
    "NoneType": "NULL",
    "dict": "list",
    "str": "character",
    "float": "numeric",
}

_QUOTED_TEXT = r"(?<!\w)'[^']*'"  # matched only so that no word inside it is
_LIST_OF_NAMES = r"`\w+`(?:, `\w+`)*"
_PYTHON_WORD = rf"\b(?:{'|'.join(_R_WORDS)})\b"
_TRANSLATABLE = re.compile(f"{_QUOTED_TEXT}|(?P<names>{_LIST_OF_NAMES})|{_PYTHON_WORD}")


def in_r_terms(text: str, arguments: Collection[str] = ()) -> str:
    """`text` with R's names for our functions, and for Python's constants and types.

    Text in single quotes is the user's, and is left alone. So is a function's name where something else is meant: one
    of the `arguments` of the function that is being called (`identify`), or an item in a list of columns (`run`).
    """
    functions = set(pybiomass.__all__) - set(arguments)

    def translated(match: re.Match[str]) -> str:
        if match["names"] is None:
            return _R_WORDS.get(match.group(), match.group())
        names = re.findall(r"\w+", match["names"])
        if functions.issuperset(names):
            return ", ".join(f"`bm_{name}()`" for name in names)
        return match.group()

    return _TRANSLATABLE.sub(translated, text)
