"""A whole season of one command, on simulated animals, with the corrections made in real Chromium."""

from pathlib import Path

import pytest
from browser import ReviewPage

import pybiomass as pb
from pybiomass.measuring import records

LEAF = "sim0003"
MISNAMED = "sim0007"


@pytest.fixture
def measured(monkeypatch):
    """The images that have been measured."""
    paths = []
    read_image = records.read_image

    def noted(path):
        paths.append(Path(path))
        return read_image(path)

    monkeypatch.setattr(records, "read_image", noted)
    return paths


def test_a_season(tmp_path, tab, measured):
    may, june, out = tmp_path / "may", tmp_path / "june", tmp_path / "results"
    in_may = pb.simulate(may, 30, frame_gap_s=0.8, faults=False, seed=1).set_index("specimen")
    in_june = pb.simulate(june, 10, frame_gap_s=0.8, faults=False, seed=2).set_index("specimen")  # with May's names

    assert pb.run(may, out, px_per_mm=50, weigh=15).provisional.all()
    assert len(measured) == len(pb.read_table(out / "frames.csv"))
    measured.clear()

    plan_file = out / "weighing_plan.csv"
    plan = pb.read_table(plan_file)
    plan["mass_mg"] = plan.specimen.map(in_may.mass_mg)
    plan.to_csv(plan_file, index=False)

    page = ReviewPage(tab, out)
    page.leave_out(LEAF, "a leaf")
    page.relabel(MISNAMED, "Acari", "eight legs")
    page.save()

    estimates = pb.run([may, june], out, px_per_mm=50, masses=plan_file).set_index("specimen")

    frames = pb.read_table(out / "frames.csv")
    assert sorted(measured) == sorted(path for path in map(Path, frames.path) if path.is_relative_to(june))
    assert len(estimates) == 39
    assert f"may/{LEAF}" not in estimates.index
    assert f"june/{LEAF}" in estimates.index
    assert estimates.taxon[f"may/{MISNAMED}"] == "Acari"
    assert estimates.taxon[f"june/{MISNAMED}"] == in_june.taxon[MISNAMED]

    weighed = estimates.mass_mg.dropna()
    assert set(weighed.index.str.removeprefix("may/")) == set(plan.specimen) - {LEAF}
    truth = in_may.mass_mg.drop(LEAF).sum() + in_june.mass_mg.sum()
    assert pb.read_table(out / "totals.csv").biomass_mg.sum() == pytest.approx(truth, rel=0.2)
    report = (out / "report.html").read_text("utf-8")
    assert "a leaf" in report
    assert "eight legs" in report
    assert "rovisional" not in report
    assert ReviewPage(tab, out).card(f"may/{MISNAMED}").locator(".taxon").input_value() == "Acari"
