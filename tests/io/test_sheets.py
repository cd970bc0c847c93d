"""Reading and writing any table."""

import contextlib

import openpyxl
import pandas as pd
import pytest
from conftest import simulated_specimens
from hypothesis import given
from hypothesis import strategies as st

import pybiomass as pb
from pybiomass.io.sheets import read_sheet

SPECIMENS = simulated_specimens(each=6)
HEADERS = ["", "specimen,mass_mg\n", "Name;Image File Name;Area\n", "sample\tfraction\n", "path,green_g\n"]
TABLE_PARTS = [*',;\t\n\n"<-.', "000", "001", "1.5", "1,234", "1e999", "Total", "mg", "specimen", "NA"]
any_body = st.lists(st.sampled_from(TABLE_PARTS) | st.text(max_size=2), max_size=24).map("".join)
risky_text = st.text("=+-@'\"a1,;ä\n", min_size=1, max_size=6).map(str.strip).filter(bool)


def read(tmp_path, *lines, **options):
    (tmp_path / "table.csv").write_text("\n".join(lines), "utf-8")
    return pb.read_table(tmp_path / "table.csv", **options)


def test_a_table_as_people_type_it(tmp_path):
    lines = ["specimen,Taxon,a", "1,Baetis sp.,−4.5", "2,baetis sp,−2", "3,Baetis sp.,1", "Total,,−5.5"]
    with pytest.warns(pb.DataWarning, match="taken to be"):
        table = read(tmp_path, *lines)
    assert list(table.Taxon) == ["Baetis sp."] * 3
    assert list(table.a) == [-4.5, -2, 1]


def test_titles_blank_rows_and_repeated_headers_are_left_out(tmp_path):
    table = read(tmp_path, "Spring 2024;;", "site;a;b", "1;0,5;x", ";;", "site;a;b", "2;1,5;y")
    assert table.to_dict("list") == {"site": ["1", "2"], "a": [0.5, 1.5], "b": ["x", "y"]}


def test_each_column_gets_the_type_that_all_of_its_cells_have(tmp_path):
    table = read(
        tmp_path,
        "flag,time,number,code,mixed",
        "TRUE,2024-10-29 12:10:51,1,007,1",
        "false,2024-10-29 12:10:52,NA,12,lost",
    )
    assert table.dtypes.astype(str).tolist() == ["bool", "datetime64[us]", "float64", "str", "str"]


def test_a_workbook_with_two_tables_needs_a_worksheet(tmp_path):
    book = openpyxl.Workbook()
    for title, mass in (("May", 1.234), ("June", 2.5)):
        worksheet = book.create_sheet(title)
        worksheet.append(["specimen", "mass_mg"])
        worksheet.append(["a", mass])
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(pb.InputError, match="a table on each of 'May', 'June'"):
        pb.read_table(tmp_path / "book.xlsx")
    assert list(pb.read_table(tmp_path / "book.xlsx", worksheet="May").mass_mg) == [1.234]


@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
def test_worksheet_is_refused_for_other_files(tmp_path, name):
    pb.write_table(SPECIMENS, tmp_path / name)
    with pytest.raises(pb.InputError, match=r"`worksheet` does not apply .* not a workbook"):
        pb.read_table(tmp_path / name, worksheet="May")


def test_worksheet_is_refused_for_a_data_frame():
    with pytest.raises(pb.InputError, match="`worksheet` does not apply to a data frame"):
        read_sheet(SPECIMENS, worksheet="May")


def test_decimal_is_refused_where_the_numbers_are_numbers_already(tmp_path):
    pb.write_table(SPECIMENS, tmp_path / "table.parquet")
    for source in (SPECIMENS, tmp_path / "table.parquet"):
        with pytest.raises(pb.InputError, match="`decimal` does not apply"):
            read_sheet(source, decimal=",")


def test_decimal_applies_to_a_data_frame_with_numbers_as_text():
    sheet = read_sheet(pd.DataFrame({"mass_ug": ["1.234", "900"]}), decimal=",")
    assert list(sheet.numbers("mass_ug")) == [1234, 900]


def test_only_a_data_frame_is_written_and_not_in_any_format(tmp_path):
    with pytest.raises(pb.InputError, match="`table` must be a data frame, not list"):
        pb.write_table([1, 2], tmp_path / "table.csv")
    with pytest.raises(pb.InputError, match=r"written as \.csv, \.xlsx or \.parquet"):
        pb.write_table(SPECIMENS, tmp_path / "table.ods")
    with pytest.raises(pb.InputError, match=r"as a workbook; a \.csv file can hold it"):
        pb.write_table(pd.DataFrame({"specimen": ["a\x07"]}), tmp_path / "table.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_workbook_keeps_text_as_text_and_blanks_as_blanks(tmp_path):
    table = pd.DataFrame({"specimen": ["007", "=1+1", "1.10"], "mass_mg": [0.25, None, 3], "flag": [True, False, True]})
    pb.write_table(table, tmp_path / "table.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "table.xlsx").active
    assert [cell.data_type for cell in cells["A"]] == ["s"] * 4
    assert cells["B3"].value is None
    pd.testing.assert_frame_equal(pb.read_table(tmp_path / "table.xlsx"), table)


@given(st.lists(risky_text, min_size=1, max_size=5))
def test_text_never_runs_as_a_formula_and_reads_back(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("text") / "table.csv"
    pb.write_table(pd.DataFrame({"specimen": names, "x": -1.5}), path)
    assert not pd.read_csv(path, dtype=str).specimen.str.match("[=+@-]").any()
    assert list(pb.read_table(path).specimen) == names


def read_as_weights(path):
    return pb.check_masses(SPECIMENS, path)


@given(header=st.sampled_from(HEADERS), body=any_body, encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_any_table_is_read_or_refused(tmp_path_factory, header, body, encoding):
    path = tmp_path_factory.mktemp("table") / "table.csv"
    path.write_text(header + body, encoding, errors="replace")
    for reader in (pb.read_table, pb.read_frames, pb.read_pasture, read_as_weights):
        with contextlib.suppress(pb.InputError):
            assert isinstance(reader(path), pd.DataFrame)


@pytest.mark.parametrize(
    "rows",
    [
        ["a,S1,1", "b,S1,2", "c,S2,4", ",Total,7"],
        ["a,S1,1", "b,S1,2", "c,S2,4", "Mean,,2.3", "SD,,1.5", "n,,3"],
        ["a,S1,1", "b,S1,2", "S1 total,,3", "c,S2,4", "Grand total,,7"],
        ["a,S1,1", "b,S1,2", "c,S2,4", ",,7"],
        ["a,S1,1", "b,S1,2", "c,S2,4", "All,,7"],
        ["a,S1,1", "b,S1,2", "c,S2,4", "Σ,,7"],
        ["Total,,7", "a,S1,1", "b,S1,2", "c,S2,4"],
        ["a,S1,1", "b,S1,2", "S1 mean,S1,1.5", "c,S2,4"],
        ["a,S1,1", "b,S1,2", "c,S2,4", "", "Weighed by: AB on the new balance,,"],
    ],
)
def test_summaries_and_notes_are_left_out_and_named(tmp_path, rows):
    with pytest.warns(pb.DataWarning, match="summaries of the others, or notes"):
        table = read(tmp_path, "specimen,sample,mass_mg", *rows)
    assert list(table.mass_mg) == [1, 2, 4]


@pytest.mark.parametrize("names", [["NW", "NE", "SE"], ["S", "E", "N"], ["Ana", "Ben", "Max"], ["total", "a", "total"]])
def test_names_that_only_look_like_summaries_stay(tmp_path, names):
    assert list(read(tmp_path, "plot,x", *(f"{name},{x}" for name, x in zip(names, [1, 2, 9], strict=True))).x) == [
        1,
        2,
        9,
    ]


def test_a_title_with_a_comma_and_a_row_of_units(tmp_path):
    table = read(tmp_path, "Weights, spring 2023", "", "specimen,length", "a1,4", "a2,5")
    assert table.to_dict("list") == {"specimen": ["a1", "a2"], "length": [4, 5]}
    assert list(read(tmp_path, "specimen,length,mass_mg", ",mm,mg", "a1,4,1").columns)[1:] == ["length (mm)", "mass_mg"]


def test_a_second_table_under_the_first_is_refused(tmp_path):
    with pytest.raises(pb.InputError, match="a second table, with the headers 'specimen, mass_ug'"):
        read(tmp_path, "specimen,mass_mg", "a1,0.4", "a2,0.5", "", "specimen,mass_ug", "a3,600")


def test_samples_and_sites_in_any_letter_case_are_one(tmp_path):
    table = read(tmp_path, "SAMPLE,Site", "S1,Up", "s1,UP", "S1,Up")
    assert table.drop_duplicates().to_numpy().tolist() == [["S1", "Up"]]


def test_text_in_a_parquet_file_stays_text(tmp_path):
    table = pd.DataFrame(
        {"region": ["NA", "EU"], "code": ["1", "2"], "answer": ["true", "false"], "taxon": ["NA", "-"]}
    )
    pb.write_table(table, tmp_path / "table.parquet")
    pd.testing.assert_frame_equal(pb.read_table(tmp_path / "table.parquet"), table)


def test_a_tsv_file_is_written_with_tabs(tmp_path):
    pb.write_table(pd.DataFrame({"a": [1], "b": [2]}), tmp_path / "table.tsv")
    assert (tmp_path / "table.tsv").read_text("utf-8") == "a\tb\n1\t2\n"


@pytest.mark.parametrize("encoding", ["cp1251", "utf-32", "koi8-r", "shift_jis"])
def test_an_encoding_that_is_not_read_is_named_as_the_cause(tmp_path, encoding):
    (tmp_path / "weights.csv").write_text("specimen,mass_mg\nПроба1,0.4\n", encoding)
    with pytest.raises(pb.InputError, match=r"encoding.*CSV \(UTF-8\)"):
        pb.check_masses(pd.DataFrame({"specimen": ["Проба1"]}), tmp_path / "weights.csv")


def test_a_spreadsheets_subtotals_are_left_out_whichever_column_labels_them(tmp_path):
    rows = ["a,Baetis,30,1,S1", "b,Baetis,40,2,S1", ",,,3,S1 Total", "c,Baetis,50,4,S2", "d,Baetis,60,5,S2"]
    table = read(tmp_path, "specimen,taxon,area_px,mass_mg,sample", *rows, ",,,9,S2 Total", ",,,12,Grand Total")
    assert list(table.mass_mg) == [1, 2, 4, 5]


def test_the_fences_of_a_table_that_was_pasted_from_markdown_are_no_rows(tmp_path):
    path = tmp_path / "pasted.csv"
    path.write_text("```csv\nspecimen,area_px,mass_mg\na,10,1\nb,20,2\nc,30,3\n```\n")
    assert pb.read_table(path).specimen.tolist() == ["a", "b", "c"]
