"""The rpy2 bridge, and that the R package keeps up with Python. rbridge/tests has the package's own tests."""

import datetime
import importlib.util
import inspect
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import find_r, need

import pybiomass as pb
from pybiomass.mass.linear import LinearModel
from pybiomass.pasture.model import PastureModel

RBRIDGE = Path(__file__).parents[2] / "rbridge"
pytestmark = pytest.mark.xdist_group("rpy2")


def every_type():
    times = pd.Series(pd.to_datetime(["2024-10-29 12:10:51.585", None, "1960-07-01 00:00:00.000"])).dt.as_unit("us")
    return pd.DataFrame(
        {
            "double": [1.5, np.nan, -np.inf],
            "integer": pd.array([1, None, -(2**31) + 1], "Int64"),
            "large": [2.0**31 + 1, np.nan, 2.0**53],
            "logical": pd.array([True, None, False], "boolean"),
            "flag": [True, False, True],
            "text": pd.array(["NA", None, "päivänkorento 蜻"], "str"),
            "nothing": pd.array([None] * 3, "str"),
            "factor": pd.Categorical(["b", None, "NA"], ["unused", "b", "NA"], ordered=True),
            "helsinki": times.dt.tz_localize("Europe/Helsinki"),
            "auckland": times.dt.tz_localize("Pacific/Auckland"),
            "date": [datetime.date(2024, 2, 29), None, datetime.date(1900, 1, 1)],
            "duration": pd.to_timedelta([1.5, None, 0], "s").as_unit("us"),
        }
    )


def check_round_trips():
    table = every_type()
    pd.testing.assert_frame_equal(pb.from_r(pb.to_r(table)), table)
    empty = pb.from_r(pb.to_r(table[:0]))
    assert (empty.shape, list(empty.factor.cat.categories), str(empty.auckland.dt.tz)) == (
        (0, 12),
        ["unused", "b", "NA"],
        "Pacific/Auckland",
    )
    large = pb.from_r(pb.to_r(pd.DataFrame({"edge": [-(2**31), 2**40], "beyond": [2**53 + 1, 0]})))
    assert (list(large.edge), list(large.beyond)) == ([-(2**31), 2**40], [str(2**53 + 1), "0"])


@pytest.fixture
def embedded():
    need(find_r() and importlib.util.find_spec("rpy2"), "R with rpy2")


def test_every_column_type_comes_back(embedded):
    check_round_trips()


def test_pyarrow_is_not_needed(embedded):
    code = (
        "import sys; sys.path.append('..'); sys.modules['pyarrow'] = None; import test_r_bridges as t; t.check_round_trips(); "
        "print(t.every_type().text.dtype.storage)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent, text=True).strip() == "python"
    )


def test_r_itself_sees_the_right_values(embedded, rscript, tmp_path):
    pb.write_rds(every_type(), tmp_path / "t.rds")
    said = rscript(
        "d <- readRDS(commandArgs(TRUE)); cat(sapply(d, function(x) class(x)[1]), is.na(d$text), "
        "is.nan(d$double[2]), format(d$helsinki[1]))",
        tmp_path / "t.rds",
    )
    kinds = "numeric integer numeric logical logical character character ordered POSIXct POSIXct Date difftime"
    assert said == f"{kinds} FALSE TRUE FALSE FALSE 2024-10-29 12:10:51"


def test_models_and_the_embedded_session(embedded, specimens, tmp_path):
    model = pb.fit(specimens, "log(mass_mg) ~ log(area_px) + sample + (1 | taxon)")
    pb.write_rds(model, tmp_path / "m.rds")
    pb.assign_r("estimates", pb.read_rds(tmp_path / "m.rds").predict(specimens))
    pd.testing.assert_frame_equal(pb.from_r("estimates"), model.predict(specimens))
    for checked in (model, pb.fit(specimens, method="ols", by="taxon")):
        assert pb.crosscheck(checked).difference.abs().max() < 1e-4
    with pytest.raises(pb.InputError, match="R says"):
        pb.from_r("no such thing")


def test_the_generated_r_code_is_current():
    generated = runpy.run_path(str(RBRIDGE / "tools" / "generate.py"))["api_text"]()
    assert generated == (RBRIDGE / "R" / "api.R").read_text("utf-8"), "run rbridge/tools/generate.py"


def test_every_function_method_and_argument_has_an_r_counterpart(rscript):
    script = """e <- new.env(); for (f in dir(commandArgs(TRUE), full.names = TRUE)) sys.source(f, e)
    for (n in ls(e)) if (is.function(e[[n]])) cat(n, names(formals(e[[n]])), "\\n")"""
    in_r = {name: set(arguments) for name, *arguments in map(str.split, rscript(script, RBRIDGE / "R").splitlines())}
    namespace = (RBRIDGE / "NAMESPACE").read_text()
    functions = runpy.run_path(str(RBRIDGE / "tools" / "generate.py"))["public_functions"]()
    wanted = {f"bm_{name}": function for name, function in functions.items()}
    wanted |= {f"bm_{name}": getattr(LinearModel, name) for name in ("diagnose", "plot", "save", "bootstrap")}
    assert all(f"export({name})" in namespace for name in wanted)
    wanted |= {
        f"{name}.bm_model": getattr(LinearModel, name)
        for name in ("predict", "tidy", "glance", "augment", "vcov", "simulate")
    }
    wanted |= {"predict.bm_classifier": pb.Classifier.predict, "predict.bm_pasture": PastureModel.predict}
    renamed = {"frames": "newdata", "quadrats": "newdata", "data": "newdata", "level": "conf.level"}
    for name, function in wanted.items():
        for argument in inspect.signature(function).parameters.values():
            spellings = (
                {"..."}
                if argument.kind in (argument.VAR_KEYWORD, argument.VAR_POSITIONAL)
                else {argument.name, renamed.get(argument.name)}
            )
            assert argument.name == "self" or spellings & in_r[name], f"{name} lacks {argument.name}"
