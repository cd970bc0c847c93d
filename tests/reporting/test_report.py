"""The report and the figures."""

import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from conftest import simulated_specimens
from PIL import Image

import pybiomass as pb

HOSTILE = ["<script>document.title='run'</script>", "$\\frac{$ {{7*7}}", '"><img src=x onerror=alert(1)>']


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = set()
        self.links = []
        self.text = ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_report_in_a_browser(export, frames, tmp_path, tab):
    specimens = pb.summarize(frames, export / "weights.csv")
    specimens["taxon"] = specimens.taxon.replace(["Araneae", "Diptera", "Hemiptera"], HOSTILE)
    model = pb.fit(specimens)
    path = pb.report(
        model, specimens, tmp_path / "r #1.html", frames=frames, samples=export / "samples.csv", title=HOSTILE[2]
    )
    tab.goto(path.as_uri())
    page = Page(tab.content())
    assert "script" not in page.tags
    assert all(link.startswith(("data:image/", "#")) for link in page.links)
    assert all(name in page.text for name in HOSTILE)
    densities = pb.totals(model, specimens, "sample", samples=export / "samples.csv").biomass_mg_m2
    assert float(re.search(r"to ([\d.]+) mg/m²", page.text)[1]) == pytest.approx(densities.max(), rel=0.005)
    assert "Simulated data" in page.text
    assert sum(link.startswith("data:image/jpeg") for link in page.links) > 0


@pytest.mark.parametrize(
    "kind", ["tiny", "by", "equations", "no predictor", pytest.param("many taxa", marks=pytest.mark.slow)]
)
def test_any_model_has_a_report(tmp_path, kind):
    table = simulated_specimens(taxa=100, each=6) if kind == "many taxa" else simulated_specimens()
    equation = {"taxon": ["taxon 0"], "a": -10, "b": 1, "log_base": "e", "predictor": "area_px"}
    model = {
        "tiny": lambda: pb.fit(table[:3]),
        "by": lambda: pb.fit(table, method="ols", by="taxon"),
        "equations": lambda: pb.from_equations(pd.DataFrame(equation)),
        "no predictor": lambda: pb.fit(table, "sqrt(mass_mg) ~ sample + (1 | taxon)"),
        "many taxa": lambda: pb.fit(table),
    }[kind]()
    path = pb.report(model, table.drop(columns="mass_mg"), tmp_path / "r.html")
    text = Page(path.read_text("utf-8")).text
    assert "How far to trust it" in text
    assert not re.search(r"\b(nan|None|inf|<NA>)\b", text)
    assert path.stat().st_size < 5e6


def test_every_figure_draws_and_saves(specimens, frames, tmp_path):
    model = pb.fit(specimens)
    held_out = pb.cross_validate(specimens)
    figures = [
        pb.plot_masses(specimens),
        pb.plot_predictors(specimens),
        pb.plot_predictions(held_out, residuals=True),
        pb.plot_models(pb.evaluate(specimens, draws=20), "mae"),
        pb.plot_learning_curve(pb.learning_curve(specimens, sizes=[20, 60], repeats=2)),
        pb.plot_track(frames, "sim0003"),
        pb.plot_totals(pb.totals(model, specimens, ["sample", "taxon"], use_weights=False)),
    ]
    for figure in figures:
        pb.save_figure(figure, tmp_path / "f.png", dpi=60)
        assert np.asarray(Image.open(tmp_path / "f.png").convert("L")).std() > 10
    for suffix, start in ((".svg", b"<?xml"), (".pdf", b"%PDF")):
        pb.save_figure(model.plot(), tmp_path / f"f{suffix}")
        assert (tmp_path / f"f{suffix}").read_bytes().startswith(start)
    assert (model.plot().labels.x, model.plot().labels.y) == ("area (px)", "mass (mg)")
