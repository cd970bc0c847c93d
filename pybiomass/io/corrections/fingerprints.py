"""What tells an animal from its namesakes, wherever its export is moved and whatever that is then called.

A fingerprint is written as "2024-10-29T09:02:00.120 image-3fa9c2d1": the time of the animal's first frame, and a hash
of that image. With no images, the hash is of its area, or of a size that was measured by hand. Spreadsheets leave such
text as it is.
"""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pybiomass.io.corrections.reading import is_size, plain_name
from pybiomass.io.exports.animals import SEASON_GAP

_FIRST_REAL_YEAR = 1990  # a table's `time` may be seconds from the start of each run, which read as 1970
_HASHED_BYTES = 2**15  # from the middle of the file
_HASH_BYTES = 4
_TIME = r"\d{4}-\d\d-\d\dT[\d:.]+"
_HASH = r"(image|size)-([0-9a-f]+)"


class Fingerprint(NamedTuple):
    time: pd.Timestamp | None = None
    kind: str | None = None  # of the hash: "image" or "size"
    hash: str | None = None

    @classmethod
    def from_text(cls, text: object) -> Fingerprint:
        """What cannot be read is unknown."""
        written_time = re.search(_TIME, str(text))
        time = pd.to_datetime(written_time[0], errors="coerce") if written_time else pd.NaT
        hashed = re.search(_HASH, str(text))
        kind, digest = hashed.groups() if hashed else (None, None)
        return cls(None if pd.isna(time) else time, kind, digest)

    def __str__(self) -> str:
        time = "" if self.time is None else self.time.isoformat(timespec="milliseconds")
        hashed = "" if self.hash is None else f"{self.kind}-{self.hash}"
        return f"{time} {hashed}".strip()

    @property
    def is_weak(self) -> bool:
        """Whether it is only a size, which other animals may well share."""
        return self.time is None and self.kind == "size"

    def is_same(self, other: Fingerprint) -> bool:
        """Whether they agree in all that both know, and both know something."""
        agreements = []
        if self.time is not None and other.time is not None:
            agreements.append(self.time == other.time)
        if self.kind is not None and self.kind == other.kind:
            agreements.append(self.hash == other.hash)
        return bool(agreements) and all(agreements)

    def is_of_another_season(self, other: Fingerprint) -> bool:
        return self.time is not None and other.time is not None and abs(self.time - other.time) > SEASON_GAP

    def has_another_hash(self, other: Fingerprint, kind: str) -> bool:
        return self.kind == other.kind == kind and self.hash != other.hash


def fingerprints(frames: pd.DataFrame) -> dict[str, Fingerprint]:
    """That of each specimen in the standardized `frames`. It does not depend on their order, or on measuring."""
    columns = frames.reindex(columns=["specimen", "camera", "time", "path"]).assign(size=_sizes(frames))
    columns["time"] = columns["time"].dt.tz_localize(None).dt.floor("ms")
    columns["lacks_image"] = columns["path"].isna()
    columns["start"] = columns.groupby("specimen")["time"].transform("min")
    first = columns.sort_values(["lacks_image", "time", "camera", "path", "size"]).drop_duplicates("specimen")
    rows = first[["specimen", "start", "path", "size"]]
    return {specimen: _fingerprint(*rest) for specimen, *rest in rows.itertuples(index=False)}


def _sizes(frames: pd.DataFrame) -> pd.Series:
    by_hand = [header for header in frames.columns if is_size(plain_name(header))]
    column = "area_px" if "area_px" in frames else min(by_hand, default="area_px")
    sizes = pd.to_numeric(frames.reindex(columns=[column])[column], errors="coerce")
    return sizes.where(sizes > 0)


def _fingerprint(time: pd.Timestamp, path: object, size: float) -> Fingerprint:
    real_time = time if pd.notna(time) and time.year >= _FIRST_REAL_YEAR else None
    if isinstance(path, str):
        contents = _middle_of(Path(path))
        return Fingerprint(real_time) if contents is None else Fingerprint(real_time, "image", _hashed(contents))
    if pd.isna(size):
        return Fingerprint(real_time)
    return Fingerprint(real_time, "size", _hashed(f"{float(size):.8g}".encode()))


def _middle_of(file: Path) -> bytes | None:
    """The start of an uncompressed image may be all background."""
    try:
        with file.open("rb") as opened:
            opened.seek(max(file.stat().st_size - _HASHED_BYTES, 0) // 2)
            return opened.read(_HASHED_BYTES)
    except (OSError, ValueError):
        return None


def _hashed(contents: bytes) -> str:
    return hashlib.blake2b(contents, digest_size=_HASH_BYTES).hexdigest()
