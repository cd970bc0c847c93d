"""Figures that were drawn before, from the cache.

A figure's key holds all that decides how it looks: its whole definition with its data, pybiomass's code, the libraries
that draw it, and matplotlib's settings and fonts.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.metadata import version
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd
import plotnine as gg

from pybiomass.io.cache import code_version, result_key
from pybiomass.jobs import configured_cache

_LIBRARIES = ("plotnine", "mizani", "matplotlib", "pillow", "numpy", "pandas", "scipy", "statsmodels")
_IN_NO_ORDER = ("aes_params", "params")  # the arguments of a layer, which plotnine gathers from sets
_PICKLE_PROTOCOL = 4  # its recipe for building an object again tells what the object holds


def drawn_once(figure: gg.ggplot, draw: Callable[[gg.ggplot], bytes]) -> bytes:
    """`draw(figure)`, unless the cache has it. `draw` must be a function of `reporting`."""
    with configured_cache() as results:
        if results is None:
            return draw(figure)
        key = result_key(f"figure {draw.__name__} {_fingerprint(figure)} {_software()} {_settings()}", [])
        [picture] = results.get([key])
        if picture is None:
            picture = draw(figure)
            if key is not None:
                results.put(key, picture)
        return picture


def _fingerprint(figure: gg.ggplot) -> str:
    return hashlib.sha256(repr(_described(figure, within=())).encode(errors="backslashreplace")).hexdigest()


def _described(part: Any, within: tuple[int, ...]) -> object:
    """All that is in a part of a figure, as plain values that are the same in every process, as a pickle is not.

    `within` identifies the parts that hold this one, to which it may refer back.
    """
    if part is None or type(part) in (bool, int, float, str, bytes):
        return part
    if id(part) in within:
        return "outer part", within.index(id(part))
    within = (*within, id(part))
    if type(part) in (set, frozenset):
        return "set", sorted(repr(_described(member, within)) for member in part)
    return type(part).__qualname__, [_described(member, within) for member in _members(part)]


def _members(part: Any) -> Iterable[object]:
    if type(part) in (list, tuple):
        return part
    if type(part) is dict:
        arguments = {name: sorted(part[name].items()) for name in _IN_NO_ORDER if type(part.get(name)) is dict}
        return (part | arguments).items()
    if isinstance(part, pd.DataFrame):
        return [part.index, *part.items()]
    if isinstance(part, pd.Series):
        return [part.index, part.dtype, repr(part.tolist())]
    if isinstance(part, pd.Index):
        return [part.names, part.dtype, repr(part.tolist())]
    if isinstance(part, FunctionType):  # one that was made inside another, as a palette is, also holds values
        held = [cell.cell_contents for cell in part.__closure__ or ()] if "<locals>" in part.__qualname__ else []
        return [part.__module__, part.__qualname__, part.__code__.co_firstlineno, held, part.__defaults__]
    if isinstance(part, type | np.ufunc):
        return [repr(part)]
    recipe = part.__reduce_ex__(_PICKLE_PROTOCOL)
    if isinstance(recipe, str):  # the name of something built in
        return [recipe]
    return [list(step) if isinstance(step, Iterator) else step for step in recipe]


@cache
def _software() -> str:
    return repr([code_version("plots/*.py", "reporting/*.py"), *map(version, _LIBRARIES)])


def _settings() -> str:
    # Deferred: matplotlib is slow to load.
    from matplotlib import font_manager, rcParams

    settings = {name: rcParams[name] for name in rcParams if not name.startswith("backend")}
    return repr([settings, sorted(font.fname for font in font_manager.fontManager.ttflist)])
