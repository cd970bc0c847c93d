"""Ranking fits to one table."""

import numpy as np
import pytest
from conftest import repeated_individuals

import pybiomass as pb

LINE = "log(mass_mg) ~ log(area_px)"
BY_INDIVIDUAL = f"{LINE} + (1 | individual)"


def test_models_are_refitted_by_maximum_likelihood_on_common_rows(specimens):
    specimens.loc[:4, "speed_px_s"] = np.nan
    models = {
        "line": pb.fit(specimens, method="ols", speed=False),
        "area": pb.fit(specimens, f"{LINE} + (1 | taxon)"),
        "both": pb.fit(specimens, f"{LINE} + log(speed_px_s) + (1 | taxon)"),
    }
    with pytest.warns(pb.DataWarning, match="145 rows"):
        table = pb.compare_models(models).set_index("model")
    assert list(table.index) == ["both", "area", "line"]
    assert list(table.lrt_against[:2]) == ["area", "line"]
    assert table.aic["area"] == pytest.approx(pb.fit(specimens[5:], table.formula["area"], reml=False).glance().aic[0])
    assert table.cv_mdape.is_monotonic_increasing


def test_the_default_model_is_ranked_but_not_tested(specimens):
    models = {"area": pb.fit(specimens, speed=False), "both": pb.fit(specimens), "line": pb.fit(specimens, LINE)}
    table = pb.compare_models(models, folds=0).set_index("model")
    assert list(table.index) == ["both", "area", "line"]
    assert table.lrt_p_value.isna().all()


def test_another_response_cannot_be_compared(specimens):
    with pytest.raises(pb.InputError, match="another response"):
        pb.compare_models(pb.fit(specimens, LINE), pb.fit(specimens, "mass_mg ~ area_px"))


def test_split_is_any_column_of_the_fitted_table(specimens):
    specimens["cage"] = np.arange(len(specimens)) % 10
    formula = f"{LINE} + (1 | taxon)"
    table = pb.compare_models(pb.fit(specimens, formula), pb.fit(specimens, LINE), split="cage").set_index("formula")
    expected = pb.metrics(pb.cross_validate(specimens, formula, split="cage")).mdape[0]
    assert table.cv_mdape[formula] == pytest.approx(expected)


def test_the_split_of_the_fit_is_the_default_and_is_saved(tmp_path):
    table = repeated_individuals()
    pb.fit(table, BY_INDIVIDUAL, split="individual").save(tmp_path / "split.pbm")
    pb.fit(table, LINE).save(tmp_path / "line.pbm")
    line = pb.load(tmp_path / "line.pbm")
    honest = pb.compare_models(pb.load(tmp_path / "split.pbm"), line).cv_mdape[0]
    assert honest > 2 * pb.compare_models(pb.fit(table, BY_INDIVIDUAL), line).cv_mdape[0]
    with pytest.raises(pb.InputError, match="give `split` to `fit`"):
        pb.compare_models(line, line, split="individual")


def test_nested_lines_are_compared_by_f(specimens):
    larger = pb.fit(specimens, f"{LINE} + taxon")
    mixed = pb.fit(specimens, f"{LINE} + (1 | taxon)")
    models = {"line": pb.fit(specimens, LINE), "taxa": larger, "mixed": mixed}
    table = pb.compare_models(models, folds=0).set_index("model")
    expected = larger.anova().set_index("term").loc["taxon"]
    found = table.loc["taxa", ["lrt_statistic", "lrt_df", "lrt_den_df", "lrt_p_value"]]
    assert list(found) == pytest.approx(list(expected[["statistic", "num_df", "den_df", "p_value"]]), rel=1e-8, abs=0)
    assert list(table.lrt_distribution[["taxa", "mixed"]]) == ["F", "Chisq"]
