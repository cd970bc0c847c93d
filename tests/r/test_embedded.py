"""Using R from Python: what R itself sees, and what comes back."""

import importlib.util

import numpy as np
import pandas as pd
import pytest
from conftest import find_r, need

import pybiomass as pb

pytestmark = pytest.mark.xdist_group("rpy2")

LINE = "log(mass_mg) ~ log(area_px)"
MIXED = "log(mass_mg) ~ log(area_px) + sample + (1 | taxon)"
LMER_TOLERANCE = 1e-4


@pytest.fixture(autouse=True)
def _rpy2():
    need(find_r() and importlib.util.find_spec("rpy2"), "R with rpy2")


def test_a_table_goes_to_the_session_and_back(specimens):
    pb.assign_r("animals", specimens)
    pd.testing.assert_frame_equal(pb.from_r("animals"), specimens)


def test_a_model_from_an_rds_file_predicts_as_it_did(specimens, tmp_path):
    model = pb.fit(specimens, MIXED)
    pb.write_rds(model, tmp_path / "model.rds")
    restored = pb.read_rds(tmp_path / "model.rds")
    pd.testing.assert_frame_equal(restored.predict(specimens), model.predict(specimens))


def test_the_r_package_uses_a_model_that_python_wrote(specimens, rscript, tmp_path):
    model = pb.fit(specimens, MIXED)
    pb.write_rds(model, tmp_path / "model.rds")
    said = rscript("library(pybiomass); cat(fixef(readRDS(commandArgs(TRUE))))", tmp_path / "model.rds")
    assert [float(word) for word in said.split()] == pytest.approx(list(model.tidy()["estimate"]), rel=1e-5)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("options", [{"formula": LINE}, {"formula": MIXED}, {"method": "ols", "by": "taxon"}], ids=str)
def test_lm_and_lmer_find_what_we_found(specimens, options, weights):
    specimens["w"] = 10 ** np.sin(np.arange(len(specimens)))
    checked = pb.crosscheck(pb.fit(specimens, weights=weights, **options))
    assert checked["difference"].abs().max() < LMER_TOLERANCE


def test_what_cannot_cross_is_refused():
    with pytest.raises(pb.InputError, match="R says"):
        pb.from_r("no such thing")
    with pytest.raises(pb.InputError, match="not a numeric"):
        pb.from_r("pi")
    with pytest.raises(pb.InputError, match="not list"):
        pb.to_r([1, 2])
    with pytest.raises(pb.InputError, match="`name` must be"):
        pb.assign_r("", pd.DataFrame())
