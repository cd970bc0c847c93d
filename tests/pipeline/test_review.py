"""review.html in real Chromium, down to the next `run`. The exports are simulated."""

import csv
import shutil

import pandas as pd
import pytest
from browser import ReviewPage
from PIL import Image

import pybiomass as pb
from pybiomass.io.images import decoding

AWKWARD = ["</script><img src=x onerror=alert(1)>", '=1+1, "räka"; {{7*7}}', "007", "__proto__"]


@pytest.fixture
def run(tmp_path, no_report):
    """Runs on a table of animals that have no images and no weights, and gives each one's taxon."""

    def call(names=("a", "b", "c"), out="out", **arguments):
        table = pd.DataFrame({"specimen": names, "taxon": "Diptera", "path": None, "area_px": 500})
        pb.write_table(table, tmp_path / "areas.csv")
        estimates = pb.run(tmp_path / "areas.csv", tmp_path / out, **arguments)
        return estimates.set_index("specimen").taxon.to_dict()

    return call


def test_a_review_of_images_is_fed_back(tmp_path, tab, monkeypatch, no_report):
    pb.simulate(tmp_path / "may", 14, frame_gap_s=0.9, weighed=1, faults=False, seed=1)
    weights = pd.read_csv(tmp_path / "may" / "weights.csv")
    weights.loc[4, "dry mass (µg)"] *= 1000
    out = tmp_path / "out"
    pb.run(tmp_path / "may", out, masses=weights)

    page = ReviewPage(tab, out)
    assert page.names()[0] == "sim0005"
    assert tab.locator(".card img").evaluate_all("images => images.filter(image => image.naturalWidth).length") == 14
    outline = page.card("sim0001").locator("path").evaluate("path => [path.getBBox().width, path.getBBox().height]")
    assert max(outline) == pytest.approx(400 / 1.35, rel=0.1)
    tab.get_by_role("button", name="I have checked the weight").click()
    page.leave_out("sim0002", "a leaf")
    page.relabel("sim0003", "Acari")
    page.save()

    monkeypatch.setattr(decoding, "_decode", lambda _: pytest.fail("decoded again"))
    estimates = pb.run(tmp_path / "may", out, masses=weights).set_index("specimen")
    assert "sim0002" not in estimates.index
    assert estimates.taxon["sim0003"] == "Acari"
    assert pb.read_table(out / "weight_problems.csv").empty
    assert "a leaf" in pb.read_table(out / "applied_corrections.csv").reason.tolist()

    page = ReviewPage(tab, out)
    assert page.left_out() == page.names()[-1:] == ["sim0002"]
    assert page.card("sim0002").locator("img").count() == 1
    page.take_back("sim0002")
    sheet = pb.read_table(page.save())
    assert sheet[["specimen", "export"]].to_numpy().tolist() == [["sim0005", "may"], ["sim0003", "may"]]


def test_a_second_run_decodes_nothing_for_the_report_either(tmp_path, monkeypatch):
    for name, left in {"whole": 30, "cut": 0}.items():
        image = Image.new("RGB", (100, 100), "white")
        image.paste("black", (left, 30, left + 30, 60))
        image.save(tmp_path / f"{name}.png")
    paths = [str(tmp_path / "whole.png"), str(tmp_path / "cut.png")]
    pb.write_table(pd.DataFrame({"specimen": ["whole", "cut"], "path": paths}), tmp_path / "frames.csv")
    pb.run(tmp_path / "frames.csv", tmp_path / "out", identify=False)
    monkeypatch.setattr(decoding, "_decode", lambda _: pytest.fail("decoded again"))
    pb.run(tmp_path / "frames.csv", tmp_path / "out", identify=False)
    assert "data:image/jpeg" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_saved_sheet_holds_in_a_new_folder_beside_a_second_export(tmp_path, tab, no_report):
    for seed, name in enumerate(["may", "june"]):
        pb.simulate(tmp_path / name, 3, images=False, faults=False, seed=seed)
    pb.run(tmp_path / "may", tmp_path / "out")
    page = ReviewPage(tab, tmp_path / "out")
    page.leave_out("sim0001")
    moved = shutil.move(tmp_path / "may", tmp_path / "spring")
    estimates = pb.run([moved, tmp_path / "june"], tmp_path / "new", corrections=page.save())
    assert [name for name in estimates.specimen if name.endswith("0001")] == ["june/sim0001"]


def test_a_drop_is_left_out(tmp_path, tab, no_report):
    frames = pd.DataFrame({"specimen": "a", "run": ["first", "second"], "path": None, "area_px": [500, 5000]})
    pb.write_table(frames, tmp_path / "areas.csv")
    pb.run(tmp_path / "areas.csv", tmp_path / "out")
    page = ReviewPage(tab, tmp_path / "out")
    tab.locator("figure", has_text="run second").get_by_role("button").click()
    page.save()
    pb.run(tmp_path / "areas.csv", tmp_path / "out")
    assert pb.read_table(tmp_path / "out" / "specimens.csv").area_px.tolist() == [500]
    tab.reload()
    tab.get_by_role("button", name="Take this run back").click()
    page.save()
    pb.run(tmp_path / "areas.csv", tmp_path / "out")
    assert pb.read_table(tmp_path / "out" / "specimens.csv").area_px.tolist() == [2750]


def test_text_stays_text_and_earlier_rows_are_kept(run, tmp_path, tab):
    earlier = pd.DataFrame(
        {"specimen": ["gone", "007"], "taxon": "Acari", "area_px": [None, 1.234], "reason": "old", "by": "@me"}
    )
    run(AWKWARD, corrections=earlier)
    page = ReviewPage(tab, tmp_path / "out")
    assert sorted(page.names()) == sorted(AWKWARD)
    for name, taxon in zip(AWKWARD, reversed(AWKWARD), strict=True):
        page.relabel(name, taxon, reason=f"-{name}")
    assert tab.locator("img").count() == 0
    assert "gone: no animal has this name" in tab.text_content("#unmatched")

    with page.save().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]
    kept = [[row["specimen"], row["taxon"], row["area_px"], row["by"]] for row in rows[:2]]
    assert kept == [["gone", "Acari", "", "'@me"], ["007", "", "1.234", "'@me"]]
    assert run(AWKWARD) == dict(zip(AWKWARD, reversed(AWKWARD), strict=True))
    assert pb.read_table(tmp_path / "out" / "specimens.csv").area_px.tolist() == [500, 500, 1.234, 500]


def test_work_survives_but_never_overrides_a_newer_sheet(run, tmp_path, tab):
    run()
    page = ReviewPage(tab, tmp_path / "out")
    page.leave_out("a")
    sheet = page.save()
    page.relabel("b", "Acari")
    page.leave_out("c")
    tab.reload()
    assert page.left_out() == ["a", "c"]

    run(out="another")
    assert ReviewPage(tab, tmp_path / "another").left_out() == []

    sheet.write_text("specimen,taxon,reason\nb,Araneae,typed later\n")
    run()
    page = ReviewPage(tab, tmp_path / "out")
    for _ in range(2):
        assert page.left_out() == ["c"]
        assert page.card("b").locator(".taxon").input_value() == "Araneae"
        assert "to a, b. They are not applied" in tab.inner_text("#held")
        tab.reload()
    tab.click("#restore")
    page.save()
    assert run() == {"b": "Acari"}

    newer = ReviewPage(tab.context.new_page(), tmp_path / "out")
    assert "nothing to save" in newer.tab.inner_text("#status")
    tab.locator("#outdated").wait_for()
    assert tab.locator("#save").is_disabled()


def test_keys_and_filters_with_ten_thousand_animals(run, tmp_path, tab):
    run([f"n{number:05}" for number in range(10_000)])
    page = ReviewPage(tab, tmp_path / "out")
    assert tab.locator("*").count() < 3000
    for key in ["x", "n", "ArrowRight", "t", *"Acari", "Enter", "ArrowRight", "a", "ArrowRight", "x", "u"]:
        tab.keyboard.press(key)
    tab.select_option("#show", "corrected")
    assert page.names() == ["n00000", "n00121", "n00122"]
    tab.select_option("#taxon", "Acari")
    assert page.names() == ["n00121", "n00122"]
    tab.fill("#search", "nothing")
    assert tab.inner_text("#range") == "No animal matches"
    assert pb.read_table(page.save()).specimen.tolist() == ["n00000", "n00121", "n00122"]
