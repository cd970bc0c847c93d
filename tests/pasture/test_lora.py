"""The method that trains a network."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.loading import from_bytes
from pybiomass.pasture.model import PastureModel
from pybiomass.storage.pasture import from_format_1


@pytest.fixture(scope="module")
def model(photographed):
    """A model that has been saved and opened again."""
    fitted = pb.fit_pasture(photographed, method="lora", side=56, epochs=8, device="cpu")
    return from_bytes(fitted.to_bytes(compress=False)).on_device("cpu", None)


def test_it_learns_and_is_exported_faithfully(model):
    row = model.glance().iloc[0]
    assert (row.side, row.epochs, row.trained_on) == (56, 8, "cpu")
    assert row.export_error <= 1e-4
    assert row.r_squared > 0.7
    assert b"lora_A" in model.estimator.network.graph


def test_the_components_add_up_to_the_total(model, photographed):
    masses = model.predict(photographed).pivot(index="image", columns="component", values="pred_mean")
    np.testing.assert_allclose(masses["grass (g)"] + masses["dead (g)"], masses["total"])


def test_whole_dates_are_set_aside_for_validation(model, photographed):
    is_held_out = photographed.image.isin(model.held_out().image)
    assert set(photographed.Date[is_held_out]).isdisjoint(photographed.Date[~is_held_out])


def test_the_quadrats_that_test_it_neither_train_it_nor_choose_its_epoch(model, photographed, monkeypatch):
    shown = {}

    def train_network(job, framing, samples, targets, chooses_epoch, kind):
        shown.update({sample.paths[0]: chooses for sample, chooses in zip(samples, chooses_epoch, strict=True)})
        history = pd.DataFrame({"epoch": [1], "validation_loss": [0.0]})
        record = {"recipe": {}, "history": history, "n_target": 0, "export_error": 0.0, "trained_on": "cpu"}
        return model.estimator.network, record

    monkeypatch.setattr("pybiomass.pasture.lora.train_network", train_network)
    tested = pb.fit_pasture(photographed, method="lora", side=56, device="cpu").held_out().image
    is_tested = photographed.image.isin(tested)
    assert set(shown) == set(photographed.path[~is_tested])
    chooses = photographed.path.map(shown)
    assert photographed.Date[chooses.eq(True)].nunique() == 1
    assert set(photographed.Date[chooses.eq(True)]).isdisjoint(photographed.Date[chooses.eq(False)])


def test_the_steps(model):
    said = " ".join(step.sentence for step in model.steps())
    assert "dinov2_small with LoRA adapters" in said
    assert f"held out by 'Date' to test it. Epoch {model.glance().best_epoch[0]} of 8" in said
    assert "kernel" not in said


def test_the_fields_of_format_1_give_the_same_model(model, photographed):
    """A stored network is too large to keep with the tests, so this one's parts are laid out as format 1 had them."""
    about = model.glance().drop(columns=["auxiliary", "post_processed", "r_squared"]).iloc[0].to_dict()
    parts = {
        "targets": [model.targets.components, model.targets.sums],
        "network": model.estimator.network.to_fields(),
        "supplied": [],
        "auxiliary": model.auxiliary.means,
        "about": about,
        "head": None,
        "rule": None,
        "checked": model.held_out(),
    }
    migrated = PastureModel.from_fields(from_format_1({"parts": parts})).on_device("cpu", None)
    pd.testing.assert_frame_equal(migrated.glance(), model.glance())
    pd.testing.assert_frame_equal(migrated.predict(photographed), model.predict(photographed))
