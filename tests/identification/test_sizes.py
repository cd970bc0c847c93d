"""A classifier's use of the animals' true size."""

import warnings

import cv2
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import pybiomass as pb
from pybiomass.identification.areas import log_areas
from pybiomass.identification.sizes import TaxonSizes, fit_size_term
from pybiomass.stats.folds import Folds

pytestmark = pytest.mark.xdist_group("images")
RADIUS_PX = 20


@pytest.fixture(scope="module")
def discs(tmp_path_factory):
    """Two taxa that look the same. The large one was photographed from four times as far."""
    folder = tmp_path_factory.mktemp("discs")
    rng = np.random.default_rng(0)
    paths = [str(folder / f"{number}.png") for number in range(24)]
    for path in paths:
        image = rng.integers(215, 225, (96, 96, 3), dtype=np.uint8)
        cv2.circle(image, (48, 48), RADIUS_PX, (40, 40, 40), -1)
        cv2.imwrite(path, image)
    names = [f"disc{number:02}" for number in range(24)]
    return pd.DataFrame({"path": paths, "specimen": names, "taxon": ["large", "small"] * 12, "px_per_mm": [5, 20] * 12})


@pytest.fixture(scope="module")
def classifier(discs):
    return pb.fit_classifier(discs, encoder="resnet18", max_frames=1)


@pytest.fixture(scope="module")
def by_images_alone(discs):
    return pb.fit_classifier(discs.drop(columns="px_per_mm"), encoder="resnet18", max_frames=1)


def test_size_tells_apart_what_the_images_cannot(discs, classifier, by_images_alone):
    assert classifier.glance().accuracy[0] == 1
    assert classifier.glance().size_weight[0] > 0.5
    assert "true area" in " ".join(step.sentence for step in classifier.steps())
    assert by_images_alone.glance().accuracy[0] < 0.8
    assert "size_weight" not in by_images_alone.glance()


def test_another_scale_is_converted(discs, classifier):
    swapped = discs.assign(px_per_mm=[20, 5] * 12)
    assert classifier.predict(swapped).pred_taxon.tolist() == ["small", "large"] * 12


def test_with_no_scale_the_images_decide_alone(discs, classifier, by_images_alone):
    unscaled = discs.assign(px_per_mm=discs.px_per_mm.mask(discs.index < 3))
    with pytest.warns(pb.DataWarning, match="not known for 3 of them: 'disc00'"):
        named = classifier.predict(unscaled)
    pd.testing.assert_frame_equal(named[:3], by_images_alone.predict(discs)[:3])
    pd.testing.assert_frame_equal(named[3:], classifier.predict(discs)[3:])


def test_a_scale_in_the_wrong_unit_is_not_believed(discs, classifier, by_images_alone):
    with pytest.warns(pb.DataWarning, match="times the area .* Check their `px_per_mm`"):
        named = classifier.predict(discs.assign(px_per_mm=25.4 * discs.px_per_mm))
    pd.testing.assert_frame_equal(named, by_images_alone.predict(discs))


def test_identify_takes_the_scale_from_the_specimens(discs, classifier):
    with warnings.catch_warnings(action="error"):
        named = pb.identify(classifier, discs[["specimen", "px_per_mm"]], discs[["specimen", "path"]])
    assert named.pred_taxon.tolist() == discs.taxon.tolist()


def test_the_sizes_are_stored(discs, classifier, tmp_path):
    classifier.save(tmp_path / "classifier.pbm")
    pd.testing.assert_frame_equal(pb.load(tmp_path / "classifier.pbm").predict(discs), classifier.predict(discs))


def test_where_an_area_comes_from(discs):
    views = pd.DataFrame(
        {
            "owner": range(5),
            "path": discs.path[0],
            "area_px": [400, np.nan, np.nan, 400, 0],
            "area_mm2": [9, 9, np.nan, np.nan, 0],
            "px_per_mm": [10, 10, 10, np.nan, np.nan],
        }
    )
    expected = [4, 9, np.pi * RADIUS_PX**2 / 100, np.nan, np.nan]
    np.testing.assert_allclose(np.exp(log_areas(views)), expected, rtol=0.05)
    with pytest.raises(pb.InputError, match="'px_per_mm' must hold numbers above zero"):
        log_areas(views.assign(px_per_mm=0))


def test_the_evidence_of_a_size():
    sizes = TaxonSizes.learn(np.array([0, 2, 4, 6, np.nan]), np.array(["a", "a", "b", "b", "c"]))
    # Each taxon has a variance of 2, and a centre from two animals. All four have a variance of 20 / 3.
    # A t distribution with 4 degrees of freedom has twice the variance that its scale suggests.
    ratio = stats.t.pdf(1, 4, loc=1, scale=np.sqrt(3 / 2)) / stats.t.pdf(1, 4, loc=3, scale=np.sqrt(10 / 3))
    evidence = sizes.evidence(np.array([1, np.nan]), ["c", "a"])
    np.testing.assert_allclose(evidence, [[0, np.log(0.95 * ratio + 0.05)], [np.nan, np.nan]], atol=1e-12)


def simulated_fit(gap):
    """Image scores that are 69% right, and log areas whose means are `gap` SDs apart."""
    rng = np.random.default_rng(1)
    truth = np.arange(2000) % 2
    scores = np.column_stack([np.zeros(2000), rng.normal(truth - 0.5)])
    folds = Folds(np.arange(2000) % 5, np.arange(2000))
    return truth, fit_size_term(rng.normal(gap * truth), truth, ["a", "b"], scores, folds)


def test_independent_evidence_reaches_bayes_accuracy_and_is_calibrated():
    truth, fitted = simulated_fit(gap=2)
    probabilities = special.softmax(fitted.held_out_logits, axis=1)
    accuracy = (probabilities.argmax(axis=1) == truth).mean()
    assert accuracy == pytest.approx(stats.norm.cdf(np.hypot(1, 2) / 2), abs=0.02)
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.03)


def test_a_size_that_says_nothing_is_not_used():
    _, fitted = simulated_fit(gap=0)
    assert fitted.term is None
