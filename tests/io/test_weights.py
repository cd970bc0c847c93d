"""The weights sheet, as people save it."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pybiomass as pb

FRAMES = pd.DataFrame({"specimen": ["007", "Näyte-2", "c"], "area_px": [900.0, 2000, 3000]})
CLEAN = "specimen,mass_mg\n007,0.25\nNäyte-2,1.5\n"


def read(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "w.csv").write_bytes(text.encode(encoding))
    return pb.summarize(FRAMES, tmp_path / "w.csv", **options)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        ("Specimen ID;Dry weight (µg)\r\n007;250\r\nNäyte-2;1 500\r\n", "cp1252"),
        ("sep=;\nID ; DW [mg]\n 7 ; 0,25\n näyte-2 ;1,5\n;\n\n", "utf-8"),
        (
            "Weights of spring 2024,\n\n,\nname,wet mass (g),dry mass (g),tare "
            "(g)\n007,9,2.5e-4,1\nNäyte-2,9,0.0015,1\nc,9,NA,1",
            "utf-8",
        ),
        ('animal,mass_ug\n7.0,250\nNäyte-2,"1,500.0"\n', "utf-8"),
        ("specimen,mass,unit\n007,0.25 mg,mg,\nNäyte-2,1.5,mg,\n", "utf-8"),
    ],
)
def test_ordinary_variants_give_the_same_weights(tmp_path, text, encoding):
    np.testing.assert_allclose(read(tmp_path, text, encoding).mass_mg, [0.25, 1.5, np.nan])


def test_workbook_with_a_title_numbers_and_a_notes_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Weighed in May", "by the lab"])
    for row in (["Spring"], [], ["Specimen", "Mass (mg)", "Sample"], [7, 1.234, 1], ["Näyte-2", "1,5", 2.0]):
        (book["w"] if "w" in book else book.create_sheet("w")).append(row)
    book.save(tmp_path / "w.xlsx")
    specimens = pb.summarize(FRAMES, tmp_path / "w.xlsx")
    assert (list(specimens.mass_mg[:2]), list(specimens["sample"][:2])) == ([1.234, 1.5], ["1", "2"])


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("specimen,mass\n007,1", {}, "gives no unit"),
        (CLEAN, {"unit": "g"}, "both g and mg"),
        ('specimen,mass_ug\n007,"1,234"\nc,900', {}, "decimal or a number of thousands"),
        ("specimen;mass_ug\n007;1.234\nc;900", {}, "decimal or a number of thousands"),
        ("specimen,mass_mg\n007,0,25\nc,1,5", {}, "more cells than the header"),
        ("specimen,first_mg,second_mg\n007,1,2", {}, "several columns"),
        ("specimen,mass_mg\nx,1", {}, "no name in column"),
        ("specimen,batch,mass_mg\n007,a,1\nc,a,2\nNäyte-2,b,1\nx,b,1", {}, "several weights"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, text, options, cause):
    with pytest.raises(pb.InputError, match=cause):
        read(tmp_path, text, **options)


def test_arguments_settle_what_is_ambiguous(tmp_path):
    assert read(tmp_path, "specimen;mass\n007;1.234\nc;900", unit="ug", decimal=",").mass_mg[0] == pytest.approx(1.234)


def test_bad_weights_are_reported_by_specimen_and_not_used():
    frames = pd.DataFrame({"specimen": list("abcdef"), "area_px": 1000.0})
    sheet = pd.DataFrame({"specimen": list("abccddexf"), "mass_mg": [0, -1, 1, 2, 3, 3, "lost", 1, 5]})
    with pytest.warns(pb.DataWarning, match="negative: 'b'"):
        specimens = pb.summarize(frames, sheet)
    np.testing.assert_array_equal(specimens.mass_mg, [np.nan, np.nan, np.nan, 3, np.nan, 5])
    assert list(specimens.flag_bad_mass) == [True, True, True, False, True, False]
    problems = pb.check_masses(frames, sheet).drop_duplicates("specimen").set_index("specimen").problem
    assert problems.str.split(",? ").str[0].to_dict() == dict(
        a="zero", b="negative", c="duplicated", d="duplicated", e="not", x="no"
    )


@pytest.mark.parametrize(
    "text",
    [
        'specimen,mass_mg\n"007; c",0.3\nNäyte-2,<0.005',
        "specimen;batch;mass_mg\n007;x;0,3\nc;x;\nNäyte-2;;< 0,005",
        "specimen,batch,mass_ug\n007,1,300\nc,1,300\nNäyte-2,2,<5",
    ],
)
def test_batches_and_limits(tmp_path, text):
    specimens = read(tmp_path, text)
    assert specimens.mass_mg.isna().all()
    np.testing.assert_allclose(
        specimens[["batch_mass_mg", "mass_below_mg"]], [[0.3, np.nan], [np.nan, 0.005], [0.3, np.nan]]
    )


def test_a_batch_with_an_unknown_member_is_not_used(tmp_path):
    assert "batch_mass_mg" not in read(tmp_path, "specimen,mass_mg\n007+c+ghost,0.3\nNäyte-2,1")


@given(st.lists(st.text("=+-@'\"a1,;ä\n", min_size=1, max_size=6).map(str.strip).filter(bool), min_size=1, max_size=5))
def test_text_never_runs_as_a_formula_and_reads_back(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("text") / "t.csv"
    pb.write_table(pd.DataFrame({"specimen": names, "x": -1.5}), path)
    assert not pd.read_csv(path, dtype=str).specimen.str.match("[=+@-]").any()
    assert list(pb.read_table(path).specimen) == names
