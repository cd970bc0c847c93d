"""Tables as plain columns, and back."""

import datetime

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.io.columns import from_columns, to_columns

TIMES = pd.Series(["1970-01-01 00:01:00.5", None], dtype="datetime64[us]")


@pytest.mark.parametrize(
    ("column", "kind", "first_value"),
    [
        (pd.Series([1.5, np.nan]), "double", 1.5),
        (pd.Series([7, None], dtype="Int64"), "integer", 7),
        (pd.Series([2**40, None], dtype="Int64"), "large", 2**40),
        (pd.Series([True, None], dtype="boolean"), "logical", True),
        (pd.Series(["007", None], dtype="str"), "text", 0),
        (pd.Series(pd.Categorical(["b", None], ["a", "b"], ordered=True)), "factor", 1),
        (TIMES, "time", 60.5),
        (TIMES.dt.tz_localize("Europe/Helsinki"), "time", 60.5 - 2 * 3600),
        (pd.Series([datetime.date(1970, 1, 11), None]), "date", 10),
        (pd.Series([pd.Timedelta(minutes=1), None], dtype="timedelta64[us]"), "duration", 60),
    ],
)
def test_every_kind_comes_back_with_its_missing_values(column, kind, first_value):
    table = pd.DataFrame({"x": column})
    (plain,) = to_columns(table)
    assert plain["kind"] == kind
    assert list(plain["values"]) == [first_value, 0]
    assert list(plain["missing"]) == [False, True]
    pd.testing.assert_frame_equal(from_columns([plain]), table)


def test_integers_that_a_double_would_change_become_text():
    table = pd.DataFrame({"x": [2**53 + 1]})
    assert list(from_columns(to_columns(table)).x) == ["9007199254740993"]


def test_a_column_of_lists_is_refused():
    with pytest.raises(pb.InputError, match="'x' holds lists"):
        to_columns(pd.DataFrame({"x": [[1, 2]]}))
