"""Classifiers, the whole path with unlabelled animals, and frames for review."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import pybiomass as pb
from pybiomass.cli import main

pytestmark = pytest.mark.xdist_group("images")
QUICK = {"encoder": "resnet18", "max_frames": 2}


@pytest.mark.parametrize("combine", ["sum", "vote"])
def test_predict_and_save(devices, combine, tmp_path):
    frames = devices[0][0]
    test = frames[frames.specimen > "sim0070"]
    pb.fit_classifier(frames.drop(test.index), combine=combine, **QUICK).save(tmp_path / "c.pbm")
    lost = pd.DataFrame({"specimen": ["lost"], "path": [str(tmp_path / "no.png")]})
    with pytest.warns(pb.DataWarning, match="could not be read"):
        named = pb.load(tmp_path / "c.pbm").predict(pd.concat([lost, test[["specimen", "path"]]]))
    assert list(named.specimen) == ["lost", *test.specimen.unique()]
    assert list(named.flag_no_image) == [True] + [False] * 20
    assert (named.pred_taxon[1:].to_numpy() == test.groupby("specimen").taxon.first()).mean() >= 0.8


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"taxon": rng.choice(list("abcd"), 80), "pred_taxon": rng.choice(list("abc"), 80)})
    ours, pair = pb.classification_metrics(table), (table.taxon, table.pred_taxon)
    theirs = metrics.precision_recall_fscore_support(*pair, zero_division=0)[:3]
    np.testing.assert_allclose(ours[["precision", "recall", "f1"]][1:].fillna(0).T, theirs)
    assert (ours.accuracy[0], ours.f1[0]) == pytest.approx((metrics.accuracy_score(*pair), theirs[2].mean()))
    np.testing.assert_array_equal(pb.confusion_matrix(table).n, metrics.confusion_matrix(*pair).ravel())


def test_misidentified_animals_count_where_they_were_put():
    table = pd.DataFrame({"taxon": list("aaabbb"), "pred_taxon": list("aabbbb"), "observed": [1.0, 2, 3, 4, 5, 6]})
    compared = pb.compare_groups(table.assign(pred_median=table.observed), predicted_by="pred_taxon")
    assert (list(compared.n), list(compared.n_predicted)) == ([3, 3], [2, 4])
    assert list(compared.total_ratio) == [3 / 6, 18 / 15]
    assert compared.ks_statistic[1] == stats.ks_2samp([3, 4, 5, 6], [4, 5, 6]).statistic


def test_cross_validation_with_identification(devices):
    frames, specimens = devices[0]
    held_out = pb.cross_validate(specimens[:50], frames=frames.groupby("specimen").head(1), identify=True)
    assert (held_out.pred_taxon == held_out.taxon).mean() > 0.8
    assert pb.compare_groups(held_out, predicted_by="pred_taxon").n_predicted.sum() == 50


def test_run_identifies_and_sums_by_predicted_taxon(devices, tmp_path):
    frames, specimens = devices[0]
    table = frames.groupby("specimen").head(1)[["path", "specimen", "taxon"]]
    table.assign(taxon=table.taxon.mask(table.specimen > "sim0070")).to_csv(tmp_path / "t.csv", index=False)
    specimens[["specimen", "mass_mg"]][:50].to_csv(tmp_path / "w.csv", index=False)
    assert main(f"run {tmp_path}/t.csv --masses {tmp_path}/w.csv --out {tmp_path}/a".split()) == 0
    estimates, totals = (pb.read_table(tmp_path / "a" / f"{name}.csv") for name in ("estimates", "totals"))
    named = estimates.flag_identified
    assert not named[:70].any()
    assert named.sum() >= 15
    assert (estimates.taxon == specimens.taxon)[named].mean() >= 0.9
    assert dict(zip(totals.dropna().taxon, totals.dropna().n, strict=True)) == dict(estimates.taxon.value_counts())
    assert "do not allow for misidentification" in (tmp_path / "a" / "report.html").read_text("utf-8")
    saved = {name: tmp_path / "a" / f"{name}.pbm" for name in ("model", "classifier")}
    assert list(pb.run(tmp_path / "t.csv", tmp_path / "a", **saved).taxon.fillna("")) == list(
        estimates.taxon.fillna("")
    )


def test_real_faults_are_ranked_first(real_data, tmp_path):
    folder = shutil.copytree(real_data / "biodiscover" / "frames" / "larva", tmp_path / "larva")
    rows = [(str(path), path.name[0]) for path in sorted(folder.iterdir())]
    faults = [
        str(min((real_data / "biodiscover" / "frames" / n).iterdir())) for n in ("bubbles", "forceps", "detached")
    ]
    table = pd.DataFrame(rows + [(path, rows[0][1]) for path in faults], columns=["path", "camera"])
    assert set(pb.rank_frames(table.assign(specimen="larva")).path[:3]) == set(faults)
