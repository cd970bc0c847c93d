"""From chosen frames to what the loop trains on. Whole runs are tested with the models that they make."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.deep.framing import Framing
from pybiomass.deep.network import Sample
from pybiomass.errors import DataWarning
from pybiomass.training import loop
from pybiomass.training.jobs import epoch_rows, target_paths, train_network, training_summary, validation_rows
from pybiomass.training.recipe import Job, Recipe

JOB = Job(Recipe(), "resnet18", seed=0, device="cpu", encoder_dir=None)
FRAMING = Framing(32, [0, 0, 0], [1, 1, 1])


@pytest.fixture
def examples_trained_on(monkeypatch):
    """A function from a table with `path`, `mass` and `validation` to the examples that reach the loop."""
    received = []

    def train(job, framing, examples, network_class):
        received.append(examples)
        return loop.Trained(b"", pd.DataFrame(), 0.0, "cpu")

    def run(table):
        samples = [Sample((path,)) for path in table.path]
        train_network(JOB, FRAMING, samples, table.mass.to_numpy(), table.validation.to_numpy())
        return received.pop()

    monkeypatch.setattr(loop, "train", train)
    return run


@pytest.fixture
def table(frames):
    paths = sorted(frames.path[frames.area_px > 0])[:6]
    return pd.DataFrame({"path": paths, "mass": np.arange(6.0), "validation": [True, True] + [False] * 4})


def test_the_examples_do_not_depend_on_the_order_of_the_rows(examples_trained_on, table):
    in_order = examples_trained_on(table)
    reordered = examples_trained_on(table[::-1])
    for array, expected in zip(reordered, in_order, strict=True):
        np.testing.assert_array_equal(array, expected)


def test_an_image_that_cannot_be_read_is_left_out(examples_trained_on, table):
    table.loc[3, "path"] = "missing.png"
    with pytest.warns(DataWarning, match="1 images are not trained on"):
        examples = examples_trained_on(table)
    assert list(examples.targets) == [0, 1, 2, 4, 5]


def test_two_images_are_needed_to_validate_on(examples_trained_on, table):
    with pytest.raises(pb.FitError, match="not enough readable images"):
        examples_trained_on(table[1:])


def test_a_fifth_of_the_units_are_set_aside_whole():
    units = np.repeat(np.arange(10), 3)
    set_aside = validation_rows(JOB, units, strata=np.zeros(30, int))
    assert set_aside.sum() == 6
    assert len(set(units[set_aside])) == 2


def test_a_target_is_taken_in_order_of_name():
    target = pd.DataFrame({"specimen": ["b", "a", "b"], "path": ["b2.png", "a1.png", "b1.png"]})
    assert target_paths(target, most=8) == (("a1.png",), ("b1.png", "b2.png"))


def test_the_best_epoch_has_the_least_validation_loss():
    history = pd.DataFrame({"epoch": [1, 2, 3], "loss": [3, 2, 1], "validation_loss": [3, 1, 2]})
    record = {"recipe": {"epochs": 3}, "history": history, "n_target": 0, "export_error": 0.0, "trained_on": "cpu"}
    assert training_summary(record)["best_epoch"] == 2


@pytest.mark.parametrize("count", [5, 6, 11, 100])
def test_the_units_that_are_tested_on_do_not_choose_the_epoch(count):
    units = np.repeat(np.arange(count), 2)
    tested = validation_rows(JOB, units, units % 3)
    chooses = epoch_rows(JOB, units, units % 3, tested)
    assert len(set(units[chooses])) == max(int(0.08 * count), 1)
    assert not set(units[chooses]) & set(units[~chooses])
    assert not (chooses & tested).any()
