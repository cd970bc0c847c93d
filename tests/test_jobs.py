"""Resuming, Dask, and runs that are killed or collide."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import pandas as pd
import pytest
from distributed import LocalCluster

import pybiomass as pb
from pybiomass.deep import framing, network
from pybiomass.io.files import claimed
from pybiomass.measuring import pixels


@pytest.fixture
def opened(monkeypatch):
    """The images that are decoded."""
    paths, read = [], pixels.read_image
    for module in (pixels, framing):
        monkeypatch.setattr(module, "read_image", lambda path: (paths.append(path), read(path))[1])
    return paths


def test_only_what_is_new_or_changed_is_measured(frames, tmp_path, opened):
    sound = frames.path[frames.area_px.notna()]
    paths = [str(shutil.copy(path, tmp_path / f"{n}.png")) for n, path in enumerate(sound[:6])]
    table, cache = pd.DataFrame({"path": paths, "specimen": list("abcdef")}), tmp_path / "cache"
    pb.measure(table[:4], cache=cache)
    before = os.stat(paths[0])  # noqa: PTH116
    shutil.copyfile(sound.iloc[-1], paths[0])
    os.utime(paths[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    opened.clear()
    again = pb.measure(table, cache=cache)
    assert sorted(opened) == [paths[0], *paths[4:]]
    pd.testing.assert_frame_equal(again, pb.measure(table))
    assert pb.measure(table, cache=cache, min_area_px=1e6).flag_empty.all()
    (cache / "results.sqlite").write_text("damaged" * 100)
    with pytest.raises(pb.InputError, match="delete it"):
        pb.measure(table, cache=cache)


def test_encoding_resumes(frames, tmp_path, opened):
    try:
        pb.configure(cache=tmp_path)
        network.REMEMBERED.clear()
        first = pb.rank_frames(frames[:6])
        network.REMEMBERED.clear()
        pd.testing.assert_frame_equal(pb.rank_frames(frames[:6]), first)
    finally:
        pb.configure()
    assert len(opened) == 6


def test_a_killed_run_resumes(export, frames, tmp_path):
    arguments = ["run", export, "--masses", export / "weights.csv", "--out", tmp_path]
    for sign in (tmp_path / ".cache" / "results.sqlite", tmp_path / ".writing" / "totals.csv"):
        with subprocess.Popen([sys.executable, "-m", "pybiomass", *arguments], stderr=subprocess.DEVNULL) as process:
            while not sign.exists() and process.poll() is None:
                time.sleep(0.01)
            process.kill()
        assert not list(tmp_path.glob("*.csv"))
    pb.run(export, tmp_path, masses=export / "weights.csv")
    pb.write_table(frames, tmp_path / "expected.csv")
    assert (tmp_path / "frames.csv").read_bytes() == (tmp_path / "expected.csv").read_bytes()
    assert not (tmp_path / ".writing").exists()


def test_a_second_run_or_a_full_disk_leaves_the_results(export, tmp_path, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    (tmp_path / "totals.csv").write_text("old")
    options = {"masses": export / "weights.csv", "device_areas": True}
    with claimed(tmp_path), pytest.raises(pb.InputError, match="Another run"):
        pb.run(export, tmp_path, **options)
    monkeypatch.setattr("pathlib.Path.write_bytes", full_disk)
    with pytest.raises(pb.InputError, match="No space left"):
        pb.run(export, tmp_path, **options)
    assert {path.name: path.read_text() for path in tmp_path.glob("[!.]*")} == {"totals.csv": "old"}


def test_dask_gives_the_same_tables_though_a_worker_is_killed(frames, export):
    with LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50) as cluster:
        killed = []

        def kill_one_midway():
            while not killed:
                for worker in list(cluster.scheduler.workers.values()):
                    if not killed and any(task.key.startswith("_call") for task in list(worker.processing)):
                        os.kill(worker.pid, signal.SIGKILL)
                        killed.append(worker.pid)
                time.sleep(0.01)

        threading.Thread(target=kill_one_midway, daemon=True).start()
        pd.testing.assert_frame_equal(pb.measure(export, scheduler=cluster.scheduler_address), frames)
        assert killed
        here = pb.rank_frames(frames[:8])
        try:
            network.REMEMBERED.clear()
            pb.configure(scheduler=cluster.scheduler_address)
            pd.testing.assert_frame_equal(pb.rank_frames(frames[:8]), here)
        finally:
            pb.configure()
