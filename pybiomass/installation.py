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
from pybiomass.extras import CannotLoad, NotInstalled, load
from pybiomass.parallel import worker_count


class _Library(NamedTuple):
    package: str  # as pip knows it
    module: str  # one whose import loads its compiled part
    extra: str | None = None  # that installs it, if it is optional


_LIBRARIES = (
    _Library("numpy", "numpy"),
    _Library("pandas", "pandas"),
    _Library("scipy", "scipy.linalg"),
    _Library("statsmodels", "statsmodels.api"),
    _Library("scikit-image", "skimage.morphology"),
    _Library("opencv-python-headless", "cv2"),
    _Library("imagecodecs", "imagecodecs"),
    _Library("plotnine", "plotnine"),
    _Library("pyarrow", "pyarrow.parquet"),
    _Library("python-calamine", "python_calamine"),
    _Library("onnx", "onnx", "cpu"),
    _Library("onnxruntime", "onnxruntime", "cpu"),
    _Library("onnxruntime-gpu", "onnxruntime", "gpu"),
    _Library("torch", "torch", "train"),
    _Library("timm", "timm", "train"),
    _Library("mitsuba", "mitsuba", "render"),
    _Library("rpy2", "rpy2", "r"),  # and no more of it, which would start R
)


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
    library that is not installed, why one that is installed cannot be loaded, and why CUDA is not used.

    Notes
    -----
    Each library is really loaded, which takes some seconds. The device is the one that estimates run on; training uses
    PyTorch, which looks for a GPU itself.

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
    rows.extend(map(_library_row, _LIBRARIES))
    rows.append(_device_row())
    return pd.DataFrame(rows)


def _library_row(library: _Library) -> _Row:
    try:
        version = metadata.version(library.package)
    except metadata.PackageNotFoundError:
        note = f"optional: the '{library.extra}' extra" if library.extra else "needed"
        return _Row(library.package, "not installed", note)
    try:
        load(library.module)
    except BiomassError as error:
        return _Row(library.package, version, str(error))
    return _Row(library.package, version)


def _device_row() -> _Row:
    try:
        problem = cuda_problem()
    except NotInstalled:
        return _Row("device", "cpu", "no network can run without the 'cpu' or the 'gpu' extra")
    except CannotLoad as error:
        return _Row("device", "cpu", f"no network can run: {error}")
    if problem:
        return _Row("device", "cpu", f"CUDA is not used: {problem}")
    return _Row("device", "cuda")
