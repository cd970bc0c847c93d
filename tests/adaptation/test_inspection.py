"""The map of two domains' features, and where a classifier looks."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb


@pytest.fixture(scope="module")
def source(devices):
    frames, _ = devices[0]
    return frames


@pytest.fixture(scope="module")
def classifier(source):
    return pb.fit_classifier(source, encoder="resnet18", max_frames=1)


def test_the_taxa_stand_apart_in_each_domain(classifier, source, devices, tmp_path):
    target, _ = devices[1]
    embedding = pb.embed_domains(classifier, source, target, most=50)
    assert embedding.domain.value_counts().to_dict() == {"source": 50, "target": 50}
    assert pb.silhouettes(embedding).silhouette[:2].min() > 0.1
    pb.save_figure(pb.plot_domains(embedding), tmp_path / "map.png", dpi=50)

    reversed_rows = pb.embed_domains(classifier, source[::-1], target[::-1], most=50)
    pd.testing.assert_frame_equal(reversed_rows, embedding)


def test_silhouettes_by_hand():
    # The corners of a 3 by 4 rectangle. Each is 3 from its own domain's other corner, and 4 and 5 from the others.
    embedding = pd.DataFrame({"domain": list("sstt"), "taxon": list("abab"), "x": [0, 3, 0, 3], "y": [0, 0, 4, 4]})
    scores = pb.silhouettes(embedding)
    assert scores.domain.tolist() == ["s", "t", "both", "both"]
    assert scores.clusters.tolist() == ["taxon", "taxon", "taxon", "domain"]
    np.testing.assert_allclose(scores.silhouette, [np.nan, np.nan, (4 - 4) / 4, (4.5 - 3) / 4.5], atol=1e-9)


def test_it_looks_at_the_animal(classifier, source, tmp_path):
    looked = pb.grad_cam(classifier, source, tmp_path, most=10)
    assert looked.attention_on_animal.mean() > 2 * looked.animal_share.mean()
    assert looked.overlay.tolist() == [str(path) for path in sorted(tmp_path.glob("attention-*.jpg"))]


def test_an_unreadable_frame_is_flagged(classifier, source, tmp_path):
    frames = pd.DataFrame({"specimen": ["lost", "found"], "path": [str(tmp_path / "lost.png"), source.path[0]]})
    looked = pb.grad_cam(classifier, frames)
    assert looked.flag_unreadable.tolist() == [True, False]
    assert looked.pred_taxon.isna().tolist() == [True, False]
    assert "overlay" not in looked
