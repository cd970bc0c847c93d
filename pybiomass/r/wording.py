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
    "DataFrame": "data frame",
}

# A model's methods, which are functions in R.
_METHODS = {
    **{name: f"{name}()" for name in ("predict", "tidy", "glance", "augment", "vcov")},
    **{name: f"bm_{name}()" for name in ("diagnose", "save", "bootstrap")},
}

_LME4_ARGUMENTS = {"`re_form`": "`re.form`", "`allow_new_levels`": "`allow.new.levels`"}

_TEXT = r"'[^']*'"
_VALUE = rf"""{_TEXT}|"[^"]*"|True|False|None|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|-?inf"""
_TRANSLATABLE = re.compile(
    "|".join(
        [
            rf"(?<![\w/?&-])(?P<argument>[a-z_]+)=(?P<value>{_VALUE})",
            rf"(?<![\w\]])\[(?P<vector>(?:{_VALUE})(?:, (?:{_VALUE}))*)\]",
            rf"(?<!\w){_TEXT}",  # matched only so that no word inside it is
            r"(?P<names>`\w+`(?:, `\w+`)*)",
            r"\bpb\.(?P<function>\w+)",
            r"(?<=\bnot )(?P<number>-?\d+\.0|-?inf)\b(?!\.\d)",
            r"(?P<not_for_r> \(--[a-z-]+\))",
            r"(?P<to_install>In a clone, run pip install \S+ in R, call)",
            r"\bNone of\b",  # which is English
            rf"\b(?:{'|'.join(_R_WORDS)})\b",
        ]
    )
)


def in_r_terms(text: str, arguments: Collection[str] = ()) -> str:
    """`text` with R's names for our functions, and R's way of writing arguments, vectors, constants and types.

    Text in single quotes is the user's, and is left alone. So is a function's name where something else is meant: one
    of the `arguments` of the function that is being called (`identify`), or an item in a list of columns (`run`).
    """

    def translated(match: re.Match[str]) -> str:
        if match["argument"]:
            return f"{match['argument']} = {_r_value(match['value'])}"
        if match["vector"]:
            return f"c({', '.join(map(_r_value, re.findall(_VALUE, match['vector'])))})"
        if match["names"] in _LME4_ARGUMENTS:
            return _LME4_ARGUMENTS[match["names"]]
        if match["names"]:
            is_source = text[: match.start()].endswith("a table from ")
            return _r_functions(match["names"], () if is_source else arguments)
        if match["function"]:
            return f"bm_{match['function']}"
        if match["number"]:
            return _r_value(match["number"])
        if match["not_for_r"]:
            return ""
        if match["to_install"]:
            return "Call"
        return _R_WORDS.get(match.group(), match.group())

    return _TRANSLATABLE.sub(translated, text)


def _r_value(value: str) -> str:
    if value.startswith(("'", '"')):
        return f'"{value[1:-1]}"'
    return _R_WORDS.get(value, value.removesuffix(".0").replace("inf", "Inf"))


def _r_functions(listing: str, arguments: Collection[str]) -> str:
    """A `listing` of names in backticks, with R's names if they are all functions."""
    functions = _METHODS | {name: f"bm_{name}()" for name in pybiomass.__all__ if name.islower()}
    names = re.findall(r"\w+", listing)
    if all(name in functions and name not in arguments for name in names):
        return ", ".join(f"`{functions[name]}`" for name in names)
    return listing
