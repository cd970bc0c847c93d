import io
import os
import shutil
import subprocess
from pathlib import Path

import browser
import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers
from PIL import Image

import pybiomass as pb

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def same_examples():
    """Hypothesis also draws constants from whichever of our modules are loaded, and has no setting against that."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(providers, "is_local_module_file", lambda _: False)
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give each file to one worker, and all that use `devices` to the same one, so that fixtures are made once."""
    with_devices = {item.path for item in items if "devices" in item.fixturenames}
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            group = "devices" if item.path in with_devices else f"{item.path.parent.name}-{item.path.stem}"
            item.add_marker(pytest.mark.xdist_group(group))


def one_in(count, cases):
    """Cases for `parametrize`. The first of each `count` is always tried, and the others with the slow tests."""
    return [
        pytest.param(*(case if isinstance(case, tuple) else [case]), marks=pytest.mark.slow if number % count else ())
        for number, case in enumerate(cases)
    ]


def need(found, what):
    """Skip a test that lacks a tool. Under CI that is a failure."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not available")
    return found


def find_r():
    return need(not os.environ.get("PYBIOMASS_TEST_NO_R") and shutil.which("Rscript"), "R")


@pytest.fixture(scope="module")
def chromium():
    """It is not kept for the whole session, because Playwright holds the thread's event loop while it runs."""
    with browser.launched(need(browser.find_chromium(), "Chromium")) as running:
        yield running


@pytest.fixture
def tab(chromium):
    """A tab of Chromium, as Playwright's `Page`."""
    with browser.new_tab(chromium) as opened:
        yield opened


@pytest.fixture(scope="module", autouse=True)
def blank_report_figures(request):
    """Drawing is most of a report's time. So its figures are defined everywhere, but drawn only in tests/reporting."""
    blank = io.BytesIO()
    Image.new("RGB", (6, 4)).save(blank, "png")
    with pytest.MonkeyPatch.context() as monkeypatch:
        if request.path.parent.name != "reporting":
            monkeypatch.setattr("pybiomass.reporting.blocks.render", lambda *_, **__: blank.getvalue())
        yield


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("PYBIOMASS_TEST_DATA"):
        pytest.skip("PYBIOMASS_TEST_DATA does not name the folder of real data")
    return Path(os.environ["PYBIOMASS_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def lake(real_data):
    table = pd.read_csv(real_data / "lake-invertebrates" / "length_mass_data_archive.csv")
    return table.query("no_ind == 1 and BD == 'BL' and M_type == 'DM'")


@pytest.fixture(scope="session")
def shrimp(real_data):
    """Frames and specimens. Each photograph is a specimen."""
    labels = pd.read_csv(real_data / "shrimp" / "labels.csv")
    frames = pb.measure(
        labels.assign(path=[str(real_data / "shrimp" / n) for n in labels.image], specimen=labels.image)
    )
    return frames, pb.summarize(frames)


def simulate_uncompressed(folder, specimens, **options):
    """`simulate`, with PNG files that hold the same pixels and are four times as quick to write and to read."""
    encode = cv2.imencode
    uncompressed = [cv2.IMWRITE_PNG_COMPRESSION, 0, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(cv2, "imencode", lambda suffix, image: encode(suffix, image, uncompressed))
        return pb.simulate(folder, specimens, **options)


@pytest.fixture(scope="session")
def devices(tmp_path_factory):
    """Frames and specimens of two simulated devices, with every animal weighed."""
    found = []
    for background, count in (("steel", 90), ("violet", 25)):
        folder = tmp_path_factory.mktemp(background)
        simulate_uncompressed(
            folder, count, background=background, frame_gap_s=0.5, weighed=1, faults=False, seed=count
        )
        frames = pb.measure(folder)
        found.append((frames, pb.summarize(frames, folder / "weights.csv")))
    return found


def log_width(predicted):
    return np.log(predicted.pred_upper / predicted.pred_lower).to_numpy()


def mdape(predicted, truth=None):
    return (predicted.pred_median / (predicted.observed if truth is None else truth) - 1).abs().median()


@pytest.fixture(scope="session")
def rscript():
    """Run an R script, given as a file or as text, and return what it printed."""
    program = find_r()

    def run(script, *arguments):
        start = [str(script)] if isinstance(script, Path) else ["-e", script]
        done = subprocess.run([program, *start, *map(str, arguments)], capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    """A small simulated export with images and faults. Tests must not change it."""
    folder = tmp_path_factory.mktemp("export") / "räkor #1"
    simulate_uncompressed(folder, 40, frame_gap_s=0.25, weighed=0.8, seed=3)
    return folder


@pytest.fixture(scope="session")
def frames(export):
    return pb.measure(export)


def simulated_specimens(seed=0, taxa=5, each=30, sd=0.3):
    """log(mass) = -14 + 1.0 log(area) + 0.6 log(speed), with an intercept and a slope for each taxon."""
    rng = np.random.default_rng(seed)
    taxon = np.repeat(np.arange(taxa), each)
    size = rng.normal(0, 0.7, len(taxon))
    speed = 6 + 0.4 * size + rng.normal(0, 0.4, len(taxon))
    own = rng.normal(0, 0.5, taxa)[taxon] + rng.normal(0, 0.12, taxa)[taxon] * size
    return pd.DataFrame(
        {
            "specimen": [f"{number:03}" for number in range(len(taxon))],
            "taxon": [f"taxon {code}" for code in taxon],
            "sample": rng.choice(["A", "B", "C"], len(taxon)),
            "area_px": np.exp(9 + size),
            "speed_px_s": np.exp(speed),
            "mass_mg": np.exp(-14 + (9 + size) + 0.6 * speed + own + rng.normal(0, sd, len(taxon))),
        }
    )


def repeated_individuals():
    """40 simulated individuals, each measured and weighed four times with little error."""
    individuals = simulated_specimens(taxa=1, each=40, sd=0.5).rename(columns={"specimen": "individual"})
    table = individuals.loc[individuals.index.repeat(4), ["individual", "area_px", "mass_mg"]].reset_index(drop=True)
    noise = np.exp(np.random.default_rng(0).normal(0, 0.05, len(table)))
    return table.assign(specimen=[f"{number:03}" for number in table.index], mass_mg=table.mass_mg * noise)


@pytest.fixture
def specimens():
    return simulated_specimens()
