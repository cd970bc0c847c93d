"""Sheets as laboratories keep them. An ordinary one is read right; no other gives a wrong number without a word."""

import warnings

import pandas as pd
import pytest
from lab_sheets import SAMPLE_SHEETS, WEIGHT_SHEETS

import pybiomass as pb
from pybiomass.io.samples import read_samples

REFUSALS_OF_ORDINARY_SHEETS = ("in an encoding that is not read", "has a table on each of")


def read(sheet, reader):
    """The table, or None if the sheet is refused; and whether a wrong number would be excused by a warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", pb.DataWarning)
        try:
            table = reader()
        except pb.InputError as error:
            assert not sheet.ordinary or any(cause in str(error) for cause in REFUSALS_OF_ORDINARY_SHEETS), error
            return None, False
    return table, not sheet.ordinary and any(warning.category is pb.DataWarning for warning in caught)


def is_same(value, truth):
    return pd.isna(value) if truth is None else value == pytest.approx(truth, rel=1e-3)


@pytest.mark.parametrize("sheet", WEIGHT_SHEETS, ids=lambda sheet: sheet.name)
def test_weights(sheet, tmp_path):
    frames = pd.DataFrame({"specimen": sheet.specimens, "area_px": 1000.0})
    specimens, is_warned = read(sheet, lambda: pb.summarize(frames, sheet.write(tmp_path)).set_index("specimen"))
    if specimens is None:
        return
    assert sheet.mass_mg is not None, "should be refused"
    wrong = [name for name, truth in sheet.mass_mg.items() if not is_same(specimens["mass_mg"][name], truth)]
    assert not wrong or is_warned
    if "mass_type" in specimens:
        assert set(specimens["mass_type"].dropna()) == {sheet.kind}
    if sheet.sample:
        assert specimens["sample"].to_dict() == sheet.sample


@pytest.mark.parametrize("sheet", SAMPLE_SHEETS, ids=lambda sheet: sheet.name)
def test_samples(sheet, tmp_path):
    samples, is_warned = read(sheet, lambda: read_samples(sheet.write(tmp_path)))
    if samples is None:
        return
    assert sheet.fraction is not None, "should be refused"
    assert list(samples["sample"].str.upper()) == [name.upper() for name in sheet.fraction]
    assert is_same(list(samples["fraction"]), list(sheet.fraction.values())) or is_warned
    if "area_m2" in samples or (sheet.ordinary and sheet.area_m2):
        assert is_same(list(samples["area_m2"]), list(sheet.area_m2.values()))
