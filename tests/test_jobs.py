"""Resuming, Dask, and runs that are killed or collide."""

import errno
import logging
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import pytest
from distributed import LocalCluster

import pybiomass as pb
from pybiomass import jobs
from pybiomass.deep import network
from pybiomass.io.outputs.staging import staged

POLL_S = 0.01


@pytest.fixture(autouse=True)
def default_configuration():
    yield
    pb.configure()


@pytest.fixture
def opened(monkeypatch):
    """The paths of the images that are read, in a list that grows."""
    paths = []
    read_bytes = Path.read_bytes

    def recording_read_bytes(path):
        if path.suffix.lower() == ".png":
            paths.append(str(path))
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", recording_read_bytes)
    return paths


@pytest.fixture
def six_images(frames, tmp_path):
    """A frames table of six images that a test may change."""
    originals = frames.path[frames.area_px.notna()].head(6)
    paths = [str(shutil.copy(path, tmp_path / f"{number}.png")) for number, path in enumerate(originals)]
    return pd.DataFrame({"path": paths, "specimen": list("abcdef")})


def overwrite_keeping_its_times(path, source):
    before = Path(path).stat()
    shutil.copyfile(source, path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_only_what_is_new_or_changed_is_measured(six_images, tmp_path, opened):
    paths = list(six_images.path)
    pb.measure(six_images[:4], cache=tmp_path / "cache")
    overwrite_keeping_its_times(paths[0], source=paths[5])
    opened.clear()
    resumed = pb.measure(six_images, cache=tmp_path / "cache")
    assert sorted(opened) == [paths[0], paths[4], paths[5]]
    pd.testing.assert_frame_equal(resumed, pb.measure(six_images))


def test_other_settings_are_not_answered_from_the_cache(six_images, tmp_path):
    pb.measure(six_images, cache=tmp_path / "cache")
    assert pb.measure(six_images, cache=tmp_path / "cache", min_area_px=1e6).flag_empty.all()


def test_a_damaged_cache_is_named(six_images, tmp_path):
    (tmp_path / "results.sqlite").write_text("damaged" * 100)
    with pytest.raises(pb.InputError, match="delete it"):
        pb.measure(six_images, cache=tmp_path)


def rank_afresh(frames):
    """`rank_frames`, without the network's outputs that this process holds in memory."""
    network.REMEMBERED.clear()
    return pb.rank_frames(frames)


def test_encoding_resumes(frames, tmp_path, opened):
    pb.configure(cache=tmp_path)
    first = rank_afresh(frames[:6])
    second = rank_afresh(frames[:6])
    pd.testing.assert_frame_equal(second, first)
    assert len(opened) == 6


def test_settings_for_one_call_do_not_outlast_it():
    with jobs.configured(cache=None, scheduler="tcp://node1:8786"):
        assert jobs.elsewhere()
    assert not jobs.elsewhere()


def test_configure_checks_its_arguments(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(pb.InputError, match="`cache` must be a folder"):
        pb.configure(cache=tmp_path / "file")
    with pytest.raises(pb.InputError, match="`cache` must be a path"):
        pb.configure(cache=True)
    with pytest.raises(pb.InputError, match="`scheduler` must be an address"):
        pb.configure(scheduler=8786)


def kill_when_it_writes(command, folder, pattern):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not any(folder.glob(pattern)) and process.poll() is None:
            time.sleep(POLL_S)
        process.kill()


def test_a_killed_run_resumes(export, frames, tmp_path):
    weights = export / "weights.csv"
    command = [sys.executable, "-m", "pybiomass", "run", export, "--masses", weights, "--out", tmp_path]
    while_measuring = ".cache/results.sqlite"
    while_writing = ".pybiomass/writing-*/new/totals.csv"
    for pattern in (while_measuring, while_writing):
        kill_when_it_writes(command, tmp_path, pattern)
        assert not list(tmp_path.glob("*.csv"))

    pb.run(export, tmp_path, masses=weights)
    pb.write_table(frames, tmp_path / "expected.csv")
    assert (tmp_path / "frames.csv").read_bytes() == (tmp_path / "expected.csv").read_bytes()
    assert not list(tmp_path.glob(".pybiomass/writing-*"))


def visible_files(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


def test_a_second_run_is_refused_and_leaves_the_results(export, tmp_path):
    (tmp_path / "totals.csv").write_text("old")
    with staged(tmp_path), pytest.raises(pb.InputError, match="Another run"):
        pb.run(export, tmp_path, masses=export / "weights.csv", device_areas=True, overwrite=True)
    assert visible_files(tmp_path) == {"totals.csv": "old"}


def test_a_full_disk_leaves_the_results(export, tmp_path, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "totals.csv").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(pb.InputError, match="No space left"):
        pb.run(export, tmp_path, masses=export / "weights.csv", device_areas=True, overwrite=True)
    assert visible_files(tmp_path) == {"totals.csv": "old"}


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as local_cluster:
        yield local_cluster


def kill_the_first_busy_worker(cluster, killed):
    while True:
        for worker in list(cluster.scheduler.workers.values()):
            if any(task.key.startswith("_run_task") for task in list(worker.processing)):
                os.kill(worker.pid, signal.SIGKILL)
                killed.set()
                return
        time.sleep(POLL_S)


def test_dask_gives_the_same_tables_though_a_worker_is_killed(frames, export, cluster):
    killed = threading.Event()
    threading.Thread(target=kill_the_first_busy_worker, args=(cluster, killed), daemon=True).start()
    pd.testing.assert_frame_equal(pb.measure(export, scheduler=cluster.scheduler_address), frames)
    assert killed.is_set()

    ranked_here = pb.rank_frames(frames[:8])
    pb.configure(scheduler=cluster.scheduler_address)
    pd.testing.assert_frame_equal(rank_afresh(frames[:8]), ranked_here)
