"""Sheets as laboratories keep them. An ordinary one is read right; no other gives a wrong number without a word."""

import warnings

import pandas as pd
import pytest
from lab_sheets import SAMPLE_SHEETS, WEIGHT_SHEETS

import pybiomass as pb
from pybiomass.io.samples import read_samples


def read_or_refuse(sheet, reader):
    """The table, or None if the sheet is refused, as an ordinary one may be only for its encoding."""
    try:
        return reader()
    except pb.InputError as error:
        assert not sheet.ordinary or "in an encoding that is not read" in str(error), error
        return None


def is_same(value, truth):
    return pd.isna(value) if truth is None else value == pytest.approx(truth, rel=1e-3)


@pytest.mark.parametrize("sheet", WEIGHT_SHEETS, ids=lambda sheet: sheet.name)
def test_weights(sheet, tmp_path):
    frames = pd.DataFrame({"specimen": sheet.specimens, "area_px": 1000.0})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", pb.DataWarning)
        specimens = read_or_refuse(sheet, lambda: pb.summarize(frames, sheet.write(tmp_path)).set_index("specimen"))
    if specimens is None:
        return
    assert sheet.mass_mg is not None, "should be refused"
    said = " ".join(str(warning.message) for warning in caught)
    for name, truth in sheet.mass_mg.items():
        assert is_same(specimens["mass_mg"][name], truth) or (not sheet.ordinary and f"'{name}'" in said), name
    if "mass_type" in specimens:
        assert set(specimens["mass_type"].dropna()) == {sheet.kind}
    if sheet.sample:
        assert specimens["sample"].to_dict() == sheet.sample


@pytest.mark.parametrize("sheet", SAMPLE_SHEETS, ids=lambda sheet: sheet.name)
def test_samples(sheet, tmp_path):
    samples = read_or_refuse(sheet, lambda: read_samples(sheet.write(tmp_path)).set_index("sample"))
    if samples is None:
        return
    assert samples["fraction"].to_dict() == pytest.approx(sheet.fraction, rel=1e-3)
    assert dict(samples.get("area_m2", {})) == pytest.approx(sheet.area_m2 or {}, rel=1e-3)
