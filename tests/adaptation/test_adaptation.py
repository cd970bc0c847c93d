"""Models carried to another domain, and what they see there."""

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import mdape, simulated_specimens

import pybiomass as pb
from pybiomass.adaptation import regimes
from pybiomass.training.losses import mmd

QUICK = {"encoder": "resnet18", "max_frames": 1}


def test_mmd_by_hand():
    # The squared distances are 1, 1 and 4, whose mean is 2.
    first, second = torch.tensor([[0.0], [1.0]]), torch.tensor([[2.0]])
    by_width = [(2 + 2 * np.exp(-1 / w)) / 4 + 1 - (np.exp(-4 / w) + np.exp(-1 / w)) for w in (2, 4)]
    assert mmd(first, second, (1, 2)).item() == pytest.approx(np.mean(by_width))
    assert mmd(first, first).item() == pytest.approx(0, abs=1e-6)


@pytest.mark.slow
def test_amazon_to_webcam(real_data):
    domains = []
    for name in ("amazon", "webcam"):
        files = sorted((real_data / "two-domains" / name).glob("*/*"))
        names = [f"{file.parent.name}/{file.stem}" for file in files]
        domains.append(
            pd.DataFrame({"path": map(str, files), "specimen": names, "taxon": [f.parent.name for f in files]})
        )
    removed = pb.compare_regimes(*domains, encoder="resnet18").set_index("regime").error_removed
    assert removed["adapted"] >= 1 / 3
    assert removed["supplemented"] >= 2 / 3


def test_no_model_sees_a_test_specimen(devices, monkeypatch):
    seen, tested = set(), set()

    def spy(name, record):
        original = getattr(regimes, name)

        def wrapped(*arguments, **options):
            record.update([table for table in arguments if isinstance(table, pd.DataFrame)][-1].specimen)
            return original(*arguments, **options)

        monkeypatch.setattr(regimes, name, wrapped)

    for name, record in (("fit_classifier", seen), ("adapt", seen), ("_accuracy", tested)):
        spy(name, record)
    source = devices[0][0].query("taxon != 'Diptera' and specimen < 'sim0040'")
    with pytest.warns(pb.DataWarning, match="Only the target has labels of 'Diptera'"):
        pb.compare_regimes(source, devices[1][0], subset=0.5, repeats=1, **QUICK)
    assert len(tested) > 10
    assert not seen & tested


def test_recalibrating_on_shrimp(shrimp):
    specimens = shrimp[1]
    for stage, own in specimens.groupby("stage"):
        model = pb.fit(specimens[specimens.stage != stage], by="stage")
        draws = [own.sample(10, random_state=seed) for seed in range(15)]
        errors = [mdape(pb.recalibrate(model, w).predict(own.drop(w.index)), own.mass_g.drop(w.index)) for w in draws]
        assert np.median(errors) <= 0.07


@pytest.mark.parametrize("formula", [None, "log10(1000 * mass_mg) ~ log(area_px) + log(speed_px_s) + (1 | taxon)"])
def test_recalibrated_totals_hold(formula, tmp_path):
    covered = []
    for seed in range(20):
        table = simulated_specimens(seed, each=60)
        old, new = table[::2], table[1::2].assign(area_px=lambda rows: 2.5 * rows.area_px)
        weighed = new.sample(10, random_state=seed)
        model, rest = pb.recalibrate(pb.fit(old, formula), weighed), new.drop(weighed.index)
        total, each = pb.totals(model, rest, use_weights=False, draws=400).iloc[0], model.predict(rest)
        inside = total.biomass_lower_mg < rest.mass_mg.sum() < total.biomass_upper_mg
        covered.append((inside, rest.mass_mg.between(each.pred_lower, each.pred_upper).mean()))
    assert np.mean(covered, axis=0).min() >= 0.9
    model.save(tmp_path / "m.pbm")
    pd.testing.assert_frame_equal(pb.load(tmp_path / "m.pbm").predict(rest), each)
    if formula is None:
        assert "recalibrated on 10" in pb.report(model, rest, tmp_path / "r.html").read_text("utf-8")


def test_aligning_a_deep_model(devices, tmp_path):
    (frames, specimens), (other_frames, others) = devices
    model = pb.fit(specimens.drop(columns="taxon"), method="deep", frames=frames, speed=False, max_frames=2)
    pb.adapt(model, other_frames).save(tmp_path / "m.pbm")
    before, after = (each.predict(others, frames=other_frames) for each in (model, pb.load(tmp_path / "m.pbm")))
    assert before.flag_unfamiliar.all()
    assert mdape(after, others.mass_mg) < mdape(before, others.mass_mg)


def test_training_with_mmd_then_fine_tuning(devices):
    (frames, _), (other, others) = devices
    options = {"method": "cnn", "encoder": "resnet18", "side": 64, "max_frames": 2, "batch_size": 16, "device": "cpu"}
    adapted = pb.fit_classifier(frames, target=other.drop(columns="taxon"), epochs=8, **options)
    named = adapted.predict(other)
    assert (named.pred_taxon == others.taxon).mean() > 0.5  # chance is 0.2
    assert named.flag_unknown_taxon.mean() < 0.3
    looked = pb.grad_cam(adapted, other, most=10)
    assert looked.attention_on_animal.mean() > looked.animal_share.mean()
    assert (
        pb.fit_classifier(other.query("taxon != 'Diptera'"), start_from=adapted, epochs=1, **options).classes
        == adapted.classes
    )


def test_a_mass_network_adapts_to_a_target(devices):
    (frames, specimens), (other, others) = devices
    options = {"encoder": "resnet18", "side": 64, "max_frames": 2, "epochs": 2, "device": "cpu"}
    with pytest.warns(pb.DataWarning, match="calibrated on the source"):
        model = pb.fit(specimens, method="cnn", frames=frames, target=other, **options)
    predicted = model.predict(others, frames=other)
    assert predicted.flag_unfamiliar.mean() < 0.3
    assert mdape(predicted, others.mass_mg) < 0.3


def test_inspection(devices, tmp_path):
    source, target = (frames for frames, _ in devices)
    classifier = pb.fit_classifier(source, **QUICK)
    embedding = pb.embed_domains(classifier, source, target, most=50)
    assert embedding.domain.value_counts().to_dict() == {"source": 50, "target": 50}
    assert pb.silhouettes(embedding).silhouette[:2].min() > 0.1
    pb.save_figure(pb.plot_domains(embedding), tmp_path / "map.png", dpi=50)
    looked = pb.grad_cam(classifier, source, tmp_path, most=10)
    assert looked.attention_on_animal.mean() > 2 * looked.animal_share.mean()
    assert len(list(tmp_path.glob("attention-*.jpg"))) == 10
