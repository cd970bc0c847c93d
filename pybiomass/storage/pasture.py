"""The fields of a pasture model."""

from __future__ import annotations

from typing import Any


def from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    return old
