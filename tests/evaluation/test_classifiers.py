"""Classifiers judged on specimens that they did not see."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.evaluation.classifiers import identify_held_out
from pybiomass.identification import frozen
from pybiomass.identification.specification import ClassifierSpecification
from pybiomass.stats.folds import Folds

QUICK = {"encoder": "resnet18", "max_frames": 2}


@pytest.fixture(scope="module")
def labelled_frames(devices):
    """90 specimens of 5 taxa. Each `individual` is two specimens."""
    frames, _ = devices[0]
    return frames.assign(individual=frames.groupby("specimen").ngroup() // 2)


@pytest.fixture
def fitted_to(monkeypatch):
    """The names of the specimens that each classifier is fitted to."""
    names = []
    fit = ClassifierSpecification.fit

    def recording_fit(specification, table):
        names.append(set(table.specimen))
        return fit(specification, table)

    monkeypatch.setattr(ClassifierSpecification, "fit", recording_fit)
    return names


def test_each_specimen_is_identified_by_a_classifier_that_did_not_see_it(labelled_frames, fitted_to):
    held_out = pb.cross_validate_classifier(labelled_frames, folds=3, **QUICK)
    assert list(held_out.columns) == [
        *["specimen", "taxon", "fold", "pred_taxon", "confidence", "novelty", "provider"],
        *["flag_unknown_taxon", "flag_no_image"],
    ]
    assert list(held_out.specimen) == list(labelled_frames.specimen.unique())
    assert fitted_to == [set(held_out.specimen[held_out.fold != fold]) for fold in (1, 2, 3)]
    assert (held_out.pred_taxon == held_out.taxon).mean() > 0.8


def test_an_individual_stays_in_one_fold_whatever_the_order_of_the_rows(labelled_frames):
    options = {"folds": 2, "split": "individual", **QUICK}
    held_out = pb.cross_validate_classifier(labelled_frames, **options)
    assert held_out.fold[::2].tolist() == held_out.fold[1::2].tolist()

    shuffled = pb.cross_validate_classifier(labelled_frames.sample(frac=1, random_state=0), **options)
    pd.testing.assert_frame_equal(shuffled.sort_values("specimen", ignore_index=True), held_out)


def test_a_specimen_whose_images_are_lost_is_reported(labelled_frames, tmp_path):
    paths = labelled_frames.path.mask(labelled_frames.specimen == "sim0001", str(tmp_path / "lost.png"))
    with pytest.warns(pb.DataWarning, match="could not be read.*'sim0001'"):
        held_out = pb.cross_validate_classifier(labelled_frames.assign(path=paths), folds=2, **QUICK)
    assert held_out.specimen[held_out.flag_no_image].tolist() == ["sim0001"]


def test_rows_are_identified_from_the_labels_outside_their_fold(devices, fitted_to, monkeypatch):
    monkeypatch.setattr(frozen, "DEFAULT_ENCODER", "resnet18")
    frames, specimens = devices[0]
    frames = frames.groupby("specimen").head(1).drop(columns="taxon")
    # The last two rows are in no fold, and the very last is a second row for the first specimen.
    data = specimens.iloc[[*range(41), 0]].rename(columns={"taxon": "order"}).set_axis(range(100, 142))
    fold = np.array([0, 1] * 20 + [-1, -1])

    named = identify_held_out(data, frames, Folds(fold, np.arange(42)), "order", "cpu", None)
    assert list(named.columns) == ["pred_taxon", "confidence", "flag_unknown_taxon"]
    assert named.index.equals(data.index)
    assert named.pred_taxon.isna().tolist() == [False] * 40 + [True] * 2
    assert named.flag_unknown_taxon.dtype == bool
    assert (named.pred_taxon == data.order)[:40].mean() > 0.6  # chance is 0.2
    assert fitted_to == [set(data.specimen) - set(data.specimen[fold == number]) for number in (0, 1)]


@pytest.mark.parametrize(("unit_size", "tuned_on"), [(2, 5), (10, 10)])
def test_those_classifiers_are_tuned_by_the_split_if_it_has_enough_groups(devices, monkeypatch, unit_size, tuned_on):
    monkeypatch.setattr(frozen, "DEFAULT_ENCODER", "resnet18")
    unit_counts = []
    deal = frozen.at_most_folds

    def recording_deal(units, count, seed):
        unit_counts.append(units.count)
        return deal(units, count, seed)

    monkeypatch.setattr(frozen, "at_most_folds", recording_deal)
    frames, specimens = devices[0]
    folds = Folds(fold=np.arange(20) // 10, unit=np.arange(20) // unit_size)
    identify_held_out(specimens[:20], frames.groupby("specimen").head(1), folds, "taxon", "cpu", None)
    assert unit_counts == [tuned_on, tuned_on]


def test_every_size_of_the_curve_is_tested_on_a_fifth(labelled_frames):
    curve = pb.classifier_curve(labelled_frames, sizes=[2, 10], repeats=3, **QUICK)
    assert list(curve.columns) == [
        *["n_per_taxon", "n_train", "n_test"],
        *["accuracy", "accuracy_low", "accuracy_high", "n_fits"],
    ]
    assert list(curve.n_test) == [18, 18]
    assert list(curve.n_fits) == [3, 3]
    assert curve.n_train[0] == 10
    assert curve.accuracy[1] >= curve.accuracy[0]


def test_a_curve_needs_two_taxa(labelled_frames):
    with pytest.raises(pb.FitError, match="2 or more values of 'taxon'"):
        pb.classifier_curve(labelled_frames.assign(taxon="Diptera"), **QUICK)


@pytest.mark.parametrize("function", [pb.cross_validate_classifier, pb.classifier_curve])
@pytest.mark.parametrize(
    ("options", "message"),
    [({"device": "tpu"}, "`device`"), ({"split": "nope"}, "no column 'nope'"), ({"epochs": 2}, "'epochs'")],
)
def test_arguments_are_checked_before_anything_is_fitted(labelled_frames, fitted_to, function, options, message):
    with pytest.raises(pb.InputError, match=message):
        function(labelled_frames, **options)
    assert fitted_to == []


@pytest.mark.slow
def test_fish(real_data, frames):
    labels = pd.read_csv(real_data / "fish" / "labels.csv")
    paths = [str(real_data / "fish" / name) for name in labels.image]
    fish = pd.DataFrame({"path": paths, "specimen": labels.individual, "taxon": labels.specie})

    # One split of 149 fish moves the accuracy by two points.
    held_out = pd.concat(pb.cross_validate_classifier(fish, seed=seed) for seed in range(3))
    accuracy = pb.classification_metrics(held_out).accuracy[0]
    assert accuracy >= 0.8
    assert held_out.confidence.mean() == pytest.approx(accuracy, abs=0.06)
    assert held_out.flag_unknown_taxon.mean() < 0.12

    insects = frames[frames.specimen < "sim0004"]
    assert pb.fit_classifier(fish).predict(insects).flag_unknown_taxon.all()
