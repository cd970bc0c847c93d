"""Renaming columns, reordering rows and changing units leave the estimates unchanged."""

import numpy as np
import pandas as pd
import pytest
from conftest import simulated_specimens
from hypothesis import given, settings
from hypothesis import strategies as st

import pybiomass as pb

ESTIMATES = ["pred_median", "pred_mean", "pred_lower", "pred_upper"]
TOLERANCE = 1e-4  # relative; the search for a mixed model's optimum stops within this
SPEEDS = ["speed_px_s", "speed_se_px_s", "speed_lower_px_s"]
FORMULAS = [
    "log({mass}) ~ log({area})",
    "log10({mass}) ~ log({area}) + I(log({area})^2) + {site}",
    "log({mass}) ~ log({area}) + (log({area}) | {taxon})",
    "log({mass}) ~ log({area}) + (1 | {taxon}) + (1 | {site})",
    "sqrt({mass}) ~ {area} + (1 | {site}/{taxon})",
    "{mass} ~ {area} + (1 | {taxon})",
]
NAMES = {"mass": "mass_mg", "area": "area_px", "taxon": "taxon", "site": "sample", "weight": "w"}

few_examples = settings(max_examples=15)
factors = st.sampled_from([1e-3, 0.02, 7.0, 1e3, 1e6])
column_names = st.text("abcXYZ_é ", min_size=1, max_size=8).filter(str.strip)


def tables():
    return st.builds(patchy_specimens, seed=st.integers(0, 1000), taxa=st.integers(3, 7), each=st.integers(12, 25))


def patchy_specimens(seed, taxa, each):
    """Simulated specimens, with rough, bounded and missing speeds, and some that were not weighed."""
    table = simulated_specimens(seed, taxa, each)
    rng = np.random.default_rng(seed)
    chance = rng.random(len(table))
    table["speed_se_px_s"] = table.speed_px_s * np.where(chance < 0.1, 0.3, 0.01)
    table["speed_lower_px_s"] = (0.8 * table.speed_px_s).where(chance > 0.92)
    table["speed_px_s"] = table.speed_px_s.mask(chance > 0.87)
    table["mass_mg"] = table.mass_mg.mask(rng.random(len(table)) < 0.15)
    table["w"] = rng.integers(1, 5, len(table))
    return table


@st.composite
def fits(draw):
    """Arguments of `fit`, with a place for each column's name."""
    return {
        "formula": draw(st.sampled_from([None, None, *FORMULAS])),
        "weights": draw(st.sampled_from([None, "{weight}"])),
        "robust": draw(st.sampled_from([False, False, False, True])),
    }


def estimates(table, options, names=NAMES, **more):
    quoted = {role: f"`{name}`" for role, name in names.items()}
    formula = options["formula"] and options["formula"].format(**quoted)
    weights = options["weights"] and options["weights"].format(**names)
    return pb.fit(table, formula, weights=weights, robust=options["robust"], **more).predict(table)


def assert_same(ours, expected, factor=1.0):
    size = expected.pred_median.abs().mean()
    np.testing.assert_allclose(ours[ESTIMATES] / factor, expected[ESTIMATES], rtol=TOLERANCE, atol=TOLERANCE * size)
    pd.testing.assert_frame_equal(ours.filter(like="flag_"), expected.filter(like="flag_"))


@few_examples
@given(tables(), fits(), st.lists(column_names, min_size=5, max_size=5, unique=True))
def test_renaming_columns(table, options, new_names):
    names = dict(zip(NAMES, new_names, strict=True))
    if options["formula"] is None:  # the default model finds these two by name
        names |= {"mass": "mass_mg", "site": "sample"}
    renamed = table.rename(columns={NAMES[role]: name for role, name in names.items()})
    size = None if options["formula"] else names["area"]
    assert_same(estimates(renamed, options, names, taxon=names["taxon"], size=size), estimates(table, options))


@few_examples
@given(tables(), fits(), st.integers(0, 1000))
def test_reordering_rows_and_columns(table, options, seed):
    shuffled = table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    assert_same(estimates(shuffled, options).sort_index(), estimates(table, options))


@few_examples
@given(tables(), fits(), factors, factors, factors, factors)
def test_changing_units(table, options, mass, area, speed, weight):
    converted = table.assign(mass_mg=table.mass_mg * mass, area_px=table.area_px * area, w=table.w * weight)
    converted[SPEEDS] = table[SPEEDS] * speed
    assert_same(estimates(converted, options), estimates(table, options), factor=mass)


@pytest.mark.parametrize("taxa", [1, 3])
def test_where_the_bends_are_centred_changes_no_mean(taxa):
    """Their centres are rounded to two digits, and so move a little with the units."""
    table = patchy_specimens(seed=28, taxa=taxa, each=36 // taxa)
    converted = table.assign(area_px=table.area_px * 0.02)
    converted[SPEEDS] = table[SPEEDS] * 7
    means = []
    for rows in (table, converted):
        with_new_taxon = pd.concat([rows, rows.assign(taxon="new", specimen="new " + rows.specimen)])
        means.append(pb.fit(rows).predict(with_new_taxon).pred_mean)
    np.testing.assert_allclose(*means, rtol=1e-7)


@settings(max_examples=2)
@given(tables(), st.integers(0, 1000))
def test_reordering_rows_changes_no_fold_and_no_total(table, seed):
    shuffled = table.sample(frac=1, random_state=seed)
    pd.testing.assert_frame_equal(pb.cross_validate(shuffled).sort_index(), pb.cross_validate(table), rtol=TOLERANCE)
    totals = [pb.totals(pb.fit(rows), rows, "sample", draws=2).biomass_mg for rows in (shuffled, table)]
    np.testing.assert_allclose(*totals, rtol=TOLERANCE)
