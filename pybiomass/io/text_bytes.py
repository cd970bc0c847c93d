"""Quick looks at the bytes of a column of text, which spare a clean column the slow, forgiving steps.

pandas keeps text in Arrow's buffers, one cell straight after another. Where pyarrow is missing it does not, and then
nothing here rules anything out.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    import pyarrow

LAST_ASCII = 0x7F


class _Chunk(NamedTuple):
    """Some cells, in UTF-8."""

    data: np.ndarray
    offsets: np.ndarray  # where each cell starts in `data`, and where the last ends


def in_arrow(text: pd.Series) -> pyarrow.ChunkedArray | None:
    """The column as Arrow holds it, if it is text and Arrow does."""
    if isinstance(text.array, pd.arrays.ArrowStringArray):
        return text.array.__arrow_array__()  # type: ignore[attr-defined]
    return None


def _chunks(cells: pyarrow.ChunkedArray) -> list[_Chunk]:
    """Those that hold any text."""
    chunks = []
    for chunk in cells.chunks:
        _, offset_buffer, data_buffer = chunk.buffers()
        if len(chunk) and data_buffer is not None:
            offsets = np.frombuffer(offset_buffer, np.int64, len(chunk) + 1, offset=8 * chunk.offset)
            if offsets[-1] > offsets[0]:
                data = np.frombuffer(data_buffer, np.uint8)[offsets[0] : offsets[-1]]
                chunks.append(_Chunk(data, offsets - offsets[0] if offsets[0] else offsets))
    return chunks


def may_contain(text: pd.Series, characters: str) -> bool:
    """False only if no cell has any of these ASCII characters."""
    cells = in_arrow(text)
    if cells is None:
        return True
    return any((chunk.data == code).any() for chunk in _chunks(cells) for code in characters.encode())


def may_have_accents(text: pd.Series) -> bool:
    """False only if every cell is ASCII."""
    cells = in_arrow(text)
    return cells is None or any(chunk.data.max() > LAST_ASCII for chunk in _chunks(cells))


def may_have_blanks(text: pd.Series) -> bool:
    """False only if no cell is empty, other than those that are missing."""
    cells = in_arrow(text)
    if cells is None:
        return True
    from pyarrow import compute  # deferred: pyarrow may be missing

    return compute.min(compute.binary_length(cells)).as_py() == 0


def is_constant(text: pd.Series) -> bool:
    """True only if every cell has the same text, as many of the device's columns do."""
    cells = in_arrow(text)
    if cells is None or not len(cells) or cells.null_count or cells[0] != cells[-1]:
        return False
    first = cells[0].as_py().encode()
    chunks = _chunks(cells)
    is_all_filled = sum(len(chunk.offsets) - 1 for chunk in chunks) == len(cells)
    return is_all_filled and all(_repeats(first, chunk) for chunk in chunks)


def _repeats(cell: bytes, chunk: _Chunk) -> bool:
    width = len(cell)
    if chunk.data[:width].tobytes() != cell or (np.diff(chunk.offsets) != width).any():
        return False
    return bool((chunk.data[width:] == chunk.data[:-width]).all())


def may_be_padded(text: pd.Series) -> bool:
    """False only if no cell starts or ends with a space of any kind, or with an apostrophe."""
    cells = in_arrow(text)
    return cells is None or not all(map(_has_plain_ends, _chunks(cells)))


def _has_plain_ends(chunk: _Chunk) -> bool:
    if _are_between(chunk.data, "(", "~"):  # in ASCII, the spaces and the apostrophe come before these
        return True
    first_bytes = chunk.data.take(chunk.offsets[:-1], mode="clip")
    last_bytes = chunk.data.take(chunk.offsets[1:] - 1, mode="clip")
    return _are_between(first_bytes, "(", "~") and _are_between(last_bytes, "(", "~")


def _are_between(codes: np.ndarray, lowest: str, highest: str) -> bool:
    return bool(codes.min() >= ord(lowest) and codes.max() <= ord(highest))


def sliced(text: pd.Series, start: int, stop: int | None = None) -> pd.Series:
    """`text.str.slice(start, stop)`, where the characters that are counted are ASCII, and so take a byte each."""
    cells = in_arrow(text)
    if cells is None:
        return text.str.slice(start, stop)
    from pyarrow import compute  # deferred: pyarrow may be missing

    parts = compute.binary_slice(cells.cast("large_binary"), start, np.iinfo(np.int32).max if stop is None else stop)
    as_text = parts.cast(options=compute.CastOptions(cells.type, allow_invalid_utf8=True))  # it need not be checked
    return pd.Series(pd.array(as_text, text.dtype), text.index, name=text.name, copy=False)


def lowered(text: pd.Series) -> pd.Series:
    """`text.str.lower()`."""
    if may_have_accents(text):
        return text.str.lower()
    from pyarrow import compute  # deferred: pyarrow may be missing

    return pd.Series(pd.array(compute.ascii_lower(in_arrow(text)), text.dtype), text.index, name=text.name, copy=False)


def same_text(cell: str | None, index: pd.Index) -> pd.Series:
    """`pd.Series(cell, index, "str")`."""
    if pd.StringDtype().storage != "pyarrow":
        return pd.Series(cell, index, "str")
    import pyarrow  # deferred: it may be missing

    cells = pyarrow.repeat(pyarrow.scalar(cell, pyarrow.large_string()), len(index))
    return pd.Series(pd.array(cells, "str"), index, copy=False)


def byte_rows(text: pd.Series, width: int) -> np.ndarray | None:
    """The (cells, width) bytes of a column whose every cell has that many; None for any other column."""
    cells = in_arrow(text)
    if cells is None or cells.null_count:
        return None
    chunks = _chunks(cells)
    if not chunks or any((np.diff(chunk.offsets) != width).any() for chunk in chunks):
        return None
    rows = np.concatenate([chunk.data for chunk in chunks]).reshape(-1, width)
    return rows if len(rows) == len(text) else None


def iso_times(rows: np.ndarray) -> np.ndarray | None:
    """The times that rows of bytes spell, as in 2024-10-29 12:10:51.585; None if any row spells none."""
    import pyarrow  # deferred: it may be missing

    n_rows, width = rows.shape
    buffers = [None, pyarrow.py_buffer(width * np.arange(n_rows + 1, dtype=np.int64)), pyarrow.py_buffer(rows)]
    cells = pyarrow.Array.from_buffers(pyarrow.large_string(), n_rows, buffers)
    try:
        return cells.cast("timestamp[us]").to_numpy()
    except ValueError:
        return None
