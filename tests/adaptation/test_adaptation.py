"""Models carried to another domain, and what they see there."""

import numpy as np
import pandas as pd
import pytest
import torch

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
