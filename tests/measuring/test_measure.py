"""Segmentation, shape, flags and speed."""

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import draw, measure

import pybiomass as pb
from pybiomass.measuring.segment import segment
from pybiomass.measuring.shape import shape


def picture(colour=(72, 87, 62), background=(35, 66, 94), noise=1.5, seed=0, radii=(30, 70)):
    """A dusty frame with a tilted ellipse, and the ellipse's area."""
    rng, image = np.random.default_rng(seed), np.full((464, 464, 3), background, float)
    for centre in rng.integers(5, 120, (12, 2)):
        image[draw.disk(centre, rng.uniform(1, 4))] = 200
    body = draw.ellipse(240, 250, *radii, rotation=0.5) if colour else ([], [])
    image[body] = colour or 0
    return (image + rng.normal(0, noise, image.shape)).clip(0, 255).round().astype(np.uint8), len(body[0])


def measured(tmp_path, *images, suffix=".png"):
    paths = [tmp_path / f"{number}{suffix}" for number in range(len(images))]
    for image, path in zip(images, paths, strict=True):
        (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path)
    return pb.measure(pd.DataFrame({"path": paths, "specimen": 7, "lake": "x"}))


@pytest.mark.parametrize(
    ("colour", "background", "noise"),
    [((72, 87, 62), (35, 66, 94), 1.5), ((10, 10, 10), (76, 69, 211), 4), ((230, 220, 180), (50, 43, 166), 8),
     ((40, 40, 40), (240, 240, 240), 0), ((255, 255, 255), (0, 0, 0), 0), ((90, 60, 10), (75, 62, 55), 2)],
)  # fmt: skip
def test_bright_and_dark_animals_among_dust(colour, background, noise):
    image, area = picture(colour, background, noise)
    assert shape(segment(image))[0] == pytest.approx(area, rel=0.01)
    assert segment(picture(None, background, noise)[0]) is None


def test_uneven_light_is_not_an_animal():
    light = np.linspace(0.7, 1.3, 464)[:, None, None] * (1 - 0.2 * np.linspace(-1, 1, 464)[:, None] ** 2)
    assert segment((picture(None)[0] * light).astype(np.uint8)) is None
    image, area = picture()
    assert shape(segment((image * light).clip(0, 255).astype(np.uint8)))[0] == pytest.approx(area, rel=0.01)


def test_a_thin_leg_is_followed_out_of_the_first_window():
    image, area = picture()
    image[240, 280:455] = (72, 87, 62)
    found = segment(image)
    assert found.left + found.mask.shape[1] > 450
    assert shape(found)[0] == pytest.approx(area + 150, abs=30)


@given(st.integers(0, 10_000))
def test_shape_is_scikit_images(seed):
    rng, image = np.random.default_rng(seed), np.zeros((200, 200, 3), np.uint8)
    cv2.polylines(
        image, [rng.integers(10, 190, (5, 2)).astype(np.int32)], True, (255, 255, 255), int(rng.integers(4, 20))
    )
    found = segment(image)
    region = measure.regionprops(found.mask)[0]
    area, filled, perimeter, feret, x, y = shape(found)
    assert (area, perimeter, y - found.top, x - found.left) == pytest.approx(
        (region.area, region.perimeter, *region.centroid)
    )
    assert filled == pytest.approx(region.area_filled, rel=0.02)
    assert feret == pytest.approx(region.feret_diameter_max, abs=1)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 99))
def test_any_small_image_is_measured_or_empty(height, width, seed):
    image = np.random.default_rng(seed).choice(np.uint8([0, 255]), (height, width, 3), p=[0.9, 0.1])
    found = segment(image, 1)
    assert found is None or 1 <= shape(found)[0] <= height * width


def test_other_kinds_of_image(tmp_path):
    image, area = picture((200, 190, 170))
    colour = Image.fromarray(image)
    deep = Image.fromarray(np.asarray(colour.convert("L")).astype(np.uint16) * 257)
    frames = pd.concat([measured(tmp_path, *(colour.convert(mode) for mode in ("L", "RGBA")), colour.quantize(), deep),
                        measured(tmp_path, colour, deep, suffix=".tif")])  # fmt: skip
    np.testing.assert_allclose(frames.area_px, area, rtol=0.01)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_damaged_files_are_flagged(tmp_path, suffix):
    frames = measured(tmp_path, *[picture()[0]] * 4, suffix=suffix)
    data = (tmp_path / f"0{suffix}").read_bytes()
    (tmp_path / f"0{suffix}").write_bytes(data[: len(data) // 2])
    (tmp_path / f"1{suffix}").write_bytes(data[:9000] + bytes(50) + data[9050:] if suffix == ".png" else b"")
    (tmp_path / f"2{suffix}").unlink()
    again = pb.measure(frames[["path", "specimen"]])
    assert list(again.flag_unreadable) == list(again.area_px.isna()) == [True, True, True, False]


def test_frame_flags_and_carried_columns(tmp_path):
    plain, area = picture()
    two = plain.copy()
    two[400:450, 30:80] = 220
    frames = measured(tmp_path, plain, plain, plain, plain[:, 200:], two, picture(None)[0], picture(radii=(40, 90))[0])
    flagged = {
        name: list(np.flatnonzero(frames[f"flag_{name}"])) for name in ("edge", "multiple", "empty", "area_outlier")
    }
    assert flagged == {"edge": [3], "multiple": [4], "empty": [5], "area_outlier": [6]}
    specimen = pb.summarize(frames, px_per_mm=50).iloc[0]
    assert (specimen.specimen, specimen.lake, specimen.area_mm2) == ("7", "x", pytest.approx(area / 2500, rel=0.01))
    assert np.isnan(specimen.speed_px_s)


@pytest.mark.parametrize("options", [{"layout": "2021"}, {"layout": "2024", "sideways": True, "background": "violet"}])
def test_simulated_truth(tmp_path, options):
    truth = pb.simulate(tmp_path, 45, frame_gap_s=0.3, seed=11, **options).set_index("specimen")
    found = pb.summarize(pb.measure(tmp_path)).set_index("specimen").loc[truth.index]
    error = (found.area_px / truth.area_px - 1).abs()
    assert error.median() < 0.03
    assert error.max() < 0.08
    assert list(found.flag_not_sinking) == list(truth.fault == "stuck")
    timed = found.speed_px_s.notna() & ~found.flag_not_sinking
    np.testing.assert_allclose(found.speed_px_s[timed], truth.speed_px_s[timed], rtol=0.02)
    assert (found.speed_lower_px_s / truth.speed_px_s)[found.speed_px_s.isna()].between(0.3, 1.1).all()


def test_any_number_of_workers_gives_the_same_table(export, frames):
    for workers in (1, 5):
        pd.testing.assert_frame_equal(pb.measure(export, workers), frames, check_exact=True)


def track(positions, seconds=None, **more):
    seconds = np.arange(len(positions)) / 10 if seconds is None else seconds
    return pd.DataFrame(
        {"specimen": "a", "camera": 1, "time": seconds, "position_px": positions, "area_px": 1000.0, **more}
    )


def test_speed_by_hand():
    row = pb.tracks(track([0.0, 30, 40, 90], [0, 0.3, 0.4, 0.9])).iloc[0]
    assert (row.speed_px_s, row.speed_px_frame) == pytest.approx((100, 90 / 4))


@given(st.integers(6, 40), st.data())
def test_one_stray_position_does_not_move_the_speed(size, data):
    positions = 100 + 400 * np.arange(size) / size
    positions[data.draw(st.integers(0, size - 1))] += data.draw(st.sampled_from([-150, 300]))
    assert pb.summarize(track(positions)).speed_px_s[0] == pytest.approx(4000 / size, rel=1e-6)


def test_specimen_flags():
    steady = track(np.arange(8) * 10.0)
    assert not pb.summarize(steady).filter(like="flag_").any(axis=None)
    assert pb.summarize(steady[:2]).flag_short_sequence[0]
    assert pb.summarize(steady, min_frames=9).flag_short_sequence[0]
    assert pb.summarize(track(-np.arange(8) * 10.0)).flag_not_sinking[0]
    assert pb.summarize(pd.concat([steady, track(np.arange(8) * 20.0, camera=2)])).flag_cameras_disagree[0]
    assert pb.summarize(pd.concat([steady, steady.assign(run="b", area_px=2000.0)])).flag_drops_disagree[0]


def test_larva(real_data):
    frames = pb.measure(real_data / "biodiscover" / "frames" / "larva")
    np.testing.assert_allclose(pb.tracks(frames).area_px, [7050, 5120], rtol=0.03)
    area, bare = pb.summarize(frames).area_px[0], frames.drop(columns="flag_area_outlier")
    for row in frames.index:
        spoiled = [
            bare.assign(area_px=bare.area_px.mask(bare.index == row, bare.area_px * by)) for by in (0.1, 0.8, 1.24, 4)
        ]
        for changed in (frames.drop(row), *spoiled):
            assert pb.summarize(changed).area_px[0] == pytest.approx(area, rel=0.01)


def test_shrimp(shrimp):
    held_out = pb.cross_validate(shrimp[1], method="ols", by="stage", split="individual")
    assert pb.metrics(held_out, draws=0).mdape[0] <= 0.04
