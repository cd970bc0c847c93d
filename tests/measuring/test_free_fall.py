"""The speed of an animal that sticks or slides, or whose clock steps. All runs but the last test's are simulated."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb

SPEED = 300
SECONDS = np.arange(40) * 0.05


def held(start, duration, pace=0.0, seconds=SECONDS):
    """The seconds of free fall that are lost by each frame."""
    return (1 - pace) * np.clip(seconds - start, 0, duration)


def drops(falling_s, seconds=SECONDS, speed=SPEED, n=50, noise_px=0.6):
    """`n` animals that have each fallen freely for `falling_s` at the times `seconds`, in whole pixels."""
    rng = np.random.default_rng(0)
    positions = (300 + speed * falling_s + rng.normal(0, noise_px, (n, len(seconds)))).round()
    frames = {"specimen": np.repeat(np.arange(n), len(seconds)), "time": np.tile(seconds + 1e4, n)}
    return pd.DataFrame(frames | {"position_px": positions.ravel(), "area_px": 1000.0}).sort_values("time")


def assert_mended(frames, speed=SPEED):
    tracks = pb.tracks(frames)
    error = (tracks.speed_px_s - speed).abs()
    assert tracks.flag_interrupted.all()
    assert error.median() < 0.02 * speed
    assert (error < 2 * tracks.speed_se_px_s).mean() >= 0.85


def export(folder, seconds_by_camera, tops, areas=None):
    """A device table of one run."""
    areas = 3000 + np.arange(len(tops)) if areas is None else areas
    lines = ["Sample Name/Number;Species Name;Image File Name;Area;ROI (left);ROI (top);ROI (right);ROI (bottom)"]
    for camera, seconds in enumerate(seconds_by_camera, 1):
        for second, top, area in zip(seconds, np.round(tops).astype(int), areas, strict=True):
            time = pd.Timestamp("2024-10-27 12:00") + pd.Timedelta(milliseconds=round(1000 * second))
            stamp = time.strftime("%Y_%m_%d-%H-%M-%S-%f")[:-3]
            lines.append(f"a_1;Baetis;{camera}_a_1_{stamp}.PNG;{area};0;{top};464;{top + 464}")
    (folder / "Image data.csv").write_text("\n".join(lines))
    return pb.summarize(pb.read_frames(folder)).iloc[0]


@pytest.mark.parametrize("share", [0.1, 0.4, 0.8])
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_an_animal_that_sticks_gets_the_speed_of_its_fall(share, place):
    duration = share * SECONDS[-1]
    assert_mended(drops(SECONDS - held(place * (SECONDS[-1] - duration), duration)))


@pytest.mark.parametrize(
    "lost_s",
    [held(0.4, 0.4) + held(1.2, 0.3), held(0, 0.4) + held(1.4, 1), held(1, 1, 0.1), held(0.5, 1, 0.3), held(0, 1, 0.3)],
    ids=["twice", "both ends", "creeps", "slides midway", "slides at first"],
)
def test_so_does_one_that_sticks_twice_or_slides(lost_s):
    assert_mended(drops(SECONDS - lost_s))


@pytest.mark.parametrize("step_s", [0.2, -0.2, 1, -1, 3600, -3600])
def test_a_clock_that_steps_does_not_change_the_speed(step_s):
    clock = SECONDS + step_s * (SECONDS > 0.9)
    assert_mended(drops(SECONDS, clock))
    assert_mended(drops(SECONDS - held(1.5, 1), clock))


@pytest.mark.parametrize("step_s", [1, -1])
def test_a_slow_sinker_is_mended_too(step_s):
    seconds = np.arange(150) * 0.05
    assert_mended(drops(seconds, seconds + step_s * (seconds > 3), speed=20, noise_px=0.4), 20)
    assert_mended(drops(seconds - held(3, 2, seconds=seconds), seconds, speed=20, noise_px=0.4), 20)


@pytest.mark.parametrize("step_s", [0.2, -0.2, 1, -1, 3600, -3600])
@pytest.mark.parametrize("both_cameras", [False, True])
def test_a_step_in_the_file_names_is_found_even_where_it_repeats_them(tmp_path, step_s, both_cameras):
    clock = SECONDS + step_s * (SECONDS > 1.2)
    animal = export(tmp_path, [clock, clock if both_cameras else SECONDS], 50 + SPEED * SECONDS)
    assert animal.speed_px_s == pytest.approx(SPEED)
    assert animal.flag_interrupted
    assert not animal.flag_cameras_disagree


@pytest.mark.parametrize("start", [0, 0.5, 1])
def test_an_animal_stuck_so_fast_that_its_rows_repeat(tmp_path, start):
    animal = export(tmp_path, [SECONDS], 50 + SPEED * (SECONDS - held(start, 1)), areas=[3000] * 40)
    assert animal.speed_px_s == pytest.approx(SPEED)
    assert animal.flag_interrupted


def test_an_animal_that_lies_on_the_bottom_in_another_pose(tmp_path):
    areas = np.where(SECONDS < 0.5, 3000, 2000) + np.arange(40)
    animal = export(tmp_path, [SECONDS], 50 + SPEED * np.minimum(SECONDS, 0.5), areas)
    assert animal.speed_px_s == pytest.approx(SPEED)
    assert animal.flag_interrupted


def test_the_distance_per_frame_is_that_of_the_fall_alone():
    stuck = pb.tracks(drops(np.minimum(SECONDS, 0.95), n=1, noise_px=0))
    assert stuck.speed_px_frame[0] == pytest.approx(15 * 19 / 20, rel=0.01)


UNEVEN = np.cumsum(np.random.default_rng(1).uniform(0.02, 0.12, 40)).round(3)
WITH_GAPS = np.delete(SECONDS, [5, 12, 13, *range(20, 32)])
UNINTERRUPTED = {
    "steady": drops(SECONDS),
    "noisy": drops(SECONDS, noise_px=3),
    "uneven gaps": drops(UNEVEN, UNEVEN),
    "lost frames": drops(WITH_GAPS, WITH_GAPS),
    "repeated rows": drops(np.repeat(SECONDS[::2], 2)),
    "stray": drops(SECONDS + 0.4 * (np.arange(40) == 17)),
    "tumbling": drops(SECONDS + 0.4 / 7 * np.sin(7 * SECONDS)),
    "gathering speed": drops(SECONDS - 0.3 * (1 - np.exp(-SECONDS / 0.3))),
    "plunging": drops(SECONDS + 0.6 * (1 - np.exp(-SECONDS / 0.2))),
    "slow": drops(np.arange(400) * 0.02, np.arange(400) * 0.02, speed=8, noise_px=0.2),
    "short": drops(SECONDS[:4], SECONDS[:4]),
    "floating": drops(SECONDS, speed=0, noise_px=2),
    "rising": drops(SECONDS, speed=-50),
}


@pytest.mark.parametrize("name", UNINTERRUPTED)
def test_other_runs_are_not_flagged(name):
    assert not pb.summarize(UNINTERRUPTED[name]).flag_interrupted.any()


def test_a_second_drop_is_not_a_step_of_the_clock():
    frames = pd.concat([drops(SECONDS).assign(run="first"), drops(SECONDS, SECONDS + 3600).assign(run="second")])
    assert not pb.summarize(frames).flag_interrupted.any()


def test_the_model_uses_the_mended_speed_and_the_report_says_so(tmp_path):
    pb.simulate(tmp_path / "export", 60, images=False, faults=False, frame_gap_s=0.05)
    frames = pb.read_frames(tmp_path / "export")
    name = frames.specimen.value_counts().index[10]
    last = frames[frames.specimen == name].sort_values("time").groupby("camera").tail(1)
    lying = [last.assign(time=last.time + pd.Timedelta(seconds=0.05 * step)) for step in range(1, 60)]
    weights = tmp_path / "export" / "weights.csv"
    clean = pb.summarize(frames, weights)
    mended = pb.summarize(pd.concat([frames, *lying]), weights)
    assert not clean.flag_interrupted.any()
    assert mended.specimen[mended.flag_interrupted].tolist() == [name]

    model = pb.fit(clean)
    assert model.predict(mended).pred_mean.tolist() == pytest.approx(model.predict(clean).pred_mean.tolist(), rel=0.01)
    pb.report(model, mended, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "It stuck or slid for part of its run" in report
    assert "For 1 of the 60 animals, the animal stuck" in report


@pytest.mark.parametrize("table", ["aquamonitor_run_2-A1-Le-ala1-1_1.csv", "v2021_sideways_excerpt", "v2024"])
def test_real_runs_are_not_flagged(real_data, table):
    frames = pb.read_frames(real_data / "biodiscover" / "tables" / table)
    assert not pb.tracks(frames).flag_interrupted.any()
