"""The weights sheet, as people save it."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import pybiomass as pb

FRAMES = pd.DataFrame({"specimen": ["007", "Näyte-2", "c"], "area_px": [900.0, 2000, 3000]})
CLEAN = "specimen,mass_mg\n007,0.25\nNäyte-2,1.5\n"
WITH_TITLE_AND_OTHER_MASSES = """Weights of spring 2024,

,
name,wet mass (g),dry mass (g),tare (g)
007,9,2.5e-4,1
Näyte-2,9,0.0015,1
c,9,NA,1"""


def summarize_with(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "weights.csv").write_bytes(text.encode(encoding))
    return pb.summarize(FRAMES, tmp_path / "weights.csv", **options)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        ("Specimen ID;Dry weight (µg)\r\n007;250\r\nNäyte-2;1 500\r\n", "cp1252"),
        ("sep=;\nID ; DW [mg]\n 7 ; 0,25\n näyte-2 ;1,5\n;\n\n", "utf-8"),
        (WITH_TITLE_AND_OTHER_MASSES, "utf-8"),
        ('animal,mass_ug\n7.0,250\nNäyte-2,"1,500.0"\n', "utf-8"),
        ("specimen,mass,unit\n007,0.25 mg,mg,\nNäyte-2,1.5,mg,\n", "utf-8"),
    ],
)
def test_ordinary_variants_give_the_same_weights(tmp_path, text, encoding):
    specimens = summarize_with(tmp_path, text, encoding)
    np.testing.assert_allclose(specimens.mass_mg, [0.25, 1.5, np.nan])


def test_workbook_with_a_title_numbers_and_a_notes_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Weighed in May", "by the lab"])
    weights = book.create_sheet("weights")
    for row in (["Spring"], [], ["Specimen", "Mass (mg)", "Sample"], [7, 1.234, 1], ["Näyte-2", "1,5", 2.0]):
        weights.append(row)
    book.save(tmp_path / "weights.xlsx")
    weighed = pb.summarize(FRAMES, tmp_path / "weights.xlsx").head(2)
    assert list(weighed.mass_mg) == [1.234, 1.5]
    assert list(weighed["sample"]) == ["1", "2"]


def test_other_columns_are_carried_under_our_names_or_their_own(tmp_path):
    text = "specimen,mass_mg,Family,Life stage,batch\n007,1,Baetidae,larva,oven 1\nc,2,Caenidae,adult,oven 1"
    first = summarize_with(tmp_path, text).iloc[0]
    assert first[["mass_mg", "family", "Life stage", "batch_sheet"]].tolist() == [1, "Baetidae", "larva", "oven 1"]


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
        summarize_with(tmp_path, text, **options)


def test_arguments_settle_what_is_ambiguous(tmp_path):
    specimens = summarize_with(tmp_path, "specimen;mass\n007;1.234\nc;900", unit="ug", decimal=",")
    np.testing.assert_allclose(specimens.mass_mg, [1.234, np.nan, 0.9])


def test_bad_weights_are_reported_by_specimen_and_not_used():
    frames = pd.DataFrame({"specimen": list("abcdef"), "area_px": 1000.0})
    rows = [("a", 0), ("b", -1), ("c", 1), ("c", 2), ("d", 3), ("d", 3), ("e", "lost"), ("x", 1), ("f", 5)]
    sheet = pd.DataFrame(rows, columns=["specimen", "mass_mg"])
    with pytest.warns(pb.DataWarning, match="negative: 'b'"):
        specimens = pb.summarize(frames, sheet)
    np.testing.assert_array_equal(specimens.mass_mg, [np.nan, np.nan, np.nan, 3, np.nan, 5])
    assert list(specimens.flag_bad_mass) == [True, True, True, False, True, False]

    problems = pb.check_masses(frames, sheet)
    assert dict(zip(problems.specimen, problems.problem, strict=True)) == {
        "a": "zero",
        "b": "negative",
        "c": "duplicated, with different weights",
        "d": "duplicated, with the same weight, which is used once",
        "e": "not a number",
        "x": "no imaged specimen has this name",
    }


@pytest.mark.parametrize(
    "text",
    [
        'specimen,mass_mg\n"007; c",0.3\nNäyte-2,<0.005',
        "specimen;pool;mass_mg\n007;x;0,3\nc;x;\nNäyte-2;;< 0,005",
        "specimen,batch,mass_ug\n007,1,300\nc,1,300\nNäyte-2,2,<5",
    ],
)
def test_batches_and_limits(tmp_path, text):
    specimens = summarize_with(tmp_path, text)
    assert specimens.mass_mg.isna().all()
    np.testing.assert_allclose(specimens.batch_mass_mg, [0.3, np.nan, 0.3])
    np.testing.assert_allclose(specimens.mass_below_mg, [np.nan, 0.005, np.nan])


def test_a_batch_with_an_unknown_member_is_not_used(tmp_path):
    specimens = summarize_with(tmp_path, "specimen,mass_mg\n007+c+ghost,0.3\nNäyte-2,1")
    assert "batch_mass_mg" not in specimens
