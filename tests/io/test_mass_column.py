"""Which column of a weights sheet is the animals' mass, and what else on the sheet changes its meaning."""

import random

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb

NAMES = ["a1", "a2", "a3", "a4"]
FRAMES = pd.DataFrame({"specimen": NAMES, "area_px": 1000.0})
DRY = np.array([0.4, 0.5, 0.6, 0.7])
WET = 5 * DRY
ASH = DRY / 10
TARE = np.array([20.1, 20.2, 20.3, 20.4])


def summarize(columns, **options):
    return pb.summarize(FRAMES, pd.DataFrame({"specimen": NAMES} | columns), **options)


@pytest.mark.parametrize(
    ("columns", "kind"),
    [
        ({"vial mass (mg)": TARE, "vial + dry mass (mg)": TARE + DRY, "net mass (mg)": DRY}, "dry"),
        ({"tare (mg)": TARE, "dry weight (mg)": TARE + DRY, "net weight (mg)": DRY}, "dry"),
        ({"tin weight (mg)": TARE, "total weight (mg)": TARE + DRY}, None),
        ({"tare_g": TARE / 1000, "gross_dry_mg": TARE + DRY, "gross_wet_mg": TARE + WET}, "dry"),
        ({"tin (mg)": TARE, "tin + animal (mg)": TARE + DRY, "net": DRY}, None),
        ({"tare (mg)": TARE, "dry mass (mg)": DRY}, "dry"),
        ({"wet mass (mg)": WET, "dry mass without tin (mg)": DRY}, "dry"),
        ({"DM (mg)": DRY, "ash (mg)": ASH, "AFDM (mg)": DRY - ASH}, "dry"),
        ({"dry mass (g)": DRY / 1000, "dry mass (mg)": DRY}, "dry"),
        ({"mass 1 (mg)": DRY - 0.01, "mass 2 (mg)": DRY + 0.01, "mean mass (mg)": DRY}, None),
        ({"tin": [11, 12, 13, 14], "weighing date": "2024-05-01", "mass (mg, ±0.001 mg)": DRY}, None),
        ({"mass": [0.4, 500, 0.6, 0.0007], "unit": ["mg", "µg", "mg", "g"]}, None),
        ({"mass_mg": ["0.4", "500 µg", "0.6 mg", "0.7"]}, None),
        ({"dry.mass...U.00B5.g.": DRY * 1000}, "dry"),
        ({"dry mass (mg)": DRY, "C (µg)": 450 * DRY, "N (µg)": 100 * DRY}, "dry"),
        ({"AFDM_mg": DRY}, "ash-free"),
        ({"fresh weight (mg)": DRY}, "wet"),
    ],
)
def test_the_one_clear_candidate_is_used(columns, kind):
    specimens = summarize(columns)
    np.testing.assert_allclose(specimens.mass_mg, DRY)
    assert set(specimens.get("mass_type", [None])) == {kind}


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"wet mass (mg)": WET, "dry mass": DRY}, "'dry mass' gives no unit"),
        ({"dry mass": DRY, "ash (mg)": ASH}, "'dry mass' gives no unit"),
        ({"dry mass (?g)": DRY}, "gives no unit"),
        ({"mass (mg x 10)": DRY * 10}, "a factor beside its unit"),
        ({"mass (mg)": WET, "dry mass (mg)": DRY}, r"'mass \(mg\)', 'dry mass \(mg\)'.*`mass_column`"),
        ({"wet mass (mg)": WET, "dry mass (mg)": np.nan}, r"'dry mass \(mg\)' is empty"),
        ({"tare (mg)": TARE, "dry weight (mg)": TARE + DRY}, "may include it"),
        ({"tin": TARE, "dry weight (mg)": TARE + DRY}, "may include it"),
        ({"wet mass (mg)": WET, "dry mass with tin (mg)": TARE + DRY}, "includes the container"),
        ({"tare (mg)": TARE, "ash (mg)": ASH}, "no column of weights"),
        ({"batch": [1, 1, 2, 2], "mass_mg": [0.4, None, 0.6, None]}, "`batch_column`"),
        ({"mass_mg": DRY, "use": ["yes", "maybe", "no", "no"]}, "holds 'maybe'"),
    ],
)
def test_anything_else_is_refused(columns, cause):
    with pytest.raises(pb.InputError, match=cause):
        summarize(columns)


def test_no_mix_of_columns_gives_another_mass_as_the_dry_one():
    columns = {"tare (mg)": TARE, "tin + dry (mg)": TARE + DRY, "tin + wet (mg)": TARE + WET, "wet mass (mg)": WET}
    columns |= {"dry mass (mg)": DRY, "ash (mg)": ASH, "tin + ash (mg)": TARE + ASH, "AFDM (mg)": DRY - ASH}
    truth = {"dry": DRY, "wet": WET, "ash-free": DRY - ASH}
    rng = random.Random(0)
    n_read = 0
    for _ in range(40):
        headers = rng.sample(list(columns), rng.randint(1, 6))
        try:
            specimens = summarize({header: columns[header] for header in headers})
        except pb.InputError:
            assert "dry mass (mg)" not in headers
            continue
        np.testing.assert_allclose(specimens.mass_mg, truth[specimens.mass_type[0]], err_msg=str(headers))
        n_read += 1
    assert n_read >= 20


def test_a_gross_mass_that_is_named_still_loses_its_tare():
    columns = {"tare (mg)": TARE, "gross 24 h (mg)": TARE + WET, "gross 48 h (mg)": TARE + DRY}
    assert list(summarize(columns, mass_column="gross 48 h (mg)").mass_mg) == list(DRY)


def test_batch_column_settles_what_a_batch_is():
    columns = {"batch": [1, 1, 2, 2], "mass_mg": [0.4, None, 0.6, None]}
    assert list(summarize(columns, batch_column="batch").batch_mass_mg) == [0.4, 0.4, 0.6, 0.6]
    np.testing.assert_array_equal(summarize(columns, batch_column=False).mass_mg, [0.4, np.nan, 0.6, np.nan])


@pytest.mark.parametrize(
    ("column", "problem"),
    [
        ({"Exclude": [None, "x", "no", None]}, "excluded"),
        ({"keep": [True, False, True, True]}, "excluded"),
        ({"include": ["x", None, "x", "x"]}, "excluded"),
        ({"No. of individuals": [1, 5, 1, 1]}, "counted as more animals"),
        ({"type": ["dry", "wet", "dry", "dry"]}, "another kind of mass"),
    ],
)
def test_a_weight_that_the_sheet_sets_apart_is_named_and_not_used(column, problem):
    with pytest.warns(pb.DataWarning, match=f"{problem}.*'a2'"):
        specimens = summarize({"mass_mg": DRY} | column)
    np.testing.assert_array_equal(specimens.mass_mg, [0.4, np.nan, 0.6, 0.7])


def test_a_weight_that_was_excluded_and_taken_again_is_no_duplicate():
    sheet = pd.DataFrame({"specimen": ["a1", "a1"], "mass_mg": [4, 0.4], "exclude": ["yes", None]})
    first = pb.summarize(FRAMES, sheet).iloc[0]
    assert (first.mass_mg, first.flag_bad_mass) == (0.4, False)


@pytest.mark.parametrize(
    "column", [{"outlier": [0, 1, 0, 0]}, {"notes": [None, "half lost", None, None]}, {"% sorted": [50] * 4}]
)
def test_a_column_that_looks_meant_for_us_and_is_not_used_is_named(column):
    with pytest.warns(pb.DataWarning, match=f"'{next(iter(column))}'"):
        summarize({"mass_mg": DRY} | column)


def test_one_name_in_two_samples_is_refused():
    sheet = pd.DataFrame({"sample": ["S1", "S2"], "specimen": ["a1", "a1"], "mass_mg": [None, 0.9]})
    with pytest.raises(pb.InputError, match="'a1' is in 'S1', 'S2'"):
        pb.summarize(FRAMES, sheet)


def test_the_console_says_the_column_its_unit_and_its_kind(capsys):
    summarize({"wet (mg)": WET, "DW (µg)": DRY * 1000})
    assert "the weights are 'DW (µg)', in µg. They are dry masses. Not used: 'wet (mg)'." in capsys.readouterr().err


def test_a_sheet_for_two_exports_gives_one_of_them_only_its_own_weights():
    sheet = pd.DataFrame({"export": ["June", "May"], "specimen": ["a1", "a2"], "mass_mg": [0.4, 0.5]})
    specimens = pb.summarize(FRAMES.assign(export="/data/may"), sheet)
    np.testing.assert_array_equal(specimens.mass_mg, [np.nan, 0.5, np.nan, np.nan])
    with pytest.raises(pb.InputError, match="not clear which of them, if any, is '/data/spring'"):
        pb.summarize(FRAMES.assign(export="/data/spring"), sheet)


def test_a_refusal_says_how_to_mark_a_tare():
    with pytest.raises(pb.InputError, match="put 'tare' in its header"):
        summarize({"pre-weight (mg)": TARE, "post-weight (mg)": TARE + DRY})
    marked = summarize({"tare pre-weight (mg)": TARE, "gross post-weight (mg)": TARE + DRY})
    assert list(marked["mass_mg"]) == pytest.approx(DRY)
