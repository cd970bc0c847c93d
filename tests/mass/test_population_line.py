"""`predict` with only some of the random effects, and its confidence band."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.cli import main

MIXED = "log(mass_mg) ~ log(area_px) + (1 | taxon)"
ESTIMATES = ["pred_median", "pred_mean", "pred_lower", "pred_upper"]


@pytest.mark.parametrize("formula", [MIXED, None])
@pytest.mark.parametrize("re_form", ["NA", "~0", "~ 0", np.nan])
def test_with_no_effects_an_animal_is_as_one_of_an_unknown_group(specimens, formula, re_form):
    model = pb.fit(specimens, formula)
    unknown = model.predict(specimens[["area_px", "speed_px_s"]])
    found = model.predict(specimens, re_form=re_form)
    pd.testing.assert_frame_equal(found[ESTIMATES], unknown[ESTIMATES])
    assert not model.predict(specimens[["area_px"]], re_form=re_form).flag_new_taxon.any()


@pytest.mark.parametrize("options", [{}, {"robust": True}])
@pytest.mark.parametrize("formula", [MIXED, "log(mass_mg) ~ log(area_px)"])
def test_the_band_where_the_predictors_are_zero_is_the_intercepts_interval(specimens, formula, options):
    model = pb.fit(specimens, formula, **options)
    band = model.predict(pd.DataFrame({"area_px": [1.0]}), level=0.9, re_form="NA", interval="confidence")
    expected = model.tidy(level=0.9).loc[0, ["estimate", "conf_low", "conf_high"]]
    assert list(np.log(band.loc[0, ["pred_median", "pred_lower", "pred_upper"]].astype(float))) == pytest.approx(
        list(expected)
    )


def test_the_default_models_band_lies_within_its_interval(specimens):
    specimens.loc[:9, "speed_px_s"] = np.nan
    model = pb.fit(specimens)
    animal = model.predict(specimens)
    band = model.predict(specimens, interval="confidence")
    assert (animal.pred_lower < band.pred_lower).all()
    assert (band.pred_lower < band.pred_median).all()
    limits = ["pred_lower", "pred_upper"]
    pd.testing.assert_frame_equal(band.drop(columns=limits), animal.drop(columns=limits))


def test_the_default_model_keeps_a_taxons_height_and_slope_together(specimens):
    model = pb.fit(specimens.drop(columns="sample"))
    with pytest.raises(pb.InputError, match=r"Write '\(log\(area_px\) \| taxon\)'"):
        model.predict(specimens, re_form="~(1 | taxon)")
    found = model.predict(specimens, re_form="~(log(area_px) | taxon)")
    assert list(found.pred_median) == list(model.predict(specimens).pred_median)


@pytest.mark.parametrize("re_form", [True, "taxon", "~ area_px + (1 | taxon)", "~(1 | sample)", "~(area_px | taxon)"])
def test_effects_that_the_model_lacks_are_refused(specimens, re_form):
    with pytest.raises(pb.InputError, match="`re_form`"):
        pb.fit(specimens, MIXED).predict(specimens, re_form=re_form)


@pytest.mark.parametrize("options", [{"re_form": "NA"}, {"interval": "confidence"}, {"allow_new_levels": False}])
def test_other_kinds_of_model_refuse(specimens, options):
    model = pb.recalibrate(pb.fit(specimens[:100], MIXED), specimens[100:])
    with pytest.raises(pb.InputError, match="kind"):
        model.predict(specimens, **options)


def test_the_command_line_gives_the_same_band(specimens, tmp_path):
    model = pb.fit(specimens)
    model.save(tmp_path / "model.pbm")
    sizes = pd.DataFrame({"area_px": [2000.0, 8000.0]})
    sizes.to_csv(tmp_path / "sizes.csv", index=False)
    files = [str(tmp_path / "model.pbm"), str(tmp_path / "sizes.csv"), "--out", str(tmp_path / "band.csv")]
    main(["predict", *files, "--re-form", "NA", "--interval", "confidence", "--no-new-levels"])
    expected = model.predict(sizes, re_form="NA", interval="confidence")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "band.csv")[ESTIMATES], expected[ESTIMATES], rtol=1e-4)
