"""Corrections from one `run` to the next, on simulated exports."""

import html
import shutil

import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.cli import main
from pybiomass.measuring import pixels
from pybiomass.pipeline import animals

SHEET = """specimen,exclude,taxon,reason
sim0001,yes,,a <b>leaf</b>
sim0002,,Acari,eight legs
lost,yes,,dropped
"""


@pytest.fixture
def may(tmp_path):
    pb.simulate(tmp_path / "may", 12, images=False, weighed=1, faults=False, seed=1)
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "corrections.csv").write_text(SHEET)
    return tmp_path / "may"


def taxa(estimates):
    return estimates.set_index("specimen").taxon


@pytest.mark.parametrize("is_weighed", [True, False])
def test_the_sheet_in_the_folder_is_used_and_reported(may, tmp_path, is_weighed):
    out = tmp_path / "out"
    with pytest.warns(pb.DataWarning, match="'lost' are not applied"):
        estimates = pb.run(may, out, masses=may / "weights.csv" if is_weighed else None)
    assert "sim0001" not in taxa(estimates)
    assert taxa(estimates)["sim0002"] == "Acari"
    assert (out / "corrections.csv").read_text() == SHEET
    if is_weighed:
        assert pb.read_table(out / "weight_problems.csv").empty

    page = (out / "report.html").read_text("utf-8")
    assert "<b>" not in page
    for words in (
        "which lies in the folder of results",
        "a <b>leaf</b>",
        "not applied: no animal has this name",
        "corrected by hand: 1 specimen was left out; 1 specimen was given a taxon.",
    ):
        assert words in html.unescape(page)


def test_they_hold_beside_a_second_export_and_after_a_move(may, tmp_path, no_report):
    out = tmp_path / "out"
    pb.run(may, out)
    pb.simulate(tmp_path / "june", 12, images=False, faults=False, seed=2)
    both = taxa(pb.run([may, tmp_path / "june"], out))
    assert {"may/sim0001", "june/sim0001"} & set(both.index) == {"june/sim0001"}
    assert both.index[both == "Acari"].tolist() == ["may/sim0002"]

    moved = shutil.move(may, tmp_path / "spring")
    both = taxa(pb.run([tmp_path / "june", moved], out))
    assert {"spring/sim0001", "june/sim0001"} & set(both.index) == {"june/sim0001"}
    assert both.index[both == "Acari"].tolist() == ["spring/sim0002"]

    with pytest.warns(pb.DataWarning, match="'sim0001', 'sim0002' are not applied"):
        assert len(pb.run(tmp_path / "june", out)) == 12


def test_a_nameless_row_is_not_mistaken_once_the_table_is_sorted(tmp_path, no_report):
    lengths = pd.DataFrame({"taxon": "Baetidae", "length_mm": [80, 3, 4]})
    corrections = pd.DataFrame({"specimen": ["row 1"], "exclude": "yes", "reason": "a twig"})
    pb.write_table(lengths, tmp_path / "ruler.csv")
    for _ in range(2):
        assert len(pb.run(tmp_path / "ruler.csv", tmp_path / "out", corrections=corrections)) == 2
    pb.write_table(lengths.sort_values("length_mm"), tmp_path / "ruler.csv")
    with pytest.warns(pb.DataWarning, match="'row 1' are not applied, because that row of the table has another size"):
        assert len(pb.run(tmp_path / "ruler.csv", tmp_path / "out", corrections=corrections)) == 3


def test_a_run_that_forgets_them_is_warned(may, tmp_path, no_report):
    sheet = shutil.move(tmp_path / "out" / "corrections.csv", tmp_path / "mine.csv")
    assert main(["run", str(may), "--out", str(tmp_path / "out"), "--corrections", str(sheet)]) == 0
    assert len(pb.read_table(tmp_path / "out" / "specimens.csv")) == 11
    with pytest.warns(pb.DataWarning, match="had corrections, of 'sim0001'.* this one has none"):
        pb.run(may, tmp_path / "out")


def test_a_second_download_is_named(may, tmp_path, no_report):
    (tmp_path / "out" / "corrections.csv").rename(tmp_path / "out" / "corrections (1).csv")
    with pytest.warns(pb.DataWarning, match=r"corrections \(1\).csv' is not used"):
        pb.run(may, tmp_path / "out")


@pytest.mark.parametrize("argument", ["taxon", "by"])
def test_a_taxon_reaches_a_column_of_the_users_own(tmp_path, specimens, no_report, argument):
    frames = specimens[["specimen", "area_px"]].assign(path=None)
    masses = specimens[["specimen", "taxon", "mass_mg"]].rename(columns={"taxon": "group"})
    frames.to_csv(tmp_path / "areas.csv", index=False)
    corrections = pd.DataFrame({"specimen": ["000"], "taxon": "taxon 4", "reason": "wings"})
    arguments = {"masses": masses, "corrections": corrections, argument: "group"}
    estimates = pb.run(tmp_path / "areas.csv", tmp_path / "out", **arguments)
    assert estimates.group[:2].tolist() == ["taxon 4", "taxon 0"]


@pytest.fixture
def few_frames(frames):
    return frames[frames.specimen.isin(frames.specimen.unique()[:8])].dropna(subset="area_px")


def test_the_classifier_learns_from_the_corrections(few_frames, tmp_path, monkeypatch, no_report):
    names = few_frames.specimen.unique()
    labels = dict(zip(names, "AAAABBB", strict=False))
    pb.write_table(few_frames.assign(taxon=few_frames.specimen.map(labels)), tmp_path / "frames.csv")
    hidden = few_frames.path[few_frames.specimen == names[2]].iloc[0]
    corrections = pd.DataFrame(
        {"specimen": names[[0, 4, 2]], "taxon": ["B", None, None], "frame": [None, None, hidden], "reason": "seen"}
    ).assign(exclude=[None, "yes", "yes"])
    shown = []
    monkeypatch.setattr(animals, "fit_classifier", lambda labelled, **_: shown.append(labelled))
    pb.run(tmp_path / "frames.csv", tmp_path / "out", corrections=corrections)

    del labels[names[4]]
    assert shown[0].groupby("specimen").taxon.first().to_dict() == labels | {names[0]: "B"}
    assert hidden not in shown[0].path.tolist()


@pytest.mark.parametrize("columns", [["specimen", "path", "area_px"], None])
def test_supplied_sizes_are_not_measured_again(few_frames, tmp_path, monkeypatch, no_report, capsys, columns):
    pb.write_table(few_frames[columns or few_frames.columns].assign(area_px=1234), tmp_path / "mine.csv")
    monkeypatch.setattr(pixels, "measure_files", lambda *_: pytest.fail("measured"))
    pb.run(tmp_path / "mine.csv", tmp_path / "out", identify=False)
    assert pb.read_table(tmp_path / "out" / "specimens.csv").area_px.tolist() == [1234] * 8
    assert "their images were not measured" in capsys.readouterr().err
