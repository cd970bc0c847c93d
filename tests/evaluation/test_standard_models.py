"""The standard models, on the same folds."""

import pytest

import pybiomass as pb


def test_the_true_model_ranks_first(specimens):
    table = pb.evaluate(specimens, specimens[["specimen", "area_px"]], draws=20)
    overall = table[table.taxon == "(all)"].set_index(["scheme", "model"]).r_squared_log
    assert overall["5-fold"].idxmax().endswith("area+speed")
    assert overall["5-fold", "mixed, area+speed"] > overall["taxon left out", "mixed, area+speed"]
    assert overall["5-fold", "pooled OLS, area, median frame"] == pytest.approx(overall["5-fold", "pooled OLS, area"])


def test_a_column_of_taxa_that_is_not_there_is_an_error(specimens):
    with pytest.raises(pb.InputError, match="no column 'genus'"):
        pb.evaluate(specimens, by="genus")
