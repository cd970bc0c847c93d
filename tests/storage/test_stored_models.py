"""Model files of every released format still open, and predict what they did."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.io.archive import FORMAT_VERSION
from pybiomass.loading import KINDS

FOLDER = Path(__file__).parents[1] / "models"
MAKE = runpy.run_path(str(FOLDER / "make.py"))
# A file holds its coefficients. The scatter that turns a median into a mean is worked out when it is opened.
TOLERANCES = {"pred_median": 2e-3, "confidence": 2e-3, "pred_mean": 0.02}


@pytest.fixture(scope="module")
def blobs(tmp_path_factory):
    return MAKE["blobs"](tmp_path_factory.mktemp("blobs"))


def test_every_kind_is_stored():
    assert {path.stem for path in (FOLDER / f"format-{FORMAT_VERSION}").glob("*.pbm")} == set(KINDS)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/*.pbm")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_it_predicts_what_it_did(path, blobs):
    found = MAKE["predictions"](pb.load(path, "cpu"), blobs)
    stored = pd.read_csv(path.with_name("predictions.csv"), index_col="kind").loc[path.stem]
    for name in found.columns:
        np.testing.assert_allclose(found[name], stored[name], rtol=TOLERANCES[name])
