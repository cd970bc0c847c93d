"""What is installed, and what it will run on."""

from __future__ import annotations

import platform
import sys
from importlib import metadata
from typing import NamedTuple

import pandas as pd

from pybiomass import __version__
from pybiomass.deep.runtime import cuda_problem
from pybiomass.errors import BiomassError
from pybiomass.parallel import worker_count

_NEEDED_PACKAGES = (
    "numpy",
    "pandas",
    "scipy",
    "statsmodels",
    "scikit-image",
    "opencv-python-headless",
    "imagecodecs",
    "plotnine",
    "pyarrow",
)
# Each optional package, and the extra that installs it.
_OPTIONAL_PACKAGES = {
    "onnxruntime": "cpu",
    "onnxruntime-gpu": "gpu",
    "torch": "train",
    "timm": "train",
    "mitsuba": "render",
    "rpy2": "r",
}


class _Row(NamedTuple):
    item: str
    value: str
    note: str = ""


def doctor() -> pd.DataFrame:
    """Report what is installed, and which device networks will run on.

    Returns
    -------
    A data frame with the columns `item`, `value` and `note`. Its rows give the versions of pybiomass, Python and the
    main libraries, the number of `cores`, and the `device`: "cpu" or "cuda". The note says which extra supplies a
    library that is not installed, and why CUDA is not used.

    Notes
    -----
    A library's version is read from its installation record, so one that is installed but fails to load still shows
    as installed. The device is the one that estimates run on; training uses PyTorch, which looks for a GPU itself.

    Examples
    --------
    >>> report = pb.doctor().set_index("item")
    >>> report.loc["pybiomass", "value"] == pb.__version__
    True
    """
    rows = [
        _Row("pybiomass", __version__),
        _Row("python", platform.python_version(), sys.executable),
        _Row("cores", str(worker_count(None)), "threads used by default"),
    ]
    for package in _NEEDED_PACKAGES:
        rows.append(_package_row(package, note_if_absent="needed"))
    for package, extra in _OPTIONAL_PACKAGES.items():
        rows.append(_package_row(package, note_if_absent=f"optional: the '{extra}' extra"))
    rows.append(_device_row())
    return pd.DataFrame(rows)


def _package_row(package: str, note_if_absent: str) -> _Row:
    try:
        return _Row(package, metadata.version(package))
    except metadata.PackageNotFoundError:
        return _Row(package, "not installed", note_if_absent)


def _device_row() -> _Row:
    try:
        problem = cuda_problem()
    except BiomassError:
        return _Row("device", "cpu", "no network can run without the 'cpu' or the 'gpu' extra")
    if problem:
        return _Row("device", "cpu", f"CUDA is not used: {problem}")
    return _Row("device", "cuda")
