"""The errors and warnings that users see, and the argument checks that raise them."""

from __future__ import annotations

import math
import numbers
import sys
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from pybiomass.suggestions import column_hint

if TYPE_CHECKING:
    import pandas as pd


class BiomassError(ValueError):
    """A problem whose message is written for the user."""


class InputError(BiomassError):
    """A file, table or argument cannot be used as it is."""


class FitError(BiomassError):
    """A model cannot be fitted to these data."""


class DataWarning(UserWarning):
    """Some rows were set aside, or a result needs care."""


def warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)


def _print_notice(message: str) -> None:
    print(message, file=sys.stderr)


_LISTENER: ContextVar[Callable[[str], None]] = ContextVar("listener", default=_print_notice)


def inform(message: str) -> None:
    """Say how an input was understood, where nothing is amiss. It goes to the console, and into `run`'s report."""
    _LISTENER.get()(message)


@contextmanager
def notices(pass_on: bool) -> Iterator[list[str]]:
    """Collect what `inform` is told, each message once. With `pass_on`, the user is told too."""
    heard: list[str] = []
    outer_listener = _LISTENER.get()

    def listen(message: str) -> None:
        if message not in heard:
            heard.append(message)
            if pass_on:
                outer_listener(message)

    token = _LISTENER.set(listen)
    try:
        yield heard
    finally:
        _LISTENER.reset(token)


@contextmanager
def quietly() -> Iterator[None]:
    """Hide data warnings and notices. What a refit would say has been said once already, for the whole table."""
    with warnings.catch_warnings(), notices(pass_on=False):
        warnings.simplefilter("ignore", DataWarning)
        yield


def check_not_given(reason: str, **given: bool) -> None:
    """Refuse the arguments that were given (those that are true here), because they do not apply.

    `reason` completes the sentence "`name` does not apply ...".
    """
    names = [f"`{name}`" for name, was_given in given.items() if was_given]
    if names:
        raise InputError(f"{' and '.join(names)} {'does' if len(names) == 1 else 'do'} not apply {reason}.")


def listed(names: Iterable[Any], most: int = 8) -> str:
    """Quote the first few of `names`, and count the rest."""
    names = list(names)
    shown = ", ".join(f"'{name}'" for name in names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        raise InputError(f"`{name}` must be one of {', '.join(map(repr, choices))}; not {value!r}.")


def check_between(name: str, value: Any, low: float, high: float = math.inf) -> None:
    """Require a number strictly between `low` and `high`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low < float(value) < high:
        wanted = f"above {low}" if high == math.inf else f"between {low} and {high}"
        raise InputError(f"`{name}` must be a number {wanted}, not {value!r}.")


def whole_number(name: str, value: Any, least: int) -> int:
    """`value` as an int. A whole float passes, because R's 5 is one."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or float(value) % 1 or float(value) < least:
        raise InputError(f"`{name}` must be a whole number of at least {least}, not {value!r}.")
    return int(float(value))


def check_columns(table: pd.DataFrame, columns: Iterable[str], what: str = "The table") -> None:
    """Require a data frame that has each of `columns` once."""
    if not hasattr(table, "columns"):
        raise InputError(f"{what} must be a data frame, not {type(table).__name__}.")
    present = [str(name) for name in table.columns]
    for column in columns:
        if present.count(column) > 1:
            raise InputError(f"{what} has more than one column named '{column}'.")
        if column not in present:
            hint = column_hint(str(column), present) or f"Its columns are {listed(present, 12)}."
            raise InputError(f"{what} has no column '{column}'. {hint}")


def column_list(table: pd.DataFrame, columns: str | Iterable[str] | None) -> list[str]:
    """One name, several or none, as a checked list."""
    names = [] if columns is None else [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))
    check_columns(table, names)
    return names


def check_keys_are_free(by: Iterable[str], results: Collection[str]) -> None:
    """Refuse to group by a column that has the name of one of the `results`, which would replace it."""
    taken = [name for name in by if name in results]
    if taken:
        raise InputError(f"`by` names {listed(taken)}, which is also a column of the result. Rename it in your table.")
