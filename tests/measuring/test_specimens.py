"""From frames to specimens."""

import numpy as np
import pandas as pd
import pytest
from conftest import one_in

import pybiomass as pb


def test_the_area_is_the_mean_of_each_cameras_trimmed_mean():
    first = pd.DataFrame({"specimen": "a", "camera": 1, "area_px": [90, *[100] * 8, 120]})
    second = pd.DataFrame({"specimen": "a", "camera": 2, "area_px": [190, 210]})
    specimen = pb.summarize(pd.concat([first, second])).iloc[0]
    assert specimen.area_px == (100 + 200) / 2
    assert (specimen.n_runs, specimen.n_cameras, specimen.n_frames, specimen.n_frames_used) == (1, 2, 12, 12)


def test_a_photographed_animal_has_its_columns_and_millimetres_but_no_speed(picture, measured):
    image, area = picture()
    specimen = pb.summarize(measured(image, image), px_per_mm=50).iloc[0]
    assert (specimen.specimen, specimen.lake) == ("7", "x")
    assert specimen.area_mm2 == pytest.approx(area / 2500, rel=0.01)
    assert np.isnan(specimen.speed_px_s)


def test_a_column_is_carried_where_it_has_one_value_for_the_animal():
    frames = pd.DataFrame({"specimen": list("aabbcc"), "area_px": 100, "site": list("xxyyxy"), "focus": range(6)})
    with pytest.warns(pb.DataWarning, match="`site` differs between the frames of 'c'"):
        specimens = pb.summarize(frames)
    assert list(specimens.site.fillna("missing")) == ["x", "y", "missing"]
    assert "focus" not in specimens


def test_a_users_column_with_one_of_our_names_is_kept():
    frames = pd.DataFrame(
        {"specimen": ["a"], "area_px": 100, "n_runs": 7, "width_px": 3, "area_mm2": 9.0, "mass_mg": 5}
    )
    with pytest.warns(pb.DataWarning, match="`n_runs` is kept as `n_runs_frames`"):
        specimen = pb.summarize(frames).iloc[0]
    assert (specimen.n_runs, specimen.n_runs_frames, specimen.width_px, specimen.area_mm2) == (1, 7, 3, 9)

    specimen = pb.summarize(frames, pd.DataFrame({"specimen": ["a"], "mass_mg": 2.0}), px_per_mm=10).iloc[0]
    assert (specimen.area_mm2, specimen.area_mm2_given, specimen.mass_mg, specimen.mass_mg_frames) == (1, 9, 2, 5)


def test_each_animal_has_millimetres_at_its_own_scale():
    frames = pd.DataFrame({"specimen": list("abc"), "area_px": 400, "px_per_mm": [10, 20, None]})
    with pytest.warns(pb.DataWarning, match="'c' have no `px_per_mm`"):
        specimens = pb.summarize(frames)
    np.testing.assert_array_equal(specimens.area_mm2, [4, 1, np.nan])


def test_the_sheet_fills_gaps_but_does_not_overrule_the_frames():
    frames = pd.DataFrame({"specimen": ["a", "b"], "area_px": 100, "site": ["x", None]})
    sheet = pd.DataFrame({"specimen": ["a", "b"], "mass_mg": [1.5, 2.5], "site": ["z", "y"]})
    with pytest.warns(pb.DataWarning, match="another `site` for 'a'"):
        specimens = pb.summarize(frames, sheet)
    assert list(specimens.mass_mg) == [1.5, 2.5]
    assert list(specimens.site) == ["x", "y"]
    assert list(specimens.site_sheet) == ["z", "y"]


@pytest.mark.parametrize(
    ("name", "value"),
    [("unit", "mg"), ("mass_column", "w"), ("specimen_column", "id"), ("decimal", ","), ("worksheet", "Sheet1")],
)
def test_the_options_of_a_sheet_do_not_apply_without_one(track, name, value):
    with pytest.raises(pb.InputError, match=f"`{name}` does not apply without a weights sheet"):
        pb.summarize(track([0.0]), **{name: value})


@pytest.mark.parametrize(
    "options", one_in(2, [{"layout": "2021"}, {"layout": "2024", "sideways": True, "background": "violet"}])
)
def test_simulated_truth(tmp_path, options):
    truth = pb.simulate(tmp_path, 45, frame_gap_s=0.3, seed=11, **options).set_index("specimen")
    found = pb.summarize(pb.measure(tmp_path)).set_index("specimen").loc[truth.index]

    area_error = (found.area_px / truth.area_px - 1).abs()
    assert area_error.median() < 0.03
    assert area_error.max() < 0.08
    assert list(found.flag_not_sinking) == list(truth.fault == "stuck")

    timed = found.speed_px_s.notna() & ~found.flag_not_sinking
    np.testing.assert_allclose(found.speed_px_s[timed], truth.speed_px_s[timed], rtol=0.02)
    bound_over_truth = found.speed_lower_px_s / truth.speed_px_s
    assert bound_over_truth[found.speed_px_s.isna()].between(0.3, 1.1).all()


def test_no_one_frame_moves_the_area_of_the_real_larva(real_data):
    frames = pb.measure(real_data / "biodiscover" / "frames" / "larva")
    np.testing.assert_allclose(pb.tracks(frames).area_px, [7050, 5120], rtol=0.03)

    # Each change of each frame makes another specimen, so that one call summarizes them all.
    unjudged = frames.drop(columns="flag_area_outlier")
    changed = []
    for row in frames.index:
        changed.append(unjudged.drop(row).assign(specimen=f"without {row}"))
        for factor in (0.1, 0.8, 1.24, 4):
            spoiled = unjudged.assign(specimen=f"{row} times {factor}")
            spoiled.loc[row, "area_px"] *= factor
            changed.append(spoiled)
    areas = pb.summarize(pd.concat(changed)).area_px
    np.testing.assert_allclose(areas, pb.summarize(frames).area_px[0], rtol=0.01)


def test_the_areas_of_real_shrimp_predict_their_masses(shrimp):
    _, specimens = shrimp
    held_out = pb.cross_validate(specimens, method="ols", by="stage", split="individual")
    assert pb.metrics(held_out, draws=0).mdape[0] <= 0.04
