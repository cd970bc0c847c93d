"""Python's messages in R's terms."""

import pytest

from pybiomass.r.wording import in_r_terms


@pytest.mark.parametrize(
    ("python", "r"),
    [
        ("one of True, False; not None", "one of TRUE, FALSE; not NULL"),
        ("`re_form` and `allow_new_levels` apply", "`re.form` and `allow.new.levels` apply"),
        ("Use `fit`, `load`.", "Use `bm_fit()`, `bm_load()`."),
        ("The model's column 'None' isn't True.", "The model's column 'None' isn't TRUE."),
        ("the columns `specimen`, `run`", "the columns `specimen`, `run`"),
        ("None of the images was found.", "None of the images was found."),
        ("Give taxon=False, or method='deep'.", 'Give taxon = FALSE, or method = "deep".'),
        ("not ['a', 'None'] or [1.0, 2.5]", 'not c("a", "None") or c(1, 2.5)'),
        ("not 0.0.", "not 0."),
        ("not 0.05, and not inf", "not 0.05, and not Inf"),
        ("The file 'a=1 [2].csv' has no rows.", "The file 'a=1 [2].csv' has no rows."),
        ("Use `tidy`, or pb.read_table(path).", "Use `tidy()`, or bm_read_table(path)."),
        ("give `overwrite` (--overwrite).", "give `overwrite`."),
        ('In a clone, run pip install ".[train]"; in R, call bm_use(train = TRUE)', "Call bm_use(train = TRUE)"),
    ],
)
def test_only_python_s_words_and_our_functions_are_translated(python, r):
    assert in_r_terms(python) == r


def test_an_argument_is_not_taken_for_the_function_of_its_name():
    assert in_r_terms("`identify` needs frames") == "`bm_identify()` needs frames"
    assert in_r_terms("`identify` needs frames", arguments=["identify"]) == "`identify` needs frames"
