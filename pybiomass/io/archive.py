"""Model files: one ZIP archive of JSON, arrays and ONNX. Nothing in one is ever unpickled or run as code.

The member `model.json` holds the model's fields. Where a field is not a JSON value, a placeholder stands for it:

| value | placeholder | where the data are |
|---|---|---|
| an array | {"$array": member} | a .npy member |
| the bytes of an ONNX graph | {"$onnx": member} | an .onnx member |
| a data frame | {"$table": columns, "rows": count} | in place, as the plain columns of columns.py |
"""

from __future__ import annotations

import io
import json
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pybiomass import __version__
from pybiomass.errors import InputError
from pybiomass.io.columns import from_columns, to_columns

FORMAT_VERSION = 4
MAX_UNPACKED_BYTES = 2_000_000_000
_MANIFEST = "model.json"
_MANIFEST_START = b'{"format": "pybiomass"'
_FASTEST_COMPRESSION = 1


def pack(fields: dict[str, Any], compress: bool = True) -> bytes:
    """An archive of `fields`: nested dicts and lists of JSON values, arrays, data frames and ONNX bytes."""
    compression = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    manifest = {"format": "pybiomass", "format_version": FORMAT_VERSION, "written_by": __version__, "model": fields}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        text = json.dumps(manifest, default=partial(_store, archive, compression))
        _add_member(archive, _MANIFEST, text, compression)
    return buffer.getvalue()


def _store(archive: zipfile.ZipFile, compression: int, value: Any) -> object:
    """The JSON that stands for a value which is not JSON. Arrays and graphs are added to the archive."""
    number = len(archive.filelist)
    if isinstance(value, pd.DataFrame):
        return {"$table": to_columns(value), "rows": len(value)}
    if isinstance(value, bytes):
        member = f"networks/{number}.onnx"
        _add_member(archive, member, value, zipfile.ZIP_STORED)  # a network's weights hardly compress
        return {"$onnx": member}
    if isinstance(value, np.ndarray):
        member = f"arrays/{number}.npy"
        npy = io.BytesIO()
        np.save(npy, value, allow_pickle=False)
        _add_member(archive, member, npy.getvalue(), compression)
        return {"$array": member}
    return value.item()  # a NumPy scalar


def _add_member(archive: zipfile.ZipFile, name: str, data: bytes | str, compression: int) -> None:
    undated = zipfile.ZipInfo(name)  # so that equal models are equal files
    archive.writestr(undated, data, compress_type=compression, compresslevel=_FASTEST_COMPRESSION)


def unpack(data: bytes, name: str) -> tuple[int, dict[str, Any]]:
    """The format's version, and the fields that `pack` was given. `name` is what messages call the file."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_unpacked_size(archive, name)
            text = archive.read(_MANIFEST)
            version = json.loads(text)["format_version"]
            _check_version(version, name)
            manifest = json.loads(text, object_hook=partial(_restore, archive))
            return version, manifest["model"]
    except InputError:
        raise
    except Exception as error:  # ZIP, zlib, JSON and NumPy each raise their own kinds
        raise InputError(f"{name} is not a pybiomass model, or is damaged: {error}") from error


def is_model_file(path: Path) -> bool:
    """Whether the file is a pybiomass model, of any kind and format."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive, archive.open(_MANIFEST) as manifest:
                return manifest.read(len(_MANIFEST_START)) == _MANIFEST_START
        except Exception:  # ZIP and zlib each raise their own kinds
            return False


def _check_unpacked_size(archive: zipfile.ZipFile, name: str) -> None:
    if sum(member.file_size for member in archive.filelist) > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to over {MAX_UNPACKED_BYTES / 1e9:g} GB, which is the limit for a model.")


def _check_version(version: int, name: str) -> None:
    if version > FORMAT_VERSION:
        raise InputError(f"{name} has format {version}, from a later pybiomass than {__version__}. Upgrade to open it.")


def _restore(archive: zipfile.ZipFile, value: dict[str, Any]) -> object:
    """What a placeholder stands for. Any other JSON object is returned as it is."""
    if "$array" in value:
        npy = io.BytesIO(archive.read(value["$array"]))
        return np.load(npy, allow_pickle=False)
    if "$onnx" in value:
        return archive.read(value["$onnx"])
    if "$table" in value:
        return from_columns(value["$table"], value["rows"])
    return value
