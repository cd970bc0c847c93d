"""The Methods paragraph is true of the run that it describes."""

import html
import re
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import one_in, repeated_individuals

import pybiomass as pb
from pybiomass.reporting import blocks
from pybiomass.stats.mixed import statsmodels_model

LINE = "log(mass_mg) ~ log(area_px)"
STATSMODELS = f"statsmodels {version('statsmodels')}"


@pytest.fixture
def report(tmp_path, monkeypatch):
    """The words of a report, whose figures are not drawn."""
    blank = blocks.render(pb.plot_masses(pd.DataFrame({"mass_mg": [1.0, 2.0]})), dpi=10)
    monkeypatch.setattr(blocks, "render", lambda figure, dpi: blank)

    def words(model, specimens, **options):
        page = pb.report(model, specimens, tmp_path / "report.html", **options).read_text("utf-8")
        return html.unescape(re.sub(r"<[^>]+>", " ", page))

    return words


@pytest.fixture
def methods(report):
    def paragraph(model, specimens, **options):
        words = report(model, specimens, **options)
        return words[words.index("Masses were estimated") :]

    return paragraph


def half_weighed(specimens):
    return specimens.assign(mass_mg=specimens.mass_mg.where(specimens.index % 2 == 0))


def assert_says(paragraph, true=(), false=()):
    assert [words for words in true if words not in paragraph] == []
    assert [words for words in false if words in paragraph] == []


def test_a_whole_run_on_the_device(methods, export, frames):
    specimens = pb.summarize(frames, export / "weights.csv")
    assert_says(
        methods(pb.fit(specimens), specimens, samples=export / "samples.csv"),
        true=[
            "BIODISCOVER",
            "scikit-image",
            "sinking speed",
            f"{STATSMODELS} (Seabold and Perktold 2010) confirmed",
            "95% intervals",
            "area sampled",
            "Journal of Statistical Software 67",
        ],
        false=["photograph", "another"],
    )


def test_a_table_of_lengths_claims_no_device_and_no_images(methods, specimens):
    table = half_weighed(specimens).rename(columns={"area_px": "length_mm"})
    assert_says(
        methods(pb.fit(table, "log(mass_mg) ~ log(length_mm)"), table),
        true=["log(length_mm)", f"by least squares, with {STATSMODELS}", "75 weighed animals by", "log transform"],
        false=["BIODISCOVER", "scikit-image", "area", "speed", "Bates", "ethanol"],
    )


def test_statsmodels_is_not_credited_where_it_did_nothing(methods, specimens, monkeypatch):
    monkeypatch.setattr(statsmodels_model, "_MOST_DENSE_CELLS", 0)  # as for a large table, which SciPy checks
    crossed = pb.fit(specimens, f"{LINE} + (1 | taxon) + (1 | sample)")
    assert_says(methods(crossed, specimens), true=["minimised the profiled deviance"], false=["statsmodels"])
    released = pb.load(Path(__file__).parents[1] / "models" / "format-1" / "formula.pbm")
    assert_says(
        methods(released, specimens), true=["pybiomass 0.1.0 minimised", "another data set"], false=["statsmodels"]
    )


@pytest.mark.parametrize(
    ("log_base", "sd", "true", "false"),
    [
        ("none", np.nan, ["mass = a × area_px^b", "has no interval"], ["ln(mass)", "95%", "transform", "statsmodels"]),
        ("10", 0.1, ["log10(mass) = a + b × log10(area_px)", "95% intervals", "log transform"], ["^b", "no interval"]),
    ],
)
def test_an_equation_is_given_in_its_own_form(report, specimens, log_base, sd, true, false):
    equations = pd.DataFrame({"taxon": specimens.taxon.unique(), "a": 0.001, "b": 1.0, "predictor": "area_px"})
    model = pb.from_equations(equations.assign(log_base=log_base, residual_sd=sd))
    words = report(model, specimens.drop(columns="mass_mg"))
    assert_says(words[words.index("Masses were estimated") :], true, [*false, "weighed animals"])
    assert model.glance().formula[0] == true[0]


def test_totals_of_weights_alone_claim_no_intervals(methods, specimens):
    whole_samples = pd.DataFrame({"sample": list("ABC")})
    assert_says(
        methods(pb.fit(specimens), specimens, samples=whole_samples),
        true=["sums of the animals' weights"],
        false=["draws", "subsampling", "area sampled", "transform", "no sinking speed"],
    )


def test_an_untransformed_response_claims_no_correction(methods, specimens):
    table = half_weighed(specimens)
    assert_says(methods(pb.fit(table, "mass_mg ~ area_px"), table), true=["95% intervals"], false=["transform"])


def test_a_recalibrated_model_came_from_another_device_and_was_tested_on_this_one(methods, specimens):
    here = specimens.assign(area_px=2 * specimens.area_px, mass_mg=1.01 * specimens.mass_mg.where(specimens.index < 6))
    assert_says(
        methods(pb.recalibrate(pb.fit(specimens), here), here),
        true=[
            "150 weighed animals of another data set",
            "made for another device",
            "recalibrated on 6 animals",
            "each specimen was left out",
        ],
        false=["weighed on another device"],
    )


@pytest.mark.parametrize("given_to", one_in(2, ["fit", "report", "report of a saved model"]))
def test_the_accuracy_follows_split(report, tmp_path, given_to):
    table = repeated_individuals().assign(animal=lambda rows: rows.individual)
    formula = f"{LINE} + (1 | individual)"
    true = pb.metrics(pb.cross_validate(table, formula, split="animal")).mdape[0]
    assert true > 2 * pb.metrics(pb.cross_validate(table, formula)).mdape[0]

    model = pb.fit(table, formula, split="animal" if given_to == "fit" else None)
    if given_to == "report of a saved model":
        model.save(tmp_path / "model.pbm")
        model = pb.load(tmp_path / "model.pbm")
    words = report(model, table, split=None if given_to == "fit" else "animal")
    assert_says(words, true=[f"typically {true:.0%} off", "split by animal"])
