"""What `run` replaces, removes and leaves in its folder."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from conftest import one_in, simulate_uncompressed
from file_system import open_in_excel, snapshot

import pybiomass as pb
from pybiomass.cli import main
from pybiomass.io.outputs.results import TABLES
from pybiomass.pipeline import animals, writing

CLASSIFIER = Path(__file__).parents[1] / "models" / "format-2" / "classifier.pbm"
REPORT_OF_0_1_0 = "<!DOCTYPE html>\ndefault-src 'none'; img-src data:\nMasses were estimated with pybiomass 0.1.0"


@pytest.fixture(scope="module")
def small_export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    simulate_uncompressed(folder, 20, frame_gap_s=0.9, weighed=1, faults=False)
    return folder


@pytest.fixture
def out(tmp_path):
    (tmp_path / "results").mkdir()
    return tmp_path / "results"


@pytest.fixture(autouse=True)
def quick_reports(monkeypatch):
    monkeypatch.setattr(writing, "mass_sections", lambda *_: [])


@pytest.fixture
def run(small_export, out):
    def call(**arguments):
        return pb.run(small_export, out, **{"masses": small_export / "weights.csv", **arguments})

    return call


def forbid_measuring(monkeypatch):
    monkeypatch.setattr(animals, "measure_the_rest", lambda *_, **__: pytest.fail("measured"))


@pytest.mark.parametrize("name", one_in(3, ["specimens.csv", "model.pbm", "report.html", "overlays/overlays-0001.jpg"]))
def test_a_file_in_the_way_is_named_before_measuring(run, out, monkeypatch, name):
    (out / "overlays").mkdir()
    (out / name).write_text("mine")
    with monkeypatch.context() as patch, pytest.raises(pb.InputError, match=f"{Path(name).name}' is not on record"):
        forbid_measuring(patch)
        run(overlays=True)
    assert snapshot(out) == {name: b"mine"}
    run(overlays=True, overwrite=True)
    assert (out / name).read_bytes() != b"mine"


def test_a_model_from_another_command_is_the_users(run, out):
    run()
    assert main(["fit", str(out / "specimens.csv"), "--method", "ols", "--out", str(out / "model.pbm")]) == 0
    with pytest.raises(pb.InputError, match="pbm' was written by another command"):
        run()


def test_only_an_earlier_runs_results_are_removed(run, out):
    run(classifier=CLASSIFIER)
    model = pb.load(out / "model.pbm")
    run(masses=None, model=model)
    assert sorted(snapshot(out)) == sorted([*TABLES, "model.pbm", "review.html", "report.html"])

    shutil.copy(CLASSIFIER, out)
    (out / "weight_problems.csv").write_text("mine")
    run(masses=None, model=model, overwrite=True)
    assert (out / "classifier.pbm").read_bytes() == CLASSIFIER.read_bytes()
    assert (out / "weight_problems.csv").read_text() == "mine"


def test_a_users_classifier_is_in_the_way_of_one_that_is_given_and_not_of_one_that_is_fitted(run, out, monkeypatch):
    (out / "classifier.pbm").write_text("mine")
    with pytest.raises(pb.InputError, match="pbm' is not on record"):
        run(classifier=CLASSIFIER)
    monkeypatch.setattr(animals, "_own_classifier", lambda *_: pb.load(CLASSIFIER))
    with pytest.warns(pb.DataWarning, match="classifier_fitted.pbm"):
        run()
    assert (out / "classifier.pbm").read_text() == "mine"
    assert pb.load(out / "classifier_fitted.pbm").kind == "classifier"


def test_a_recalibration_of_the_folders_own_model_is_saved_beside_it(run, out, small_export):
    weighed = pb.summarize(pb.measure(small_export), small_export / "weights.csv")
    heavier = weighed.assign(specimen="old " + weighed.specimen, mass_mg=3 * weighed.mass_mg)
    pb.fit(heavier, method="ols").save(out / "model.pbm")
    given = (out / "model.pbm").read_bytes()
    for _ in range(2):
        with pytest.warns(pb.DataWarning, match="model_recalibrated.pbm"):
            estimates = run(model=out / "model.pbm")
    assert (out / "model.pbm").read_bytes() == given
    saved = pb.load(out / "model_recalibrated.pbm")
    assert saved.predict(weighed).pred_median.tolist() == pytest.approx(estimates.pred_median.tolist())


@pytest.mark.parametrize("name", ["totals.csv", "weight_problems.csv"])
def test_an_open_result_is_named_before_measuring(run, out, monkeypatch, name):
    run()
    before = snapshot(out)
    open_in_excel(monkeypatch, out / name)
    forbid_measuring(monkeypatch)
    with pytest.raises(pb.InputError, match=f"{name}'.*such as Excel, close it"):
        run(masses=None, model=out / "model.pbm")
    assert snapshot(out) == before


@pytest.mark.parametrize("meanwhile", ["opened", "edited"])
def test_a_result_that_is_taken_during_the_run_loses_nothing(run, out, monkeypatch, meanwhile):
    def sections(*_):
        if meanwhile == "opened":
            open_in_excel(monkeypatch, out / "specimens.csv")
        else:
            (out / "specimens.csv").write_bytes(expected["specimens.csv"])
        return []

    run()
    expected = snapshot(out) | ({"specimens.csv": b"edited"} if meanwhile == "edited" else {})
    monkeypatch.setattr(writing, "mass_sections", sections)
    with pytest.raises(pb.InputError, match=r"specimens\.csv'.*the new results are in"):
        run(px_per_mm=50)
    assert snapshot(out) == expected
    (new_frames,) = out.glob(".pybiomass/writing-*/new/frames.csv")
    assert "area_mm2" in pb.read_table(new_frames)


def test_results_inside_the_export_are_not_read_as_animals(small_export, tmp_path):
    export = shutil.copytree(small_export, tmp_path / "export")
    first = pb.run(export, export / "results", masses=export / "weights.csv", overlays=True)
    second = pb.run(export, export / "results", masses=export / "weights.csv", overlays=True)
    pd.testing.assert_frame_equal(first, second)


def as_0_1_0_left_it(out):
    (out / ".lock").touch()
    (out / "overlays").mkdir()
    for seconds, name in enumerate(["overlays/overlays-0001.jpg", *TABLES, "model.pbm", "report.html"]):
        (out / name).write_text(REPORT_OF_0_1_0 if name == "report.html" else name)
        os.utime(out / name, (1e9 + seconds, 1e9 + seconds))


def test_the_results_of_0_1_0_are_replaced_and_a_copy_is_kept(run, out):
    as_0_1_0_left_it(out)
    before = snapshot(out)
    shutil.copy(CLASSIFIER, out)
    with pytest.warns(pb.DataWarning, match="A copy of them is kept"):
        run(overlays=True)
    assert snapshot(out / "results-of-0.1.0") | {".lock": b""} == before
    assert len(pb.read_table(out / "specimens.csv")) == 20
    assert (out / "classifier.pbm").read_bytes() == CLASSIFIER.read_bytes()


def test_edited_results_of_0_1_0_are_refused(run, out):
    as_0_1_0_left_it(out)
    (out / "totals.csv").write_text("edited")
    before = snapshot(out)
    with pytest.raises(pb.InputError, match=r"those of 0\.1\.0.*--overwrite"):
        run()
    assert snapshot(out) == before


def test_the_demo_takes_a_folder_that_was_only_looked_at(out):
    (out / ".DS_Store").write_text("icons")
    assert len(pb.demo(out, 15)) == 15


def test_report_replaces_only_an_unedited_report(specimens, out):
    model = pb.fit(specimens, method="ols")
    path = out / "report.html"
    path.write_text(REPORT_OF_0_1_0)
    pb.report(model, specimens, path)
    pb.report(model, specimens, path, title="Second")
    for text in (path.read_text("utf-8").replace("Second", "Mine"), "<!DOCTYPE html>My page", "specimen,mass_mg"):
        path.write_text(text, "utf-8")
        with pytest.raises(pb.InputError, match="not an unedited pybiomass report"):
            pb.report(model, specimens, path)
        assert path.read_text("utf-8") == text
