"""The options are the Python functions' own arguments."""

import dataclasses
import inspect

import pytest

import pybiomass as pb
from pybiomass.cli import main
from pybiomass.cli.commands import COMMANDS
from pybiomass.cli.definitions import InputFile, Switch
from pybiomass.cli.program import function_of
from pybiomass.pasture.lora import TRAINING_OPTIONS
from pybiomass.pasture.model import PastureModel
from pybiomass.training.recipe import Recipe

VARIADIC = inspect.Parameter.VAR_KEYWORD


def parameters(function):
    """Its parameters by name, without any that gathers the others."""
    return {name: each for name, each in inspect.signature(function).parameters.items() if each.kind is not VARIADIC}


CNN_TRAINING = {field.name for field in dataclasses.fields(Recipe)} | {"checkpoint", "start_from", "target"}
FIT = {*parameters(pb.fit), *CNN_TRAINING}
FIT_CLASSIFIER = {*parameters(pb.fit_classifier), *CNN_TRAINING} - {"network", "loss"}
FIT_PASTURE = {*parameters(pb.fit_pasture), *TRAINING_OPTIONS}

# For each command whose function gathers further arguments, the names that it can pass on.
PASSED_ON = {
    "demo": parameters(pb.demo),
    "run": parameters(pb.run),
    "report": parameters(pb.report),
    "measure": parameters(pb.measure),
    "fit": FIT,
    "tidy": parameters(pb.Model.tidy),
    "predict": parameters(pb.Model.predict),
    "cross-validate": FIT,
    "learning-curve": FIT,
    "fit-classifier": FIT_CLASSIFIER,
    "cross-validate-classifier": FIT_CLASSIFIER,
    "classifier-curve": FIT_CLASSIFIER,
    "compare-regimes": FIT_CLASSIFIER,
    "grad-cam": parameters(pb.grad_cam),
    "embed-domains": parameters(pb.embed_domains),
    "fit-pasture": FIT_PASTURE,
    "predict-pasture": parameters(PastureModel.predict),
    "cross-validate-pasture": FIT_PASTURE,
    "pasture-curve": FIT_PASTURE,
    "report-pasture": parameters(pb.report),
    "simulate": parameters(pb.simulate),
    "render": parameters(pb.render),
}

every_command = pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)


def names_for(receiver, command):
    return {argument.name for argument in command.arguments if argument.goes_to == receiver}


@every_command
def test_each_option_is_an_argument_of_the_function_that_it_goes_to(command):
    accepted = {*parameters(function_of(command)), *PASSED_ON.get(command.name, [])}
    assert names_for("function", command) <= accepted
    assert names_for("load", command) <= set(parameters(pb.load))
    assert names_for("configure", command) <= set(parameters(pb.configure))


@every_command
def test_each_option_for_load_reaches_a_model_that_is_read(command):
    files = [argument for argument in command.arguments if isinstance(argument, InputFile)]
    assert names_for("load", command) <= {name for file in files for name in file.read_with}


@every_command
def test_what_the_function_requires_must_be_typed(command):
    required = {name for name, each in parameters(function_of(command)).items() if each.default is each.empty}
    typed = {each.name for each in command.arguments if each.required or not each.flag.startswith("--")}
    assert required <= typed


@every_command
def test_no_switch_sets_the_default(command):
    own = parameters(function_of(command))
    for argument in command.arguments:
        if isinstance(argument, Switch) and argument.name in own:
            assert argument.value is not own[argument.name].default


@pytest.mark.parametrize("name", ["run", "fit"])
def test_each_argument_of_the_function_has_an_option(name):
    assert set(parameters(getattr(pb, name))) <= names_for("function", COMMANDS[name])


@every_command
def test_help_lists_every_argument(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command.name, "--help"])
    shown = capsys.readouterr().out
    assert [argument.flag for argument in command.all_arguments if argument.flag not in shown] == []
