"""Several exports and several weights sheets in one call."""

import pandas as pd
import pytest

import pybiomass as pb


@pytest.fixture
def exports(tmp_path):
    for month, areas in (("may", [10, 20, 30]), ("june", [40, 50, 60])):
        pd.DataFrame({"specimen": ["a", "b", month], "area_px": areas}).to_csv(tmp_path / f"{month}.csv", index=False)
    return [tmp_path / "may.csv", tmp_path / "june.csv"]


def sheet(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def weights(frames, sheets):
    return pb.summarize(frames, sheets).set_index("specimen").mass_mg.dropna().to_dict()


def test_a_list_of_exports_is_read_as_their_frames_stacked(exports):
    stacked = pb.summarize(pd.concat(map(pb.read_frames, exports)))
    pd.testing.assert_frame_equal(pb.summarize(pb.read_frames(exports)), stacked)
    assert len(stacked) == 6


@pytest.mark.parametrize("names", [("may/w.csv", "june/w.csv"), ("May weights.csv", "weights_june.csv")])
def test_a_sheet_belongs_to_the_export_that_its_path_names(exports, tmp_path, names):
    may = sheet(tmp_path / names[0], "specimen,mass_mg\na,1\nmay,3\n")
    june = sheet(tmp_path / names[1], "specimen;mass (g)\na;0,004\n")
    assert weights(pb.read_frames(exports), [june, may]) == {"may/a": 1, "may": 3, "june/a": 4}


def test_sheets_are_never_paired_with_exports_by_their_order(exports, tmp_path):
    sheets = [sheet(tmp_path / name, "specimen,mass_mg\na,1\n") for name in ("one.csv", "two.csv")]
    with pytest.raises(pb.InputError, match="add a column 'export'"):
        weights(pb.read_frames(exports), sheets)


def test_a_sheet_that_names_its_export_holds_as_exports_are_added_and_for_no_other(exports):
    of_may = pd.DataFrame({"specimen": ["a"], "export": "may", "mass_mg": 1.0})
    assert weights(pb.read_frames(exports[0]), of_may) == {"a": 1}
    assert weights(pb.read_frames(exports), of_may) == {"may/a": 1}
    with pytest.raises(pb.InputError, match="is for the exports 'may'"):
        weights(pb.read_frames(exports[1]), of_may)


def test_an_animal_on_two_sheets_counts_once_or_is_named(exports):
    first = pd.DataFrame({"specimen": ["a", "b"], "mass_mg": [1.0, 2.0]})
    second = pd.DataFrame({"specimen": ["a", "b"], "mass_mg": [1.0, 2.5]})
    with pytest.warns(pb.DataWarning, match="different weights: 'b'"):
        assert weights(pb.read_frames(exports[0]), [first, second]) == {"a": 1}


def test_batches_of_two_sheets_may_have_one_name():
    frames = pd.DataFrame({"specimen": list("abcd"), "area_px": 10.0})
    sheets = [
        pd.DataFrame({"specimen": list(names), "pool": "P1", "mass_mg": mass}) for names, mass in (("ab", 1), ("cd", 2))
    ]
    specimens = pb.summarize(frames, sheets)
    assert specimens.batch_size.tolist() == [2] * 4
    assert specimens.batch_mass_mg.tolist() == [1, 1, 2, 2]
