"""Bad input, and an option that would have no effect, each give a message and exit status 1."""

from pathlib import Path

import pandas as pd
import pytest

import pybiomass as pb

WEIGHTS = "specimen,mass_mg\na,1\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run nowhere --masses w.csv --out out", "does not exist"),
        ("run . --out out", "holds no images"),
        ("measure .", "holds no images"),
        ("predict w.csv w.csv", "not a pybiomass model"),
        ("predict STORED/classifier.pbm w.csv", "holds a classifier, and this command needs a mass model"),
        ("classify STORED/pasture.pbm w.csv", "holds a pasture model, and this command needs a classifier"),
        ("fit w.csv --out w.csv", "would be overwritten"),
        ("predict-pasture STORED/pasture.pbm w.csv --submission w.csv", "would be overwritten"),
        ("predict-pasture STORED/pasture.pbm w.csv --submission a.csv --out ./a.csv", "Give each its own"),
        ("predict-pasture STORED/pasture.pbm w.csv --submission a.csv --out A.CSV", "Give each its own"),
        ("fit w.csv --out m.pbm --taxon family --no-taxon", "Give --taxon or --no-taxon, not both"),
        ("simulate .", "not an empty folder"),
        ("demo --out .", "holds other files"),
        ("measure w.csv --workers 0", "`workers` must be"),
    ],
)
def test_bad_input_is_a_message_and_loses_nothing(cli, line, cause):
    Path("w.csv").write_text(WEIGHTS)
    finished = cli(line)
    assert finished.status == 1
    assert cause in finished.err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"w.csv": WEIGHTS}


RUN = "run EXPORT --masses EXPORT/weights.csv --out out"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{RUN} --overlays sheets", "cannot put them in 'sheets'"),
        (f"{RUN} --no-identify --device cpu", "`device` does not apply"),
        (f"{RUN} --device-areas --workers 2", "`workers` does not apply"),
        (f"{RUN} --device-areas --no-identify --cache kept", "`cache` does not apply"),
        ("run EXPORT --model STORED/specimens.pbm --out out --no-identify --encoder-dir .", "`encoder_dir` does not"),
        ("run frames.csv --masses specimens.csv --out out --cache kept", "`cache` does not apply to an export"),
        ("tidy STORED/specimens.pbm --overwrite", "`overwrite` does not apply when no file is written"),
        ("measure EXPORT --overwrite", "`overwrite` does not apply when no file is written"),
        ("fit specimens.csv --out out --seed 1", "`seed` does not apply"),
        ("fit specimens.csv --out out --device cpu", "`device` does not apply"),
        ("fit specimens.csv --out out --cache kept --scheduler unused", "`cache` and `scheduler` do not apply"),
        ("cross-validate specimens.csv --cache kept", "`cache` does not apply"),
        ("learning-curve specimens.csv --cache kept", "`cache` does not apply"),
        ("predict STORED/specimens.pbm specimens.csv --device cuda", "`device` does not apply"),
        ("predict STORED/specimens.pbm specimens.csv --frames frames.csv", "`frames` does not apply"),
        ("predict STORED/cnn.pbm specimens.csv --encoder-dir .", "`encoder_dir` does not apply"),
        ("predict STORED/onnx.pbm specimens.csv --encoder-dir .", "`encoder_dir` does not apply"),
        ("totals STORED/recalibrated.pbm specimens.csv --cache kept", "`cache` does not apply"),
        ("report STORED/specimens.pbm specimens.csv --out out --cache kept", "`cache` does not apply"),
        ("report STORED/specimens.pbm specimens.csv --out out --split nope", "`split` is 'nope'"),
        ("recalibrate STORED/specimens.pbm specimens.csv --out out --device cpu", "`device` does not apply"),
        ("tidy STORED/classifier.pbm --effects fixed", "`effects` does not apply to a classifier"),
        ("tidy STORED/pasture.pbm --level 0.9", "`level` does not apply to a pasture model"),
        ("grad-cam STORED/classifier.pbm frames.csv --cache kept", "`cache` does not apply to Grad-CAM"),
        ("fit-pasture quadrats.csv --out out --cache kept", "`cache` does not apply where features are supplied"),
    ],
)
def test_no_option_is_ignored(cli, tables, line, message):
    before = set(Path().iterdir())
    finished = cli(line)
    assert finished.status == 1
    assert message in finished.err
    assert set(Path().iterdir()) == before


def test_the_default_device_asks_for_nothing(succeed, tables):
    succeed("predict STORED/specimens.pbm specimens.csv --device auto")


def test_a_model_that_looks_at_images_uses_the_device_and_the_cache(succeed, frames):
    one_frame = frames[["specimen", "path", "area_px"]].dropna().head(1)
    pb.write_table(one_frame, "images.csv")
    printed = succeed("predict STORED/onnx.pbm images.csv --frames images.csv --device cpu --cache kept")
    assert "CPUExecutionProvider" in printed
    assert list(Path("kept").iterdir())


def test_a_full_disk_keeps_the_old_file(cli, monkeypatch):
    def write_half(table, target, **options):
        target.write_text("half")
        raise OSError(28, "No space left on device")

    Path("table.csv").write_text("old")
    monkeypatch.setattr(pd.DataFrame, "to_csv", write_half)
    finished = cli("tidy STORED/specimens.pbm --out table.csv --overwrite")
    assert finished.status == 1
    assert "Cannot write 'table.csv': No space left" in finished.err
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("problem", "status", "message"),
    [(MemoryError, 1, "error: There is not enough memory.\n"), (KeyboardInterrupt, 130, "Interrupted.\n")],
)
def test_being_stopped_gives_no_traceback(cli, monkeypatch, problem, status, message):
    def stop():
        raise problem

    monkeypatch.setattr(pb, "doctor", stop)
    assert cli("doctor") == (status, "", message)
