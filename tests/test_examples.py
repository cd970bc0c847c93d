"""The examples in the docstrings run, and print what they show."""

import doctest
import inspect

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb

MAIN_FUNCTIONS = ["measure", "summarize", "fit", "totals", "cross_validate", "metrics", "run", "report"]


def documented():
    """Every public function, and every public method of the public classes, by name."""
    found = {}
    for name in pb.__all__:
        value = getattr(pb, name)
        if inspect.isfunction(value):
            found[name] = value
        elif not issubclass(value, Exception):
            methods = inspect.getmembers(value, inspect.isfunction)
            found |= {f"{name}.{method}": function for method, function in methods if not method.startswith("_")}
    return found


DOCSTRINGS = {name: inspect.getdoc(function) or "" for name, function in documented().items()}


@pytest.mark.parametrize("name", [name for name, text in DOCSTRINGS.items() if ">>>" in text])
def test_example(name, export, tmp_path, monkeypatch):
    (tmp_path / "export").symlink_to(export)
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(DOCSTRINGS[name], {"pb": pb, "pd": pd, "np": np}, name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(example).failed == 0


@pytest.mark.parametrize("name", MAIN_FUNCTIONS)
def test_a_main_function_has_an_example_and_says_when_it_misleads(name):
    assert ">>>" in DOCSTRINGS[name]
    assert "\nNotes\n" in DOCSTRINGS[name]


def test_no_description_is_only_a_pointer():
    assert [name for name, text in DOCSTRINGS.items() if "As for" in text or "main paper" in text] == []
