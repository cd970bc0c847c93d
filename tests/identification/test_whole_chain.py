"""Animals that are first identified, and then estimated and summed as the taxon that they were taken for."""

import pandas as pd
import pytest
from scipy import stats

import pybiomass as pb
from pybiomass.cli import main
from pybiomass.identification import frozen


@pytest.fixture(autouse=True)
def quick_encoder(monkeypatch):
    monkeypatch.setattr(frozen, "DEFAULT_ENCODER", "resnet18")


def test_misidentified_animals_count_where_they_were_put():
    table = pd.DataFrame({"taxon": list("aaabbb"), "pred_taxon": list("aabbbb"), "observed": [1.0, 2, 3, 4, 5, 6]})
    compared = pb.compare_groups(table.assign(pred_median=table.observed), predicted_by="pred_taxon")
    assert list(compared.n) == [3, 3]
    assert list(compared.n_predicted) == [2, 4]
    assert list(compared.total_ratio) == [3 / 6, 18 / 15]
    assert compared.ks_statistic[1] == stats.ks_2samp([3, 4, 5, 6], [4, 5, 6]).statistic


def test_cross_validation_with_identification(devices):
    frames, specimens = devices[0]
    held_out = pb.cross_validate(specimens[:50], frames=frames.groupby("specimen").head(1), identify=True)
    assert (held_out.pred_taxon == held_out.taxon).mean() > 0.8
    assert pb.compare_groups(held_out, predicted_by="pred_taxon").n_predicted.sum() == 50


def test_run_identifies_and_sums_by_predicted_taxon(devices, tmp_path):
    frames, specimens = devices[0]
    images = tmp_path / "images.csv"
    weights = tmp_path / "weights.csv"
    out = tmp_path / "results"
    table = frames.groupby("specimen").head(1)[["path", "specimen", "taxon"]]
    table.assign(taxon=table.taxon.mask(table.specimen > "sim0070")).to_csv(images, index=False)
    specimens[["specimen", "mass_mg"]][:50].to_csv(weights, index=False)
    assert main(["run", str(images), "--masses", str(weights), "--out", str(out)]) == 0

    estimates = pb.read_table(out / "estimates.csv")
    identified = estimates.flag_identified
    assert not identified[:70].any()
    assert identified.sum() >= 15
    assert (estimates.taxon == specimens.taxon)[identified].mean() >= 0.9

    totals = pb.read_table(out / "totals.csv").dropna()
    assert totals.set_index("taxon").n.to_dict() == estimates.taxon.value_counts().to_dict()
    assert "do not allow for misidentification" in (out / "report.html").read_text("utf-8")

    again = pb.run(images, out, model=out / "model.pbm", classifier=out / "classifier.pbm")
    assert list(again.taxon.fillna("")) == list(estimates.taxon.fillna(""))
