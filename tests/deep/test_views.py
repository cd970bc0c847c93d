"""Which frames a network is shown, and how its answers are averaged."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pybiomass.deep import views
from pybiomass.deep.network import Sample


def frames_table(counts, specimens=("a",)):
    """Each specimen has `counts[camera]` frames from each camera, named like "a-0-07.png"."""
    rows = []
    for specimen in specimens:
        for camera, count in enumerate(counts):
            for number in range(count):
                rows.append((specimen, str(camera), f"{specimen}-{camera}-{number:02}.png"))
    return views.image_table(pd.DataFrame(rows, columns=["specimen", "camera", "path"]))


def views_of_all(frames, most, variants="plain"):
    return views.choose_views(frames.specimen.drop_duplicates(), frames, most, variants)


def shuffled(frames):
    return frames.sample(frac=1, random_state=1, ignore_index=True)


@given(counts=st.lists(st.integers(1, 30), min_size=1, max_size=2), most=st.integers(2, 12))
def test_each_camera_gives_its_share_of_the_views(counts, most):
    chosen = views_of_all(frames_table(counts), most)
    share = most // len(counts)
    assert chosen.path.is_unique
    assert list(chosen.groupby("side").size()) == [min(count, share) for count in counts]


def test_the_middle_frame_of_each_stretch_is_taken():
    chosen = views_of_all(frames_table([9]), most=3)
    assert list(chosen.path) == ["a-0-01.png", "a-0-04.png", "a-0-07.png"]


@pytest.mark.parametrize(
    ("frame_count", "variants", "view_count"),
    [
        (4, "plain", 4),
        (4, "mirrored", 8),
        (5, "mirrored", 5),
        (1, "reshaped", 2),
        (4, "all", 16),
        (5, "all", 15),
        (20, "all", 16),
    ],
)
def test_variants_are_added_where_there_is_room(frame_count, variants, view_count):
    chosen = views_of_all(frames_table([frame_count]), most=8, variants=variants)
    assert len(chosen) == view_count
    assert len(set(views.plain_samples(chosen))) == view_count


def test_a_table_of_paths_is_shown_as_it_is():
    assert views.plain_samples(pd.DataFrame({"path": ["a.png"]})) == [Sample(("a.png",))]


def test_the_views_do_not_depend_on_the_order_of_the_rows(frames):
    frames = views.image_table(frames)
    in_order = views.plain_samples(views_of_all(frames, most=4, variants="mirrored"))
    reordered = views.plain_samples(views_of_all(shuffled(frames), most=4, variants="mirrored"))
    assert sorted(reordered) == sorted(in_order)


def test_the_survey_does_not_depend_on_the_order_of_the_rows(monkeypatch):
    monkeypatch.setattr(views, "survey", lambda paths: paths)  # only the first of these paths would be looked at
    frames = frames_table([3, 3], specimens="abcdefgh")
    in_order = views.survey_views(views_of_all(frames, most=4))
    reordered = views.survey_views(views_of_all(shuffled(frames), most=4))
    assert len(in_order) == 16
    assert reordered == in_order


def test_only_the_survey_for_a_window_of_one_scale_starts_with_the_largest(monkeypatch):
    """The largest animals touch the edges, so a classifier that looked only at them would follow none."""
    monkeypatch.setattr(views, "survey", lambda paths: SimpleNamespace(span_px=paths))
    chosen = pd.DataFrame({"specimen": range(50), "side": range(50), "path": range(50), "area_px": range(50)})
    assert views.widest_span(chosen)[:3] == [49, 48, 47]
    assert 15 < np.mean(views.survey_views(chosen).span_px[:10]) < 35


def test_the_cameras_count_alike_in_a_mean():
    table = pd.DataFrame({"owner": [3, 3, 3, 7], "side": [0, 0, 1, 2]})
    owners, means = views.specimen_means(table, np.array([[1.0], [3.0], [10.0], [5.0]]))
    assert list(views.shares(table)) == [0.25, 0.25, 0.5, 1]
    assert list(owners) == [3, 7]
    assert means.tolist() == [[6], [5]]


def test_headers_in_another_case_are_read_and_can_still_be_named():
    frames = views.image_table(pd.DataFrame({"Specimen": ["a"], "PATH": "a.png", "Taxon": "Baetis"}))
    assert frames.loc[0, ["specimen", "path", "taxon", "Taxon"]].tolist() == ["a", "a.png", "Baetis", "Baetis"]
