"""What is installed, and what it will run on."""

from __future__ import annotations

import platform
import sys
from importlib import metadata

import pandas as pd

from pybiomass import __version__
from pybiomass.deep.runtime import cuda_problem
from pybiomass.errors import BiomassError
from pybiomass.parallel import worker_count

_NEEDED = (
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
_EXTRAS = {
    "onnxruntime": "cpu",
    "onnxruntime-gpu": "gpu",
    "torch": "train",
    "timm": "train",
    "mitsuba": "render",
    "rpy2": "r",
}


def doctor() -> pd.DataFrame:
    """Report what is installed, and which device will be used.

    Returns
    -------
    A data frame with `item`, `value` and `note`.
    """
    rows = [("pybiomass", __version__, ""), ("python", platform.python_version(), sys.executable)]
    rows.append(("cores", str(worker_count(None)), "threads used by default"))
    for name in (*_NEEDED, *_EXTRAS):
        try:
            rows.append((name, metadata.version(name), ""))
        except metadata.PackageNotFoundError:
            rows.append(
                (name, "not installed", f"optional: the '{_EXTRAS[name]}' extra" if name in _EXTRAS else "needed")
            )
    return pd.DataFrame([*rows, ("device", *_device())], columns=["item", "value", "note"])


def _device() -> tuple[str, str]:
    try:
        problem = cuda_problem()
    except BiomassError:
        return "cpu", "no network can run without the 'cpu' or the 'gpu' extra"
    return ("cpu", f"CUDA is not used: {problem}") if problem else ("cuda", "")
