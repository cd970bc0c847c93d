"""The settings of a training run."""

import pytest

import pybiomass as pb
from pybiomass.training.recipe import Job, Recipe


@pytest.mark.parametrize(
    ("options", "head_layers"),
    [({}, 2), ({"network": "single"}, 1), ({"network": "multi"}, 1), ({"network": "single", "head_layers": 2}, 2)],
)
def test_only_the_metadata_network_has_a_hidden_layer_by_default(options, head_layers):
    assert Recipe.of(options, "fit").head_layers == head_layers


def test_whole_numbers_may_come_from_r_as_floats():
    assert isinstance(Recipe.of({"epochs": 5.0}, "fit").epochs, int)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"epoch": 3}, "'epoch' is not an argument of `fit`"),
        ({"loss": "huber"}, "`loss` must be one of"),
        ({"side": 16}, "`side` must be a whole number of at least 32"),
        ({"validation_share": 0.6}, "`validation_share` must be a number between"),
        ({"freeze": "yes"}, "`freeze` must be one of True, False"),
    ],
)
def test_bad_settings(options, cause):
    with pytest.raises(pb.InputError, match=cause):
        Recipe.of(options, "fit")


def test_a_fixed_setting_may_be_repeated_but_not_changed():
    assert Recipe.of({"side": 64}, "fit", fixed={"side": 64}).side == 64
    with pytest.raises(pb.InputError, match="'side' cannot be chosen here: it must be '64'"):
        Recipe.of({"side": 128}, "fit", fixed={"side": 64})


def test_a_checkpoint_is_a_folder():
    with pytest.raises(pb.InputError, match="`checkpoint` must be a folder"):
        Job(Recipe(), "resnet18", 0, "cpu", None, checkpoint=__file__)
