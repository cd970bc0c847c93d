"""The command line, and the whole path through it."""

import subprocess
import sys

import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.cli import main


def cli(*arguments):
    return main([str(argument) for argument in arguments])


def test_run_then_apply_the_saved_model(export, tmp_path):
    before = {path: path.stat().st_mtime_ns for path in export.rglob("*")}
    assert (
        cli(
            "run",
            export,
            "--masses",
            export / "weights.csv",
            "--samples",
            export / "samples.csv",
            "--out",
            tmp_path / "a",
        )
        == 0
    )
    assert cli("run", export, "--model", tmp_path / "a" / "model.pbm", "--out", tmp_path / "b", "--overlays") == 0
    first, second = (pb.read_table(tmp_path / name / "estimates.csv") for name in "ab")
    pd.testing.assert_frame_equal(first.filter(like="pred_"), second.filter(like="pred_"))
    truth = pb.read_table(export / "truth.csv").set_index("specimen").mass_mg[first.specimen].to_numpy()
    assert (first.pred_median / truth - 1).abs().median() < 0.2
    assert "Simulated data" in (tmp_path / "a" / "report.html").read_text("utf-8")
    assert list((tmp_path / "b" / "overlays").glob("*.jpg"))
    assert before == {path: path.stat().st_mtime_ns for path in export.rglob("*")}


def test_the_steps_one_by_one_give_what_python_gives(export, frames, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for line in (
        ["measure", export, "--out", "f.csv"],
        ["summarize", "f.csv", "--masses", export / "weights.csv", "--out", "s.csv"],
        ["fit", "s.csv", "--out", "m.pbm"],
        ["totals", "m.pbm", "s.csv", "--by", "sample", "taxon", "--out", "t.parquet"],
        ["cross-validate", "s.csv", "--method", "ols", "--out", "cv.csv"],
        ["metrics", "cv.csv", "--by", "taxon"],
        ["compare-groups", "cv.csv"],
        ["diagnose", "m.pbm"],
        ["doctor"],
        ["predict", "m.pbm", "s.csv"],
    ):
        assert cli(*line) == 0
    assert "specimen,pred_median" in capsys.readouterr().out
    specimens = pb.summarize(frames, export / "weights.csv")
    pd.testing.assert_frame_equal(
        pb.read_table("t.parquet"), pb.totals(pb.fit(specimens), specimens, ["sample", "taxon"]), rtol=1e-5
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run nowhere --masses w.csv --out out", "does not exist"),
        ("run . --out out", "Give the weights"),
        ("measure .", "holds no images"),
        ("predict w.csv w.csv", "not a pybiomass model"),
        ("fit w.csv --out w.csv", "would be overwritten"),
        ("simulate .", "not an empty folder"),
        ("demo --out .", "holds other files"),
        ("measure w.csv --workers 0", "error"),
    ],
)
def test_bad_input_is_a_message_and_loses_nothing(tmp_path, monkeypatch, capsys, line, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "w.csv").write_text("specimen,mass_mg\na,1\n")
    assert cli(*line.split()) == 1
    assert cause in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("w.csv", "specimen,mass_mg\na,1\n")]


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(self, target, **options):
        target.write_text("half")
        raise OSError(28, "No space left on device")

    (tmp_path / "t.csv").write_text("old")
    monkeypatch.setattr(pd.DataFrame, "to_csv", full_disk)
    with pytest.raises(pb.InputError, match="No space left"):
        pb.write_table(pd.DataFrame({"a": [1]}), tmp_path / "t.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import pybiomass.cli", "numpy pandas"),
        ("import pybiomass as pb; [getattr(pb, n) for n in pb.__all__]", "torch rpy2 onnxruntime"),
    ],
)
def test_heavy_libraries_wait_until_they_are_needed(code, absent):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    ).split()
    assert not set(absent.split()) & set(loaded)
