"""Decimal marks and thousands separators."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.io.sheets.decimals import DecimalMark, counts_without_separators, parse_numbers


def parse(cells, **decimal):
    return parse_numbers(pd.Series(cells, dtype="str", name="mass"), DecimalMark(**decimal), "The table")


@pytest.mark.parametrize(
    ("cells", "decimal", "numbers"),
    [
        (["0,25", "1,234"], {}, [0.25, 1.234]),
        (["1.234", "900"], {}, [1.234, 900]),
        (["1,234", "900"], {"expected": ","}, [1.234, 900]),
        (["1.234", "2.500"], {"expected": ","}, [1.234, 2.5]),
        (["1,234.5", "2,000"], {}, [1234.5, 2000]),
        (["1.234.567", "2.000"], {}, [1234567, 2000]),
        (["1 500", "1'500,5", "−2e-3"], {}, [1500, 1500.5, -0.002]),
        (["1,234", "0,25"], {"given": "."}, [1234, np.nan]),
        (["lost", None, "1"], {}, [np.nan, np.nan, 1]),
    ],
)
def test_numbers_that_can_be_read_in_one_way(cells, decimal, numbers):
    np.testing.assert_array_equal(parse(cells, **decimal), numbers)


@pytest.mark.parametrize(
    ("cells", "expected_mark"),
    [(["1,234"], "."), (["1.234", "900"], ","), (["1.234", "0,5"], "."), (["1,234", "0.5"], ",")],
)
def test_a_mark_that_could_be_either_is_refused(cells, expected_mark):
    with pytest.raises(pb.InputError, match=f"in column 'mass', '{cells[0]}' could be a decimal"):
        parse(cells, expected=expected_mark)


@pytest.mark.parametrize(
    ("cells", "counts"),
    [(["4.422", "900"], ["4422", "900"]), (["4.422", "900.5"], ["4.422", "900.5"]), (["900.000"], ["900.000"])],
)
def test_in_counts_a_mark_before_three_digits_separates_thousands(cells, counts):
    assert list(counts_without_separators(pd.Series(cells, dtype="str"))) == counts
