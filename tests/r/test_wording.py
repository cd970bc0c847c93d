"""Python's messages in R's terms."""

import pytest

from pybiomass.r.wording import in_r_terms


@pytest.mark.parametrize(
    ("python", "r"),
    [
        ("one of True, False; not None", "one of TRUE, FALSE; not NULL"),
        ("Use `fit`, `load`.", "Use `bm_fit()`, `bm_load()`."),
        ("The model's column 'None' isn't True.", "The model's column 'None' isn't TRUE."),
        ("the columns `specimen`, `run`", "the columns `specimen`, `run`"),
    ],
)
def test_only_python_s_words_and_our_functions_are_translated(python, r):
    assert in_r_terms(python) == r


def test_an_argument_is_not_taken_for_the_function_of_its_name():
    assert in_r_terms("`identify` needs frames") == "`bm_identify()` needs frames"
    assert in_r_terms("`identify` needs frames", arguments=["identify"]) == "`identify` needs frames"
