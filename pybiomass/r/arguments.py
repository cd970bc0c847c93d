"""R's arguments, checked against the annotations of the function that they are for.

R has no type checker and no scalars: its 5 is a float, and a vector of length one arrives as its only element.
"""

from __future__ import annotations

import os
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

import pybiomass
from pybiomass.errors import InputError, check_choice
from pybiomass.io.corrections import Corrections
from pybiomass.storage.stored import Stored

# The function that takes the further arguments of each of these.
_PASSES_ON_TO = {
    "cross_validate": "fit",
    "learning_curve": "fit",
    "classifier_curve": "fit_classifier",
    "compare_regimes": "fit_classifier",
    "cross_validate_classifier": "fit_classifier",
    "cross_validate_pasture": "fit_pasture",
    "pasture_curve": "fit_pasture",
}

_MAY_BE_NUMBERS = ("specimen", "insist", "layout")  # names that it is natural to type as numbers

_IN_WORDS: dict[Any, str] = {
    type(None): "NULL",
    bool: "TRUE or FALSE",
    int: "a whole number",
    float: "a number",
    str: "one string",
    os.PathLike: "a path",
    pd.DataFrame: "a data frame",
    Corrections: "a data frame",
    dict: "a named list",
}
_MANY_IN_WORDS: dict[Any, str] = {int: "whole numbers", float: "numbers", str: "strings", os.PathLike: "paths"}
_MODELS_IN_WORDS = {
    "Model": "a mass model",
    "Classifier": "a classifier",
    "PastureModel": "a pasture model",
    "Stored": "a pybiomass model",
}

_MOST_SHOWN = 4  # elements of a vector, in a message
_LARGEST_WHOLE = 2**53


class _MismatchError(Exception):
    """A value is not of the type that was tried."""


def checked_arguments(function: Callable[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """The `arguments`, as the types that `function` takes. It is an error if one cannot be."""
    annotations = _annotations(function)
    checked = {}
    for name, value in arguments.items():
        if name in _MAY_BE_NUMBERS:
            value = _numbers_as_text(value)
        annotation = annotations.get(name, Any)
        is_new_data = function.__name__ == "predict" and name == next(iter(annotations))
        checked[name] = _checked("newdata" if is_new_data else name, value, annotation)
    return checked


def _annotations(function: Callable[..., Any]) -> dict[str, Any]:
    own = typing.get_type_hints(function)
    if function.__name__ in _PASSES_ON_TO:
        return typing.get_type_hints(getattr(pybiomass, _PASSES_ON_TO[function.__name__])) | own
    return own


def _numbers_as_text(value: Any) -> Any:
    if isinstance(value, list):
        return [_numbers_as_text(item) for item in value]
    return f"{value:.15g}" if _is_number(value) else value


def _checked(name: str, value: Any, annotation: Any) -> Any:
    alternatives = _alternatives(annotation)
    if set(alternatives) <= {bool, type(None)} and isinstance(value, str | float | int | None):
        check_choice(name, value, [True, False] if len(alternatives) == 1 else [None, True, False])
        return None if value is None else bool(value)
    try:
        return _as_any_of(value, alternatives)
    except _MismatchError:
        raise InputError(f"`{name}` must be {_wanted(alternatives)}, not {_described(value)}.") from None


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    if isinstance(annotation, typing.TypeAliasType):
        return _alternatives(annotation.__value__)
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        return tuple(each for member in typing.get_args(annotation) for each in _alternatives(member))
    return (annotation,)


def _as_any_of(value: Any, alternatives: tuple[Any, ...]) -> Any:
    """A lone value is taken for a vector only if it can be nothing else."""
    for candidate in (value, [value]):
        for annotation in alternatives:
            try:
                return _as_type(candidate, annotation)
            except _MismatchError:
                continue
    raise _MismatchError


def _as_type(value: Any, annotation: Any) -> Any:
    kind = _kind(annotation)
    if kind is Any:
        return value
    if kind is Literal and any(value is choice or _is_text(value, choice) for choice in typing.get_args(annotation)):
        return value
    if kind is int and _is_number(value) and abs(value) <= _LARGEST_WHOLE and value % 1 == 0:
        return int(value)
    if kind is float and _is_number(value):
        return value
    if kind in (Sequence, list) and isinstance(value, list):
        (item_type,) = typing.get_args(annotation)
        return [_as_any_of(item, _alternatives(item_type)) for item in value]
    if kind not in (Literal, int, float, Sequence, list) and isinstance(value, kind):
        return value
    raise _MismatchError


def _kind(annotation: Any) -> Any:
    return typing.get_origin(annotation) or annotation


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_text(value: Any, text: Any) -> bool:
    return isinstance(value, str) and value == text


# In words


def _wanted(alternatives: tuple[Any, ...]) -> str:
    kinds = [_kind(annotation) for annotation in alternatives]
    words = []
    for annotation, kind in zip(alternatives, kinds, strict=True):
        if kind in (np.ndarray, pd.Series) or (kind is str and os.PathLike in kinds):
            continue
        words.append(_in_words(annotation))
    *others, last = dict.fromkeys(words)
    return f"{', '.join(others)} or {last}" if others else last


def _in_words(annotation: Any) -> str:
    kind = _kind(annotation)
    if kind is Literal:
        return " or ".join(map(repr, typing.get_args(annotation)))
    if kind in (Sequence, list):
        item_kind = _kind(_alternatives(typing.get_args(annotation)[0])[0])
        return f"a vector of {_MANY_IN_WORDS[item_kind]}" if item_kind in _MANY_IN_WORDS else "a list"
    if issubclass(kind, Stored):
        return _model_in_words(kind)
    if issubclass(kind, Mapping):
        return _IN_WORDS[dict]
    return _IN_WORDS.get(kind, "a figure" if _is_figure(kind) else f"a {kind.__name__}")


def _model_in_words(kind: type) -> str:
    return next(_MODELS_IN_WORDS[base.__name__] for base in kind.__mro__ if base.__name__ in _MODELS_IN_WORDS)


def _is_figure(kind: type) -> bool:
    return kind.__module__.startswith("plotnine")


def _described(value: Any) -> str:
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    if isinstance(value, list | np.ndarray):
        is_short = 0 < len(value) <= _MOST_SHOWN and all(isinstance(item, str | int | float) for item in value)
        return repr(list(value)) if is_short else f"a vector of length {len(value)}"
    return _in_words(type(value))
