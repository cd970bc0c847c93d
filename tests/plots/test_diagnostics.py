"""Figures of a fitted model, on tables whose fits can be worked by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pybiomass as pb
from pybiomass.plots import diagnostics
from pybiomass.plots.style import BLUE, ORANGE

# The residuals sum to zero and are uncorrelated with log area, so least squares finds log mass = log area - 1.
LOG_AREA = np.array([1.0, 2, 3, 4, 5])
RESIDUALS = np.array([0.1, -0.3, 0.2, 0.1, -0.1])
FITTED = LOG_AREA - 1
LEVERAGE = 1 / 5 + (LOG_AREA - 3) ** 2 / 10
SIGMA = np.sqrt(0.16 / 3)
STANDARDISED = RESIDUALS / (SIGMA * np.sqrt(1 - LEVERAGE))
FORMULA = "log10(mass_mg) ~ log10(area_px)"


def animals(height=0.0, **columns):
    return pd.DataFrame({"area_px": 10**LOG_AREA, "mass_mg": 10 ** (FITTED + RESIDUALS + height), **columns})


def close(found, expected):
    assert_allclose(np.asarray(found, float), expected, atol=1e-4)


@pytest.fixture(scope="module")
def line():
    return pb.fit(animals(), FORMULA)


@pytest.fixture(scope="module")
def three_taxa():
    """The same five animals, with log masses raised by 2 for ants, 0 for bees and 1 for crabs."""
    taxa = [animals(2, taxon="ant"), animals(0, taxon="bee"), animals(1, taxon="crab")]
    return pd.concat(taxa, ignore_index=True)


def test_fit(build, line):
    figure = build(line.plot("fit"))
    close(figure.xy("point"), np.column_stack([LOG_AREA, FITTED + RESIDUALS]))
    x, y = figure.xy("line").T
    close([x.min(), x.max()], [1, 5])
    close(y, x - 1)
    assert figure.titles == ("area (px)", "mass (mg)")


def test_residuals(build, line):
    figure = build(line.plot("residuals"))
    close(figure.xy(), np.column_stack([FITTED, RESIDUALS]))
    close(figure.layer("hline")["yintercept"], [0])
    assert figure.layers("line") == []  # five points are too few for a trend
    assert figure.titles == ("fitted log10(mass_mg)", "residual")


def test_qq(build, line):
    figure = build(line.plot("qq"))
    ranks = np.array([4, 1, 5, 3, 2])
    close(figure.xy(), np.column_stack([stats.norm.ppf((ranks - 0.5) / 5), STANDARDISED]))
    close(figure.layer("abline")[["intercept", "slope"]], [[0, 1]])
    assert figure.titles == ("normal quantile", "standardised residual")


def test_scale_location(build, line):
    figure = build(line.plot("scale_location"))
    close(figure.xy(), np.column_stack([FITTED, np.sqrt(abs(STANDARDISED))]))
    assert figure.titles == ("fitted log10(mass_mg)", "√|standardised residual|")


def test_leverage(build, line):
    figure = build(line.plot("leverage"))
    points, rings = figure.layers("point")
    close(points[["x", "y"]], np.column_stack([LEVERAGE, STANDARDISED]))
    # Only the second animal has a Cook's distance over 0.5: it is 2.41 × 0.3 / 0.7 / 2, or 0.52.
    close(rings[["x", "y"]], [[0.3, STANDARDISED[1]]])
    assert figure.caption == "Ringed: Cook's distance over 0.5"
    assert figure.titles == ("leverage", "standardised residual")


def test_no_ring_where_no_animal_is_influential(build):
    figure = build(pb.fit(pd.concat([animals()] * 4, ignore_index=True), FORMULA).plot("leverage"))
    close(figure.layer("point")["x"], np.tile(LEVERAGE / 4, 4))
    assert figure.caption is None


def test_the_trend_joins_the_means_of_slices_of_twenty(build):
    fitted = np.arange(60.0)[::-1]
    rows = pd.DataFrame({"fitted": fitted, "resid": fitted // 20})
    close(build(diagnostics.residuals_figure(rows, None, "y")).xy("line"), [[9.5, 0], [29.5, 1], [49.5, 2]])


def test_observed_against_fitted(build):
    rows = pd.DataFrame({"fitted": [1.0, 2.0], "resid": [0.5, -0.25]})
    figure = build(diagnostics.observed_figure(rows, None, "log(mass_mg)"))
    close(figure.xy(), [[1, 1.5], [2, 1.75]])
    close(figure.layer("abline")[["intercept", "slope"]], [[0, 1]])
    assert figure.titles == ("fitted log(mass_mg)", "observed log(mass_mg)")


def test_each_taxons_line_has_the_colour_of_its_points(build, three_taxa):
    figure = build(pb.fit(three_taxa, FORMULA, by="taxon").plot("fit"))
    points = figure.layer("point")
    lines = figure.layer("line")
    for colour, intercept in ((BLUE, 1), (ORANGE, -1)):
        close(points["y"][points["color"] == colour], LOG_AREA + intercept + RESIDUALS)
        own = lines[lines["color"] == colour]
        close([own["x"].min(), own["x"].max()], [1, 5])
        close(own["y"], own["x"] + intercept)


def test_taxa_with_their_own_lines(build, three_taxa):
    figure = build(pb.fit(three_taxa, FORMULA, by="taxon").plot("taxa"))
    assert figure.panels("term") == ["height at the mean", "log10(area_px)"]
    assert figure.ticks("y") == ["bee", "crab", "ant"]
    heights = figure.layer("point").query("PANEL == 1").sort_values("y")["x"]
    close(heights, [2, 3, 4])
    close(figure.layer("point").query("PANEL == 2")["x"], [1, 1, 1])

    margin = stats.t.ppf(0.975, 3) * SIGMA / np.sqrt(5)
    limits = figure.layer("segment").query("PANEL == 1").sort_values("y")[["x", "xend"]]
    close(limits, np.column_stack([heights - margin, heights + margin]))
    assert figure.titles == ("coefficient, with its 95% interval", "")


def test_taxa_of_a_mixed_model_are_shrunk_towards_their_mean(build, three_taxa):
    figure = build(pb.fit(three_taxa, f"{FORMULA} + (1 | taxon)").plot("taxa"))
    # The design is balanced, so the shrinkage is the mean square within taxa over that between them.
    kept = 1 - (3 * 0.16 / 11) / 5
    assert figure.ticks("y") == ["bee", "crab", "ant"]
    close(figure.layer("point").sort_values("y")["x"], [3 - kept, 3, 3 + kept])


def test_of_many_levels_only_the_ends_are_drawn(build):
    effects = pd.DataFrame(
        {"level": range(70), "term": "height", "estimate": range(70), "conf_low": 0, "conf_high": 70}
    )
    figure = build(diagnostics.effects_figure(effects))
    assert figure.ticks("y") == [str(level) for level in [*range(30), *range(40, 70)]]
    assert figure.caption == "The lowest and highest 30 of 70"


def test_all_gives_the_kinds_that_apply(line, three_taxa):
    kinds = ["fit", "residuals", "qq", "scale_location", "leverage"]
    assert list(line.plot("all")) == kinds
    assert list(pb.fit(three_taxa, FORMULA, by="taxon").plot("all")) == [*kinds, "taxa"]


def test_a_recalibrated_model_draws_the_animals_that_it_was_recalibrated_on(build, line):
    model = pb.recalibrate(line, animals(height=1))
    rows = model.augment()
    figures = model.plot("all")
    assert list(figures) == ["fit", "residuals", "qq", "scale_location"]
    close(build(figures["fit"]).xy(), np.column_stack([rows.fitted, np.log(10) * (FITTED + RESIDUALS + 1)]))
    close(build(figures["residuals"]).xy(), rows[["fitted", "resid"]])
