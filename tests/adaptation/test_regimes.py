"""The comparison of ways to carry a classifier to another domain."""

import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.adaptation import regimes


def record_specimens(monkeypatch, function, names):
    """Make a function of `regimes` add the specimens of every table that it is given to the set `names`."""
    original = getattr(regimes, function)

    def recording(*arguments, **options):
        for argument in (*arguments, *options.values()):
            if isinstance(argument, pd.DataFrame):
                names.update(argument.specimen)
        return original(*arguments, **options)

    monkeypatch.setattr(regimes, function, recording)


def test_no_model_sees_a_test_specimen(devices, monkeypatch):
    seen = set()
    tested = set()
    record_specimens(monkeypatch, "fit_classifier", seen)
    record_specimens(monkeypatch, "adapt", seen)
    record_specimens(monkeypatch, "accuracy_on", tested)

    (source, _), (target, _) = devices
    source = source.query("taxon != 'Diptera' and specimen < 'sim0040'")
    with pytest.warns(pb.DataWarning, match="Only the target has labels of 'Diptera'"):
        compared = pb.compare_regimes(source, target, subset=0.5, repeats=1, encoder="resnet18", max_frames=1)
    assert len(tested) > 10
    assert not seen & tested

    assert compared.set_index("regime").n_target_labels.to_dict() == {
        "source only": 0,
        "adapted": 0,
        "fine-tuned": 10,
        "supplemented": 10,
        "target subset": 10,
        "target only": 20,
    }
    assert set(compared.n_target_test) == {5}


def photographs(folder):
    """A frames table of photographs that lie in a folder for each class."""
    files = sorted(folder.glob("*/*"))
    return pd.DataFrame(
        {
            "path": [str(file) for file in files],
            "specimen": [f"{file.parent.name}/{file.stem}" for file in files],
            "taxon": [file.parent.name for file in files],
        }
    )


@pytest.mark.slow
def test_amazon_to_webcam(real_data):
    source = photographs(real_data / "two-domains" / "amazon")
    target = photographs(real_data / "two-domains" / "webcam")
    removed = pb.compare_regimes(source, target, encoder="resnet18").set_index("regime").error_removed
    assert removed["adapted"] >= 1 / 3
    assert removed["supplemented"] >= 2 / 3
