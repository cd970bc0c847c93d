"""Replacing outputs when a rename or a deletion fails, or the process dies, at each step in turn."""

import itertools
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest
from file_system import fail_changes, snapshot

import pybiomass as pb
from pybiomass.io.cache import open_cache
from pybiomass.io.outputs.results import ResultsFolder
from pybiomass.io.outputs.staging import staged
from pybiomass.io.outputs.writer import RUN, Writer

OLD = {"frames.csv": b"old frames", "model.pbm": b"old model", "classifier.pbm": b"old", "report.html": b"old report"}
NEW = {"frames.csv": b"new frames", "totals.csv": b"new totals", "model.pbm": b"new model", "report.html": b"new"}
SYSTEM_FILES = [".DS_Store", "Thumbs.db", "desktop.ini", "._weights.csv"]


class Killed(BaseException):
    pass


def publish(folder, results):
    with staged(folder) as stage:
        for name, contents in results.items():
            (stage.new / name).write_bytes(contents)
        ResultsFolder(folder, Writer(RUN)).publish(stage)


def write(path, contents):
    with Writer().writing(path) as scratch:
        scratch.write_bytes(contents)


def each_step(tmp_path, failing, error):
    """Publish NEW over OLD with the changes `failing(step)` failing. Yield the folder, and what was raised."""
    for step in itertools.count():
        folder = tmp_path / str(step)
        publish(folder, OLD)
        raised = None
        with pytest.MonkeyPatch.context() as patch:
            seen = fail_changes(patch, failing(step), error)
            try:
                publish(folder, NEW)
            except (pb.InputError, KeyboardInterrupt, Killed) as problem:
                raised = problem
        if len(seen) <= step:
            assert step > len(OLD) + len(NEW)
            return
        yield folder, raised


def test_one_file_in_use_leaves_the_old_set_or_the_new_one_whole(tmp_path):
    for folder, raised in each_step(tmp_path, lambda step: [step], lambda path: PermissionError(13, "In use")):
        assert snapshot(folder) == (OLD if raised else NEW)
        publish(folder, NEW)
        assert snapshot(folder) == NEW


def test_an_interrupt_leaves_a_whole_set(tmp_path):
    for folder, _ in each_step(tmp_path, lambda step: [step], KeyboardInterrupt):
        assert snapshot(folder) in (OLD, NEW)


def test_if_undoing_fails_too_the_old_results_are_kept_and_their_place_is_named(tmp_path):
    for folder, raised in each_step(tmp_path, lambda step: range(step, 999), lambda path: OSError(5, "Drive gone")):
        if raised and snapshot(folder) != OLD:
            (aside,) = folder.glob(".pybiomass/writing-*/old")
            assert str(aside) in str(raised)
            assert OLD.items() <= (snapshot(folder) | snapshot(aside)).items()


def test_after_a_kill_old_and_new_are_not_mixed_and_the_next_run_works(tmp_path):
    for folder, _ in each_step(tmp_path, lambda step: range(step, 999), Killed):
        left = snapshot(folder)
        assert left.items() <= OLD.items() or left.items() <= NEW.items()
        assert "report.html" not in left or left in (OLD, NEW)
        publish(folder, NEW)
        assert snapshot(folder) == NEW
        assert not list(folder.glob(".pybiomass/writing-*"))


@pytest.mark.parametrize("step", range(7))
def test_after_a_kill_a_single_file_is_still_ours(tmp_path, step):
    write(tmp_path / "table.csv", b"old")
    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        fail_changes(patch, range(step, 999), Killed)
        write(tmp_path / "table.csv", b"new")
    assert Writer().wrote(tmp_path / "table.csv")


def test_parallel_jobs_share_a_folder(tmp_path):
    paths = [tmp_path / "new" / f"{number}.csv" for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, paths, [path.name.encode() for path in paths]))
    assert all(Writer().wrote(path) for path in paths)


def test_a_hard_link_to_a_result_keeps_the_old_contents(tmp_path):
    write(tmp_path / "table.csv", b"old")
    (tmp_path / "backup.csv").hardlink_to(tmp_path / "table.csv")
    write(tmp_path / "table.csv", b"new")
    assert snapshot(tmp_path) == {"table.csv": b"new", "backup.csv": b"old"}


def test_what_the_system_leaves_does_not_occupy_a_folder(tmp_path):
    for name in SYSTEM_FILES:
        (tmp_path / name).write_text("icons")
    pb.simulate(tmp_path, 2, images=False)
    (tmp_path / "images" / ".DS_Store").write_text("icons")
    pb.simulate(tmp_path, 2, images=False)
    assert all((tmp_path / name).read_text() == "icons" for name in SYSTEM_FILES)


@pytest.mark.parametrize("name", ["notes.txt", "weights.csv", "images/notes.txt"])
def test_a_simulated_export_that_the_user_has_touched_is_theirs(tmp_path, name):
    pb.simulate(tmp_path, 2, images=False)
    (tmp_path / name).write_text("mine")
    with pytest.raises(pb.InputError, match="not an empty folder"):
        pb.simulate(tmp_path, 2, images=False)
    assert (tmp_path / name).read_text() == "mine"


def test_a_database_of_the_users_is_not_taken_for_the_cache(tmp_path):
    with closing(sqlite3.connect(tmp_path / "results.sqlite")) as database:
        database.execute("CREATE TABLE results (site, biomass)")
    before = snapshot(tmp_path)
    with pytest.raises(pb.InputError, match="not a pybiomass cache"), open_cache(tmp_path):
        pass
    assert snapshot(tmp_path) == before


def test_save_replaces_only_a_model(tmp_path, specimens):
    model = pb.fit(specimens, method="ols")
    shutil.copy(Path(__file__).parents[1] / "models" / "format-1" / "formula.pbm", tmp_path / "earlier.pbm")
    (tmp_path / "empty").touch()
    (tmp_path / "weights.csv").write_text("specimen,mass_mg\n")
    shutil.make_archive(tmp_path / "zipped" / "images", "zip", Path(__file__).parent, Path(__file__).name)
    for name in ("earlier.pbm", "empty"):
        model.save(tmp_path / name)
        assert (tmp_path / name).read_bytes() == model.to_bytes()
    for name in ("weights.csv", "zipped/images.zip", "absent/../weights.csv"):
        with pytest.raises(pb.InputError, match="is not a pybiomass model"):
            model.save(tmp_path / name)
