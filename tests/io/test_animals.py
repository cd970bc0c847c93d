"""Exports and seasons that use the same names hold different animals."""

import shutil
import warnings

import numpy as np
import pandas as pd
import pytest
from conftest import one_in

import pybiomass as pb
from pybiomass.cli import main
from pybiomass.deep.views import image_table
from pybiomass.io.exports.layout import labels_of_exports

NAMES = ["sim0001", "sim0002", "sim0003"]
BOTH = sorted(f"{export}/{name}" for export in ("may", "june") for name in NAMES)


def areas(frames):
    return pb.summarize(frames).set_index("specimen").area_px.sort_index()


def areas_alone(read, **folders):
    return pd.concat([areas(read(folder)).add_prefix(f"{label}/") for label, folder in folders.items()]).sort_index()


def remove(root, pattern):
    for path in list(root.rglob(pattern)):
        path.unlink()


@pytest.fixture
def root(seasons):
    return seasons["2021"]


@pytest.fixture
def may(root):
    return pb.read_frames(root / "may")


@pytest.fixture
def june(root):
    return pb.read_frames(root / "june")


READINGS = [
    (pb.measure, ".", "nothing"),
    (pb.read_frames, ".", "nothing"),
    (pb.measure, ".", "*data.csv"),
    (pb.measure, "june", "*data.csv"),
    (pb.read_frames, "june", "*.PNG"),
    (pb.read_frames, ".", "*.PNG"),
]


@pytest.mark.parametrize(
    ("read", "folder", "removed", "layout"),
    one_in(3, [(*reading, layout) for reading in READINGS for layout in ("2021", "2024")]),
)
def test_two_exports_give_twice_the_animals(seasons, tmp_path, layout, read, folder, removed):
    shutil.copytree(seasons[layout], tmp_path, dirs_exist_ok=True)
    remove(tmp_path / folder, removed)
    expected = areas_alone(read, may=tmp_path / "may", june=tmp_path / "june")
    assert list(expected.index) == BOTH

    with pytest.warns(pb.DataWarning, match="are used in several exports"):
        together = read(tmp_path)
    assert sorted(together.specimen.unique()) == BOTH
    pd.testing.assert_series_equal(areas(together), expected)

    stacked = pd.concat([read(tmp_path / "may"), read(tmp_path / "june")])
    with pytest.warns(pb.DataWarning, match="are used in several exports"):
        pd.testing.assert_series_equal(areas(stacked), expected)
    assert list(pb.summarize(stacked).export) == ["may"] * 3 + ["june"] * 3

    pb.write_table(stacked, tmp_path / "stacked.csv")
    pd.testing.assert_series_equal(areas(pb.read_frames(tmp_path / "stacked.csv")), expected)


@pytest.mark.parametrize("layout", ["2021", "2024"])
def test_one_export_keeps_its_names_whichever_parts_are_read(seasons, layout):
    export = seasons[layout] / "may"
    with warnings.catch_warnings():
        warnings.simplefilter("error", pb.DataWarning)
        whole = pb.summarize(pb.measure(export))
    assert list(whole.specimen) == NAMES
    assert "export" not in whole
    by_image = pd.concat(pb.measure(image) for image in export.rglob("[12]_sim0001*[0-9].PNG"))
    assert list(pb.summarize(by_image).specimen) == ["sim0001"]


def test_folders_with_one_last_name(root, tmp_path):
    shutil.copytree(root / "may", tmp_path / "2023" / "export")
    shutil.copytree(root / "june", tmp_path / "2024" / "export")
    stacked = pd.concat(pb.read_frames(tmp_path / year / "export") for year in ("2023", "2024"))
    assert list(pb.summarize(stacked).specimen[[0, 3]]) == ["2023/sim0001", "2024/sim0001"]


@pytest.mark.parametrize("names", [["may Image data.csv", "june Image data.csv"], ["may.csv", "june.csv"]])
def test_two_renamed_tables_in_one_folder(root, tmp_path, names):
    for export, name in zip(["may", "june"], names, strict=True):
        shutil.copy(root / export / "images" / "Image data.csv", tmp_path / name)
    assert list(areas(pb.read_frames(tmp_path)).index) == BOTH


@pytest.mark.parametrize(
    ("exports", "labels"),
    [
        (["/d/may", "/d/june"], ["may", "june"]),
        (["C:/2023/export", "C:/2024/export"], ["2023", "2024"]),
        (["/2023/may", "/2024/may", "/2024/june"], ["2023/may", "2024/may", "2024/june"]),
        (["/d", "/d/june"], ["d", "june"]),
    ],
)
def test_labels_are_as_short_as_can_be(exports, labels):
    assert labels_of_exports(exports) == labels


def test_a_third_export_is_stacked_on_two(root, tmp_path):
    pb.simulate(tmp_path / "july", 4, images=False, faults=False, seed=5)
    stacked = pd.concat([pb.read_frames(root), pb.read_frames(tmp_path / "july")])
    specimens = pb.summarize(stacked)
    assert sorted(specimens.specimen) == sorted([*BOTH, *(f"july/{name}" for name in NAMES), "sim0004"])
    assert specimens.export.value_counts().to_dict() == {"july": 4, "may": 3, "june": 3}


@pytest.mark.parametrize("separator", ["/", "\\"])
def test_frames_of_the_first_release_are_told_apart_by_their_paths(may, june, separator):
    stacked = pd.concat([may, june], ignore_index=True)
    old = stacked.drop(columns="export").assign(path=stacked.path.str.replace("/", separator))
    old.loc[[0, len(may)], "path"] = None
    pd.testing.assert_series_equal(areas(old), areas(stacked))
    assert list(areas(old[: len(may)]).index) == NAMES


def test_a_users_own_column_of_exports_is_used(may, june):
    specimens = pb.summarize(pd.concat([may.assign(export=2023), june.assign(export=2024)]))
    assert list(specimens.specimen[[0, 3]]) == ["2023/sim0001", "2024/sim0001"]
    assert list(areas(pd.concat([may, june]).assign(export="one")).index) == NAMES


def test_a_users_own_table_is_believed(tmp_path, photograph):
    photograph(tmp_path / "side" / "a1.png", 20)
    photograph(tmp_path / "top" / "a1.png", 40)
    (tmp_path / "list.csv").write_text("Specimen,PATH\na1,side\\a1.png\na1,top\\a1.png\n")
    table = pd.DataFrame({"SPECIMEN": "a1", "Path": [f"{tmp_path}\\{view}\\a1.png" for view in ("side", "top")]})
    for source in (tmp_path / "list.csv", table):
        assert areas(pb.measure(source)).to_dict() == {"a1": 1000}


@pytest.mark.parametrize(
    ("pattern", "specimen_from"),
    [
        ("{export}/{name}.png", "auto"),
        ("{export}/{name}.png", "file"),
        ("{export}/{name}/1.png", "auto"),
        ("{export}/{name}/1.png", "folder"),
        ("{export}/Baetis/{name}.png", "file"),
        ("{export}/Baetis/{name}/1.png", "auto"),
    ],
)
@pytest.mark.parametrize("exports", [("may", "june"), ("2023", "2024")])
def test_folders_of_photographs(tmp_path, photograph, pattern, specimen_from, exports):
    expected = {}
    for export, side in zip(exports, (20, 40), strict=True):
        for name in ("a1", "a2"):
            photograph(tmp_path / pattern.format(export=export, name=name), side)
            expected[f"{export}/{name}"] = side**2
    assert areas(pb.measure(tmp_path, specimen_from=specimen_from)).to_dict() == expected
    stacked = pd.concat(pb.measure(tmp_path / export, specimen_from=specimen_from) for export in exports)
    assert areas(stacked).to_dict() == expected
    assert areas(stacked.drop(columns="export")).to_dict() == expected


def test_one_name_and_taxon_in_two_folders_of_any_name(tmp_path, photograph):
    photograph(tmp_path / "pond" / "Baetis" / "a1" / "1.png", 20)
    photograph(tmp_path / "river" / "Baetis" / "a1" / "1.png", 40)
    assert areas(pb.measure(tmp_path)).to_dict() == {"pond/a1": 400, "river/a1": 1600}


def test_animals_numbered_like_years_are_not_exports(tmp_path, photograph):
    for name in ("2001/IMG_1.png", "2001/IMG_2.png", "2002/IMG_1.png"):
        photograph(tmp_path / name, 20)
    assert list(areas(pb.measure(tmp_path)).index) == ["2001", "2002"]


@pytest.mark.parametrize("moved", [False, True])
def test_an_export_that_is_stacked_twice_counts_once(root, may, tmp_path, moved):
    shutil.copytree(root / "may", tmp_path / "moved")
    again = pb.read_frames(tmp_path / "moved") if moved else may
    with pytest.warns(pb.DataWarning, match="stacked twice"):
        pd.testing.assert_frame_equal(pb.summarize(pd.concat([may, again])), pb.summarize(may))


def test_an_export_that_is_stacked_on_a_folder_that_holds_it_counts_once(root, may):
    both = pb.read_frames(root)
    pd.testing.assert_frame_equal(pb.summarize(pd.concat([both, may])), pb.summarize(both))


def write_cumulative_table(folder, days):
    lines = ["Name;Image File Name;Area"]
    for drop, day in enumerate(days, start=1):
        lines.append(f"a_{drop};1_a_{drop}_{day}-09-00-00-000.PNG;{1000 * drop}")
    lines.append(f"b_1;1_b_1_{days[0]}-09-05-00-000.PNG;500")
    (folder / "Image data.csv").write_text("\n".join(lines))


def test_a_name_that_is_used_a_season_later_is_another_animal(tmp_path):
    write_cumulative_table(tmp_path, ["2023_05_04", "2023_05_04", "2023_09_20"])
    with pytest.warns(pb.DataWarning, match="again after more than 14 days"):
        frames = pb.read_frames(tmp_path)
    assert areas(frames).to_dict() == {"2023-05/a": 1500, "2023-09/a": 3000, "b": 500}
    sheet = pd.DataFrame(
        {"specimen": ["a", "a", "b"], "export": ["2023-05", "2023-09", "2023-05"], "mass_mg": [1, 2, 3]}
    )
    assert list(pb.summarize(frames, sheet).mass_mg) == [1, 2, 3]
    assert areas(frames.assign(specimen=list("aaab"), export="one")).to_dict() == {"a": 2000, "b": 500}


def test_a_folder_that_is_emptied_and_used_again_holds_other_animals(tmp_path):
    tables = []
    for day in ("2023_05_04", "2023_05_25"):
        write_cumulative_table(tmp_path, [day])
        tables.append(pb.read_frames(tmp_path))
    assert list(areas(pd.concat(tables)).index) == ["2023-05-04/a", "2023-05-04/b", "2023-05-25/a", "2023-05-25/b"]


def test_a_drop_on_the_next_day_is_the_same_animal(tmp_path):
    write_cumulative_table(tmp_path, ["2023_05_04", "2023_05_05"])
    with pytest.warns(pb.DataWarning, match="runs of 'a' were imaged on different days"):
        assert areas(pb.read_frames(tmp_path)).to_dict() == {"a": 1500, "b": 500}


def test_a_weight_that_could_be_eithers_is_refused(may, june):
    stacked = pd.concat([may, june])
    bare = pd.DataFrame({"specimen": ["sim0001", "sim0001"], "mass_mg": [1.0, 2.0]})
    for function in (pb.summarize, pb.check_masses):
        with pytest.raises(pb.InputError, match="used in several exports"):
            function(stacked, bare)
    for sheet in (bare.assign(Export=["June", "May"]), bare.assign(specimen=["june/sim0001", "may/sim0001"])):
        specimens = pb.summarize(stacked, sheet)
        assert specimens.set_index("specimen").mass_mg.dropna().to_dict() == {"may/sim0001": 2, "june/sim0001": 1}
        assert pb.check_masses(stacked, sheet).empty
        assert pb.check_masses(specimens, sheet).empty


def test_frames_are_joined_to_the_right_specimens(may, june):
    stacked = pd.concat([may, june])
    specimens = pb.summarize(stacked)
    assert set(image_table(stacked, specimens).specimen) == set(BOTH)
    assert set(image_table(june, specimens).specimen) == {f"june/{name}" for name in NAMES}
    with pytest.raises(pb.InputError, match="Give the frames that the specimens were summarized from"):
        image_table(stacked, pb.summarize(june))

    model = pb.fit(
        specimens.assign(mass_mg=specimens.area_px * [1, 2, 3, 3, 2, 1] / 1e4), "log(mass_mg) ~ log(area_px)"
    )
    together = model.predict(specimens, frames=stacked, per_frame=True).pred_median
    alone = model.predict(pb.summarize(june), frames=june, per_frame=True).pred_median
    np.testing.assert_allclose(together[3:], alone)


def test_two_exports_at_the_command_line(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["measure", str(root), "--out", "frames.csv"]) == 0
    assert main(["summarize", "frames.csv", "--out", "specimens.csv"]) == 0
    assert sorted(pb.read_table(tmp_path / "specimens.csv").specimen) == BOTH
