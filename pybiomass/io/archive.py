"""Model files: one ZIP archive of JSON, arrays and ONNX. Nothing in one is ever unpickled or run as code."""

from __future__ import annotations

import io
import json
import zipfile
from typing import Any

import numpy as np
import pandas as pd

from pybiomass import __version__
from pybiomass.errors import InputError
from pybiomass.io.columns import from_columns, to_columns

FORMAT_VERSION = 2
MOST_BYTES = 2_000_000_000  # unpacked
_MANIFEST = "model.json"


def pack(state: dict[str, Any], compress: bool = True) -> bytes:
    """Nested dicts and lists of JSON values, arrays, data frames and ONNX bytes, as an archive."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:

        def add(name: str, data: bytes | str, compression: int = zipfile.ZIP_DEFLATED) -> str:
            archive.writestr(
                zipfile.ZipInfo(name), data, compression * compress, 1
            )  # no date, so equal models are equal files
            return name

        def stored(value: Any) -> Any:
            number = len(archive.filelist)
            if isinstance(value, pd.DataFrame):
                return {"$table": to_columns(value), "rows": len(value)}
            if isinstance(value, bytes):
                return {"$onnx": add(f"networks/{number}.onnx", value, zipfile.ZIP_STORED)}
            if isinstance(value, np.ndarray):
                np.save(array := io.BytesIO(), value, allow_pickle=False)
                return {"$array": add(f"arrays/{number}.npy", array.getvalue())}
            return value.item()

        manifest = {"format": "pybiomass", "format_version": FORMAT_VERSION, "written_by": __version__, "model": state}
        add(_MANIFEST, json.dumps(manifest, default=stored))
    return buffer.getvalue()


def unpack(data: bytes, name: str) -> tuple[int, dict[str, Any]]:
    """The format's version, and the state that `pack` was given. `name` is for messages."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.filelist) > MOST_BYTES:
                raise InputError(f"{name} unpacks to over {MOST_BYTES / 1e9:g} GB, which is the limit for a model.")

            def restored(value: dict[str, Any]) -> Any:
                if "$array" in value:
                    return np.load(io.BytesIO(archive.read(value["$array"])), allow_pickle=False)
                if "$onnx" in value:
                    return archive.read(value["$onnx"])
                return from_columns(value["$table"], value["rows"]) if "$table" in value else value

            text = archive.read(_MANIFEST)
            if (version := json.loads(text)["format_version"]) > FORMAT_VERSION:
                raise InputError(
                    f"{name} has format {version}, from a later pybiomass than {__version__}. Upgrade to open it."
                )
            return version, json.loads(text, object_hook=restored)["model"]
    except InputError:
        raise
    except Exception as error:  # ZIP, zlib, JSON and NumPy each have their own kinds
        raise InputError(f"{name} is not a pybiomass model, or is damaged: {error}") from error
