"""Every type of column, through rpy2 and back."""

import datetime
import importlib.util
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import find_r, need

import pybiomass as pb

pytestmark = pytest.mark.xdist_group("rpy2")

WITHOUT_PYARROW = """
import sys
sys.modules["pyarrow"] = None
sys.path.append("..")
import test_session
test_session.test_every_type_of_column_comes_back()
print(test_session.every_type()["text"].dtype.storage)
"""


@pytest.fixture(autouse=True)
def _rpy2():
    need(find_r() and importlib.util.find_spec("rpy2"), "R with rpy2")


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


def there_and_back(table):
    return pb.from_r(pb.to_r(table))


def test_every_type_of_column_comes_back():
    pd.testing.assert_frame_equal(there_and_back(every_type()), every_type())


def test_a_table_with_no_rows_keeps_its_levels_and_zones():
    empty = there_and_back(every_type()[:0])
    assert empty.shape == (0, 12)
    assert list(empty["factor"].cat.categories) == ["unused", "b", "NA"]
    assert str(empty["auckland"].dt.tz) == "Pacific/Auckland"


def test_no_digit_of_a_large_integer_changes():
    large = there_and_back(pd.DataFrame({"edge": [-(2**31), 2**40], "beyond": [2**53 + 1, 0]}))
    assert list(large["edge"]) == [-(2**31), 2**40]
    assert list(large["beyond"]) == [str(2**53 + 1), "0"]


def test_pyarrow_is_not_needed():
    said = subprocess.check_output([sys.executable, "-c", WITHOUT_PYARROW], cwd=Path(__file__).parent, text=True)
    assert said.strip() == "python"


def test_r_itself_sees_the_right_values(rscript, tmp_path):
    pb.write_rds(every_type(), tmp_path / "table.rds")
    script = """table <- readRDS(commandArgs(TRUE))
    cat(sapply(table, function(column) class(column)[1]), fill = 200)
    cat(is.na(table$text), is.nan(table$double[2]), format(table$helsinki[1]))"""
    classes, values = rscript(script, tmp_path / "table.rds").splitlines()
    assert (
        classes == "numeric integer numeric logical logical character character ordered POSIXct POSIXct Date difftime"
    )
    assert values == "FALSE TRUE FALSE FALSE 2024-10-29 12:10:51"
