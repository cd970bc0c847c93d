"""The replies that the R package gets. No exception may cross."""

import numpy as np
import pandas as pd
import pytest

from pybiomass.io.columns import from_columns, to_columns
from pybiomass.parallel import SHOW_PROGRESS
from pybiomass.r import reticulate

LINE = "log(mass_mg) ~ log(area_px)"


def call(name, **arguments):
    return reticulate.call(name, arguments, progress=SHOW_PROGRESS.get())


def sent(table):
    return {".columns": to_columns(table), "rows": len(table)}


def test_a_model_goes_to_r_and_comes_back_to_predict(specimens):
    held = call("fit", data=sent(specimens), formula=LINE)["value"][".model"]
    assert held["classes"] == ["bm_model", "bm_stored"]
    reply = call("predict", self={".model": held["key"], "bytes": held["bytes"]}, data=sent(specimens))
    estimates = from_columns(reply["value"][".columns"])
    pd.testing.assert_series_equal(estimates["specimen"], specimens["specimen"])


@pytest.mark.parametrize(
    ("name", "rows", "formula", "kind"),
    [("fit", 30, "mass_mg ~ lenght", "input"), ("fit", 1, LINE, "fit"), ("no_such_function", 30, LINE, "internal")],
)
def test_an_error_has_a_kind(specimens, name, rows, formula, kind):
    reply = call(name, data=sent(specimens[:rows]), formula=formula)
    assert reply["error"]["kind"] == kind
    assert "value" not in reply


def test_a_warning_comes_with_the_value(specimens):
    specimens.loc[:1, "area_px"] = np.nan
    reply = call("fit", data=sent(specimens), formula=LINE)
    (warning,) = reply["warnings"]
    assert warning.startswith("2 rows")
    assert ".model" in reply["value"]
