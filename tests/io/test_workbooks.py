"""Workbooks: merged cells, errors, formulas, hidden worksheets, formats and numbers as names."""

import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.styles import Font

import pybiomass as pb
from pybiomass.io.samples import read_samples

FRAMES = pd.DataFrame({"specimen": ["a1", "a2", "a3"], "area_px": 1000.0})
WEIGHTS = [["specimen", "mass_mg"], ["a1", 0.4], ["a2", 0.5], ["a3", 0.6]]


@pytest.fixture
def saved(tmp_path):
    def save(rows, merged=(), change=None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        if change:
            change(book)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize(
    ("header", "merged"),
    [
        ([["specimen", "mass (mg)", None], [None, "wet", "dry"]], ["A1:A2", "B1:C1"]),
        ([[None, "Mass (mg)", None], ["specimen", "wet", "dry"]], ["B1:C1"]),
        ([[None, "Wet", "Dry"], ["specimen", "mass (mg)", "mass (mg)"]], []),
        ([["specimen", "wet mass", "dry mass"], [None, "(mg)", "(mg)"]], []),
        ([["Weights, 2024"], ["specimen", "mass", None], [None, "wet", "dry"], [None, "mg", "mg"]], ["A1:C1", "B2:C2"]),
    ],
)
def test_a_header_of_several_rows(saved, header, merged):
    path = saved([*header, ["a1", 2, 0.4], ["a2", 2.5, 0.5], ["a3", 3, 0.6]], merged)
    assert list(pb.summarize(FRAMES, path).mass_mg) == [0.4, 0.5, 0.6]


def test_a_merged_sample_belongs_to_each_row_and_a_merged_weight_to_all_together(saved):
    rows = [["specimen", "sample", "mass_mg"], ["a1", "S1", 0.9], ["a2", None, None], ["a3", "S2", 0.6]]
    path = saved(rows, ["B2:B3", "C2:C3"])
    specimens = pb.summarize(FRAMES, path)
    assert list(specimens["sample"]) == ["S1", "S1", "S2"]
    np.testing.assert_array_equal(specimens.mass_mg, [np.nan, np.nan, 0.6])
    np.testing.assert_array_equal(specimens.batch_mass_mg, [0.9, 0.9, np.nan])
    with pytest.raises(pb.InputError, match="'mass_mg' are merged"):
        pb.read_table(path)


def test_errors_and_formulas_with_no_stored_value_are_named(saved):
    path = saved([["specimen", "mass_mg"], ["a1", "#DIV/0!"], ["a2", "=1/2"], ["a3", 0.6]])
    assert pb.check_masses(FRAMES, path).to_numpy().tolist() == [
        ["a1", "not a number", "#DIV/0!"],
        ["a2", "a formula with no stored value", "=1/2"],
    ]
    with pytest.warns(pb.DataWarning, match="'#DIV/0!', '=1/2', which is read as missing"):
        np.testing.assert_array_equal(pb.read_table(path).mass_mg, [np.nan, np.nan, 0.6])


def test_a_column_of_such_formulas_is_not_passed_over_for_the_wet_mass(saved):
    path = saved([["specimen", "wet (mg)", "dry (mg)"], ["a1", 2, "=B2/5"], ["a2", 3, "=B3/5"]])
    with pytest.raises(pb.InputError, match="Open the workbook in a spreadsheet program and save it"):
        pb.summarize(FRAMES, path)


def test_a_hidden_worksheet_is_read_only_when_it_is_named(saved):
    def add_hidden(book):
        old = book.create_sheet("old", 0)
        old.append(["specimen", "mass_mg"])
        old.append(["a1", 9])
        old.sheet_state = "hidden"
        book.active = 1

    path = saved(WEIGHTS, change=add_hidden)
    with pytest.warns(pb.DataWarning, match="not the hidden 'old'"):
        assert list(pb.summarize(FRAMES, path).mass_mg) == [0.4, 0.5, 0.6]
    assert pb.summarize(FRAMES, path, worksheet="old").mass_mg[0] == 9


def test_numbers_stay_as_they_are_whatever_the_decimal_mark(saved):
    path = saved([["specimen", "mass_mg"], [1.001, 1.234], [1.01, "1.500,5"]])
    assert pb.read_table(path, decimal=",").to_dict("list") == {
        "specimen": ["1.001", "1.01"],
        "mass_mg": [1.234, 1500.5],
    }
    frames = pd.DataFrame({"specimen": ["1.001", "1.010"], "area_px": 1000.0})
    assert list(pb.summarize(frames, path, decimal=",").mass_mg) == [1.234, 1500.5]


def test_a_number_that_could_be_two_names_is_given_to_neither(saved):
    frames = pd.DataFrame({"specimen": ["1.1", "1.10", "1.2"], "area_px": 1000.0})
    specimens = pb.summarize(frames, saved([["specimen", "mass_mg"], [1.1, 0.4], [1.2, 0.5]]))
    np.testing.assert_array_equal(specimens.mass_mg, [np.nan, np.nan, 0.5])


def test_a_weight_that_is_crossed_out_is_not_used(saved):
    def cross_out(book):
        book.active["B3"].font = Font(strike=True)

    np.testing.assert_array_equal(pb.summarize(FRAMES, saved(WEIGHTS, change=cross_out)).mass_mg, [0.4, np.nan, 0.6])


def test_cells_that_are_shown_as_percentages(saved):
    def show_as_percent(book):
        for cell in ("B2", "B3"):
            book.active[cell].number_format = "0%"

    path = saved([["sample", "% sorted"], ["S1", 1], ["S2", 0.25]], change=show_as_percent)
    assert list(read_samples(path).fraction) == [1, 0.25]


def test_one_workbook_may_hold_both_the_weights_and_the_samples(saved):
    def add_samples(book):
        samples = book.create_sheet("samples")
        samples.append(["sample", "fraction"])
        samples.append(["S1", 0.5])

    path = saved([["specimen", "sample", "mass_mg"], ["a1", "S1", 0.4]], change=add_samples)
    assert pb.summarize(FRAMES, path).mass_mg[0] == 0.4
    assert list(read_samples(path).fraction) == [0.5]


def test_merged_rows_in_an_opendocument_file_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("content.xml", '<table:table-cell table:number-rows-spanned="3"/>')
    with pytest.raises(pb.InputError, match=r"merged over several rows. Save it as \.xlsx"):
        pb.read_table(tmp_path / "book.ods")
