import inspect

import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.r.arguments import checked_arguments

FUNCTIONS = [name for name in pb.__all__ if inspect.isfunction(getattr(pb, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_default_passes_its_own_annotation(name):
    function = getattr(pb, name)
    parameters = inspect.signature(function).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    as_from_r = {name: list(value) if isinstance(value, tuple) else value for name, value in defaults.items()}
    assert checked_arguments(function, as_from_r) == as_from_r


def test_r_s_numbers_and_lone_values_become_what_the_function_takes():
    checked = checked_arguments(pb.learning_curve, {"sizes": 10.0, "repeats": 3.0, "insist": 7.0})
    assert checked == {"sizes": [10], "repeats": 3, "insist": "7"}
    assert type(checked["repeats"]) is int


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"draws": 2.5}, "`draws` must be a whole number, not 2.5."),
        ({"by": 1.0}, "`by` must be one string, a vector of strings or NULL, not 1.0."),
        ({"model": pd.DataFrame()}, "`model` must be a mass model, not a data frame."),
        ({"use_weights": {"a": 1.0}}, "`use_weights` must be TRUE or FALSE, not a named list."),
    ],
)
def test_a_wrong_type_is_refused_in_r_s_words(arguments, message):
    with pytest.raises(pb.InputError) as refusal:
        checked_arguments(pb.totals, arguments)
    assert str(refusal.value) == message
