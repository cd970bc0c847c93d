"""The quick paths for clean columns give the same results and messages as the forgiving ones."""

import random
import warnings

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.io import stretches
from pybiomass.io.exports.names import parse_names, stems
from pybiomass.io.sheets import delimited
from pybiomass.io.sheets.decimals import DecimalMark, parse_numbers

CLEAN_NUMBERS = ["0", "7", "900", "-3", "+4", "1.234", "12.500", "0.25", "1.5", "5.", ".5", "1e3", "0.1234567", None]
ODD_NUMBERS = ["1,5", "1,234", "1.234.567", "1 500", "−2", "inf", "INF", "infinity", "nan", "0x10", "1e999", "1_0", "."]
ODD_CELLS = [*ODD_NUMBERS, "", " ", " 5", "5\xa0", "'-5", "NA", "Total", "Area", "Åsa", '"a"', "a;b", "b_1"]
HEADER = ["Sample Name/Number", "Species Name", "Image File Name", "Area", "Perimeter", "ROI (top)", "depth"]


def outcome(work):
    """What a call gives or raises, and what it warns of."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", pb.DataWarning)
        try:
            result = work().to_csv()
        except pb.InputError as error:
            result = f"refused: {error}"
    return result, [str(each.message) for each in caught]


def forgiving(work):
    """With text that Arrow does not hold, which no quick path takes."""
    with pd.option_context("mode.string_storage", "python"):
        return outcome(work)


def test_numbers():
    rng = random.Random(0)
    for _ in range(200):
        cells = rng.choices(CLEAN_NUMBERS, k=rng.randint(1, 4)) + rng.choices(ODD_NUMBERS, k=rng.choice([0, 0, 1]))
        decimal = DecimalMark(given=rng.choice([None, None, ".", ","]), expected=rng.choice(".,"))

        def work(cells=cells, decimal=decimal):
            return parse_numbers(pd.Series(cells, dtype="str", name="area"), decimal, "The table")

        assert outcome(work) == forgiving(work), (cells, decimal)


def test_file_names():
    rng = random.Random(0)
    for _ in range(200):
        name = rng.choice(["1_a_1_2024_10_29-09-00-00-027.PNG", "2_å_2023-02-28-23-59-59-999.PNG"])
        place = rng.randrange(len(name))
        changed = name[:place] + rng.choice(["", "3", "6", "9", "_", "-", "+", "Z", "é", "/"]) + name[place + 1 :]

        def work(names=(name, changed)):
            stem = stems(pd.Series(names, dtype="str"))
            return parse_names(stem).assign(stem=stem)

        assert outcome(work) == forgiving(work), changed


@pytest.mark.parametrize("seed", range(24))
def test_a_device_table(seed, tmp_path):
    rng = random.Random(seed)
    rows = [HEADER]
    for frame in range(12):
        run = f"a{frame // 6}_1"
        file = f"{1 + frame % 2}_{run}_2024_10_29-09-00-0{rng.randrange(10)}-027.PNG"
        rows.append([run, "Baetis", file, str(rng.randint(900, 1100)), f"{rng.uniform(80, 99):.3f}", "11", "2"])
    for _ in range(seed % 4):
        rng.choice(rows[1:])[rng.randrange(len(HEADER))] = rng.choice(ODD_CELLS).replace("−", "-")
    separator = rng.choice(";\t")
    table = tmp_path / "Image data.csv"
    table.write_text("".join(separator.join(row) + "\n" for row in rows), rng.choice(["utf-8", "cp1252", "utf-16"]))

    expected = forgiving(lambda: pb.read_frames(table))
    assert outcome(lambda: pb.read_frames(table)) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("first", ["Baetis", "Bætis"])
@pytest.mark.parametrize("last", ["Caenis", "Cænis", '"Caenis; small"'])
def test_a_long_file_is_read_in_the_encoding_of_all_of_it(encoding, first, last, tmp_path, monkeypatch):
    table = tmp_path / "table.csv"
    table.write_text(f"taxon;n\n{first};1\n" + "Asellus;2\n" * 20 + f"{last};3\n", encoding)
    monkeypatch.setattr(delimited, "_TOP_BYTES", 50)
    assert pb.read_table(table)["taxon"].tolist() == [first, *["Asellus"] * 20, last.strip('"')]


@pytest.mark.parametrize("seed", range(10))
def test_groups_and_shared_times_are_those_of_pandas(seed):
    rng = np.random.default_rng(seed)
    names = pd.Series(np.repeat(rng.choice(np.array(["a", "b", None]), 10), 3), dtype="str")
    numbers = pd.Series(np.repeat(rng.choice([1.0, np.nan], 6), 5))
    time = pd.to_datetime(pd.Series(rng.choice([*range(12), np.nan], 30)), unit="s")
    table = pd.DataFrame({"name": names, "number": numbers, "time": time})

    table["group"] = group = stretches.group_numbers(names, numbers)
    assert group.tolist() == table.groupby(["name", "number"], sort=False, dropna=False).ngroup().tolist()
    assert stretches.shares_time(group, time).tolist() == table.duplicated(["group", "time"], keep=False).tolist()
    assert stretches.order_in_time(group, time).tolist() == table.sort_values(["group", "time"]).index.tolist()
