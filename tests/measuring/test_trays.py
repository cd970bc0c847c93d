"""Finding the animals on trays: drawn ones, whose truth is known, and real ones."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from drawn_trays import SCENES, Tray, touching_pairs
from scipy.spatial import KDTree

import pybiomass as pb
from pybiomass.errors import DataWarning, InputError, notices

CENTRE = ["centroid_x_px", "centroid_y_px"]


def animals(path, **options):
    return pb.measure(path, specimen_from="object", **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two trays of six animals, in rows of three; the first also has two tiny ones."""
    folder = tmp_path_factory.mktemp("trays")
    for name in ("a", "b"):
        tray = Tray(600, 400)
        for x in (100, 300, 500):
            for y in (100, 300):
                tray.animal(x, y, 60, "oval", angle=0)
        if name == "a":
            tray.animal(200, 30, 14, "oval")
            tray.animal(400, 200, 16, "oval")
        tray.save(folder / f"{name}.png")
    return folder


def places(frames):
    return {name: (round(x, -1), round(y, -1)) for name, x, y in frames[["specimen", *CENTRE]].to_numpy()}


QUICK = ["dark floor", "shadows", "ants", "black worms", "labels, cards, bars and grit", "clear dish on paper", "wells"]
SLOW = [name for name in SCENES if name not in QUICK and not name.startswith("touching")]


@pytest.mark.parametrize("scene", [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW)])
def test_drawn_animals_are_found_and_nothing_else(scene, tmp_path):
    draw, conditions = SCENES[scene]
    tray = draw()
    found = animals(tray.save(tmp_path / "tray.jpg", **conditions))
    truth = np.array(tray.animals)
    _, nearest = KDTree(truth[:, :2]).query(found[CENTRE])
    assert sorted(nearest) == list(range(len(truth)))
    assert found["area_px"].to_numpy() == pytest.approx(truth[nearest, 2], rel=0.12)
    assert not found["flag_edge"].any()
    assert not found["flag_touching"].any()


@pytest.mark.parametrize("shape", [pytest.param("oval", marks=pytest.mark.slow), "beetle"])
def test_touching_animals_are_parted_or_flagged(shape, tmp_path):
    found = animals(touching_pairs(shape).save(tmp_path / "tray.jpg"))
    is_in_pair = found["centroid_y_px"] > 600
    assert found["flag_touching"].tolist() == is_in_pair.tolist()
    assert (~is_in_pair).sum() == 12
    assert is_in_pair.sum() >= 7


def test_an_animal_at_the_rim_is_kept_and_flagged(tmp_path):
    tray = Tray(600, 600, colour=(40, 40, 40))
    tray.dish(300, 300, 280, (230, 230, 225))
    tray.scatter(4, (150, 150, 450, 450))
    tray.animal(300, 48, 60, "oval", angle=90)
    found = animals(tray.save(tmp_path / "dish.jpg"))
    assert found["flag_edge"].tolist() == [True, False, False, False, False]
    assert found["area_px"][0] == pytest.approx(tray.animals[-1][2], rel=0.2)


@pytest.mark.parametrize(
    ("name", "count", "allowed"),
    [("grasshoppers", 10, 0), ("isopods", 20, 0), ("worms", 6, 0), ("bugs", 30, 4), ("moths", 35, 5)],
)
def test_real_trays_are_counted(name, count, allowed):
    if "PYBIOMASS_TEST_DATA" not in os.environ:
        pytest.skip("PYBIOMASS_TEST_DATA is not set")
    found = animals(Path(os.environ["PYBIOMASS_TEST_DATA"], "trays", f"{name}.jpg"))
    assert abs(len(found) - count) <= allowed


def test_animals_are_numbered_as_one_reads_and_the_photograph_is_their_sample(folder):
    frames = animals(folder, px_per_mm=10)
    in_order = [(x, y) for y in (100, 300) for x in (100, 300, 500)]
    assert places(frames) == {f"{tray}_{n}": place for tray in "ab" for n, place in enumerate(in_order, start=1)}
    specimens = pb.summarize(frames)
    assert specimens["sample"].tolist() == ["a"] * 6 + ["b"] * 6
    assert specimens["body_length_mm"].to_numpy() == pytest.approx(6, rel=0.05)


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        ({"min_area_px": 30}, [1, 2, 3, 4, 5, 6, 7, 8]),
        ({"region": (200, 0, 600, 400)}, [2, 3, 5, 6]),
        ({"region": (300, 300, 80)}, [5]),
        ({"region": [(100, 100, 60), (400, 220, 600, 400)]}, [1, 6]),
        ({"region": [(0, 0, 400, 200), (200, 0, 600, 200)]}, [1, 2, 3]),
        ({"region": (285, 0, 485, 400), "min_area_px": 30}, [2, 5, 7]),
    ],
)
def test_no_option_gives_a_name_to_another_animal(folder, options, numbers):
    every = animals(folder / "a.png", min_area_px=20).set_index("specimen")
    found = animals(folder / "a.png", **options).set_index("specimen")
    assert found.index.tolist() == [f"a_{number}" for number in numbers]
    columns = [*CENTRE, "area_px"]
    assert found[columns].to_numpy() == pytest.approx(every.loc[found.index, columns].to_numpy(), rel=0.02)


def test_an_animal_that_only_a_region_reveals_is_named_by_its_place(tmp_path):
    tray = Tray(900, 600, colour=(90, 120, 200))
    tray.dish(300, 300, 280, (230, 230, 225))
    tray.scatter(4, (150, 150, 450, 450))
    tray.animal(750, 300, 60, "oval", angle=0)
    path = tray.save(tmp_path / "dish.png")
    assert len(animals(path)) == 4
    assert animals(path, region=(620, 0, 900, 600))["specimen"].tolist() == ["dish_x750y300"]


def test_a_sheet_gives_each_photograph_its_region(folder, tmp_path):
    sheet = tmp_path / "regions.csv"
    sheet.write_text(
        "Photograph,left,top,right,bottom,x,y,radius\na.png,0,0,600,200,,,\nb,,,,,100,300,70\nc,,,,,9,9,9\n"
    )
    with pytest.warns(DataWarning, match="names 'c', which are not among"):
        assert animals(folder, region=sheet)["specimen"].tolist() == ["a_1", "a_2", "a_3", "b_4"]


@pytest.mark.parametrize(
    ("region", "message"),
    [
        ((1, 2), "must be a rectangle"),
        ((0.1, 0.1, 0.9, 0.9), "is empty"),
        ((300, 300, 100, 100), "is empty"),
        ((0.5, 0.5, 0.4), "Give it in pixels"),
        ((700, 0, 900, 100), "lies outside .* 600 by 400"),
        (pd.DataFrame({"left": [1]}), "needs left, top, right and bottom"),
        (5, "must be a rectangle"),
    ],
)
def test_a_bad_region_is_refused(folder, region, message):
    with pytest.raises(InputError, match=message):
        animals(folder, region=region)


def test_a_region_needs_trays(folder):
    with pytest.raises(InputError, match="`region` does not apply without specimen_from"):
        pb.measure(folder, region=(0, 0, 100, 100))


def test_an_empty_or_damaged_photograph_is_named_and_adds_no_animal(folder, tmp_path):
    Tray(300, 200).save(tmp_path / "empty.jpg")
    (tmp_path / "damaged.jpg").write_bytes(b"no image")
    with pytest.warns(DataWarning) as caught:
        assert len(animals([folder / "b.png", tmp_path])) == 6
    messages = " ".join(str(each.message) for each in caught)
    assert "No animal was found in 'empty'" in messages
    assert "'damaged' are not counted" in messages
    with pytest.raises(InputError, match="No animal was found in 'empty'"):
        animals(tmp_path / "empty.jpg")


def test_what_is_not_counted_is_said(tmp_path):
    draw, _ = SCENES["labels, cards, bars and grit"]
    with notices(pass_on=False) as said:
        animals(draw().save(tmp_path / "tray.jpg"))
    assert "24 animals were found in 1 photograph. Not counted: writing" in said[0]


def test_a_table_of_photographs_passes_its_columns_on(folder):
    table = pd.DataFrame({"path": [str(folder / "a.png"), str(folder / "b.png")], "sample": "S1", "depth": [1, 2]})
    specimens = pb.summarize(animals(table))
    assert set(specimens["sample"]) == {"S1"}
    assert specimens["depth"].tolist() == [1] * 6 + [2] * 6


def test_measured_animals_are_not_measured_again_as_whole_photographs(folder):
    with pytest.raises(InputError, match="animals on trays, which are measured already"):
        pb.measure(animals(folder))


def test_overlays_are_named_after_their_photographs_and_are_not_taken_for_trays(tmp_path):
    tray = Tray(300, 200)
    tray.animal(150, 100)
    tray.save(tmp_path / "pond 1.jpg")
    for _ in range(2):
        frames = animals(tmp_path, overlays=tmp_path / "overlays")
        assert frames["specimen"].tolist() == ["pond 1_1"]
    assert [path.name for path in (tmp_path / "overlays").glob("*.jpg")] == ["overlays-of-pond 1.jpg"]
    assert [path.name for path in pb.draw_overlays(frames, tmp_path / "again")] == ["overlays-of-pond 1.jpg"]


@pytest.mark.parametrize("scene", ["dish on a dark bench", "large and small"])
def test_a_tray_that_is_measured_as_one_animal_gets_a_warning(scene, tmp_path):
    draw, _ = SCENES[scene]
    with pytest.warns(DataWarning, match='several animals in .*tray.jpg.* give specimen_from="object"'):
        pb.measure(draw().save(tmp_path / "tray.jpg"))


@pytest.mark.filterwarnings("error::pybiomass.errors.DataWarning")
def test_one_large_animal_beside_a_scale_bar_is_no_tray(tmp_path):
    tray = Tray(600, 500)
    tray.animal(300, 200, 420, angle=0)
    tray.scale_bar(30, 470)
    assert len(pb.measure(tray.save(tmp_path / "beetle.jpg"))) == 1
