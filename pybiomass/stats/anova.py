"""Tables of F tests of a regression's fixed terms."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.stats import hypotheses
from pybiomass.stats.regression import NOT_TESTED, Regression

_NUMERALS = {"1": 1, "2": 2, "3": 3, "I": 1, "II": 2, "III": 3}
_HYPOTHESES = {1: hypotheses.type_1, 2: hypotheses.type_2, 3: hypotheses.type_3}
_TYPES = {"term": "str", "num_df": "int", "den_df": "float", "statistic": "float", "p_value": "float"}


def checked_type(value: object, regression: Regression) -> int:
    """A user's `type` as 1, 2 or 3. The default is lmerTest's for a mixed model, and lm's for a line."""
    if value is None:
        return 3 if regression.mixed else 1
    text = f"{value:g}" if isinstance(value, float) else str(value)
    if text not in _NUMERALS:
        raise InputError(f"`type` must be 1, 2 or 3, or 'I', 'II' or 'III'; not {value!r}.")
    return _NUMERALS[text]


def term_tests(regression: Regression, kind: int) -> pd.DataFrame:
    """A Wald F test of each term, of type 1, 2 or 3. A term that the others leave nothing of has no test."""
    if regression.mixed and kind > 1:
        _warn_where_lmertest_differs(regression)
    rows = []
    for term, contrasts in _HYPOTHESES[kind](regression.observations).items():
        test = regression.f_test(contrasts) if len(contrasts) else NOT_TESTED
        rows.append((term, len(contrasts), test.den_df, test.statistic, test.p_value))
    tests = pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)
    mean_square = tests["statistic"] * regression.sigma**2
    return tests.assign(sum_sq=mean_square * tests["num_df"], mean_sq=mean_square)


def _warn_where_lmertest_differs(regression: Regression) -> None:
    terms = hypotheses.terms_tested_otherwise_by_lmertest(regression.observations)
    if terms:
        warn(
            f"lmerTest's test of {listed(terms)} may differ from this one, which is SAS's. It misreads an interaction "
            "that lacks one of its lower terms: in a + a:b, it tests a at the first level of b alone, and not over "
            "all levels. The two agree on a * b."
        )


def table(regression: Regression, kind: int) -> pd.DataFrame:
    """`term_tests`, and for a line a row for the residuals."""
    tests = term_tests(regression, kind)
    if regression.mixed:
        return tests
    residuals = {
        "term": "Residuals",
        "num_df": regression.residual_df,
        "sum_sq": regression.rss,
        "mean_sq": regression.sigma**2,
    }
    return pd.concat([tests, pd.DataFrame([residuals])], ignore_index=True)
