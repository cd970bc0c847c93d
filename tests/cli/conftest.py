import shlex
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.cli import main

STORED_MODELS = Path(__file__).parents[1] / "models" / "format-1"


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(export, tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder. In it, EXPORT and STORED stand for the export and the stored models."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        words = [
            word.replace("EXPORT", str(export)).replace("STORED", str(STORED_MODELS)) for word in shlex.split(line)
        ]
        status = main(words)
        return Finished(status, *capsys.readouterr())

    return run


@pytest.fixture
def succeed(cli):
    """Run a command line that must succeed, and return what it printed."""

    def run(line):
        finished = cli(line)
        assert finished.status == 0, finished.err
        return finished.out

    return run


@pytest.fixture(scope="session")
def quadrats():
    """40 quadrats from 8 sites, with a feature in place of the photographs."""
    rng = np.random.default_rng(0)
    feature = rng.normal(size=40)
    return pd.DataFrame(
        {
            "path": [f"{number:02}.png" for number in range(40)],
            "site": list("abcdefgh") * 5,
            "feature_1": feature,
            "green_g": (6 + feature + rng.normal(0, 0.3, 40)) ** 2,
            "dead_g": (4 - feature + rng.normal(0, 0.3, 40)) ** 2,
        }
    )


@pytest.fixture
def tables(specimens, quadrats, tmp_path):
    """Put specimens.csv, frames.csv and quadrats.csv in the folder of `cli`. No image is named in the frames."""
    frames = pd.concat([specimens.assign(area_px=specimens.area_px * factor) for factor in (0.5, 2, 4)])
    pb.write_table(specimens, tmp_path / "specimens.csv")
    pb.write_table(frames[["specimen", "area_px"]], tmp_path / "frames.csv")
    pb.write_table(quadrats, tmp_path / "quadrats.csv")
