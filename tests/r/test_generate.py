"""That the R package keeps up with Python. rbridge/tests has the package's own tests."""

import inspect
import runpy
from pathlib import Path

import pytest

import pybiomass as pb
from pybiomass.mass.model import Model
from pybiomass.pasture.model import PastureModel

RBRIDGE = Path(__file__).parents[2] / "rbridge"

# Prints a line for each function: its name, and its arguments.
LIST_ARGUMENTS = """package <- new.env()
for (file in dir(commandArgs(TRUE), full.names = TRUE)) sys.source(file, package)
for (name in lsf.str(package)) cat(name, names(formals(package[[name]])), fill = 1000)"""

# Where R's generics have names of their own.
R_SPELLING = {
    "frames": "newdata",
    "quadrats": "newdata",
    "data": "newdata",
    "level": "conf.level",
    "re_form": "re.form",
    "allow_new_levels": "allow.new.levels",
}


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(RBRIDGE / "tools" / "generate.py"))


@pytest.fixture(scope="module")
def exported(generator):
    """The Python function or method behind each of R's bm_ functions."""
    functions = {f"bm_{name}": function for name, function in generator["public_functions"]().items()}
    for name in ("diagnose", "plot", "save", "bootstrap"):
        functions[f"bm_{name}"] = getattr(Model, name)
    return functions


def s3_methods():
    methods = {"predict.bm_classifier": pb.Classifier.predict, "predict.bm_pasture": PastureModel.predict}
    for name in ("predict", "tidy", "glance", "augment", "vcov", "simulate"):
        methods[f"{name}.bm_model"] = getattr(Model, name)
    return methods


def is_among(parameter, r_arguments):
    if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
        return "..." in r_arguments
    return parameter.name in r_arguments or R_SPELLING.get(parameter.name) in r_arguments


def test_the_generated_r_code_is_current(generator):
    assert generator["api_text"]() == (RBRIDGE / "R" / "api.R").read_text("utf-8"), "run rbridge/tools/generate.py"


def test_every_function_is_exported(exported):
    namespace = (RBRIDGE / "NAMESPACE").read_text("utf-8")
    assert [name for name in exported if f"export({name})" not in namespace] == []


def test_every_argument_has_a_counterpart(exported, rscript):
    lines = rscript(LIST_ARGUMENTS, RBRIDGE / "R").splitlines()
    r_arguments = {name: arguments for name, *arguments in map(str.split, lines)}
    for name, function in (exported | s3_methods()).items():
        for parameter in inspect.signature(function).parameters.values():
            if parameter.name != "self":
                assert is_among(parameter, r_arguments[name]), f"{name} lacks {parameter.name}"
