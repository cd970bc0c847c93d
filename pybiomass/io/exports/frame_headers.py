"""The columns of a frames table that we know, whatever their case in a user's own."""

from __future__ import annotations

from collections.abc import Iterable

from pybiomass.io.text import key

KEY_COLUMNS = ["specimen", "run", "camera", "time", "path", "taxon"]  # every frames table starts with these
_OTHER_COLUMNS = ["export", "area_px", "filled_area_px", "perimeter_px", "feret_px", "position_px", "px_per_mm"]
_NAME_OF_KEY = {key(name): name for name in KEY_COLUMNS + _OTHER_COLUMNS}


def our_headers(headers: Iterable[str]) -> dict[str, str]:
    """Our name for each header that spells one in another way. Beside `taxon`, a column `Taxon` is the user's own."""
    headers = list(headers)
    taken = set(headers)
    names = {}
    for header in headers:
        name = _NAME_OF_KEY.get(key(header))
        if name is not None and name not in taken:
            names[header] = name
            taken.add(name)
    return names
