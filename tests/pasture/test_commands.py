"""From a table of photographs to a submission and a report, at the command line."""

import html
from pathlib import Path

import pandas as pd

import pybiomass as pb
from pybiomass.cli import main


def test_the_whole_path(sward, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("test.csv").write_text(f"sample_id,image_path,target_name\n007__total,{sward / '007.png'},dead (g)\n")
    table = str(sward / "wide.csv")
    assert main(["fit-pasture", table, "--encoder", "resnet18", "--out", "model.pbm"]) == 0
    assert main(["predict-pasture", "model.pbm", "test.csv", "--submission", "submission.csv"]) == 0
    assert main(["report-pasture", "model.pbm", table, "--out", "report.html"]) == 0

    assert list(pd.read_csv("submission.csv").sample_id) == ["007__grass (g)", "007__dead (g)", "007__total"]
    model = pb.load("model.pbm")
    assert model.glance().r_squared[0] > 0.9

    page = html.unescape(Path("report.html").read_text("utf-8"))
    assert "40 of 40 quadrats have an estimate" in page
    assert "On 40 quadrats held out by 'Date'" in page
    assert " ".join(step.sentence for step in model.steps()) in page
    assert "scikit-image: image processing in Python" in page
