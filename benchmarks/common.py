"""What the benchmarks share."""

import subprocess
import sys
import time
import warnings

import numpy as np
import pandas as pd

import pybiomass as pb

warnings.simplefilter("ignore", pb.DataWarning)


def seconds(*works, repeats=3):
    """The least time of each work. They take turns, so that a busy moment does not fall on one alone."""
    times = np.zeros((repeats, len(works)))
    for repeat, index in np.ndindex(times.shape):
        start = time.perf_counter()
        works[index]()
        times[repeat, index] = time.perf_counter() - start
    return times.min(axis=0)


def peak_mb(code):
    """The peak memory of a new Python process that runs `code` (Linux)."""
    report = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    program = f"import sys; sys.path[0] = {sys.path[0]!r}\nfrom common import *\n{code}\n{report}"
    return int(subprocess.check_output([sys.executable, "-c", program]).split()[-1]) / 1000


def rscript(code, *arguments):
    """The numbers that some R code prints."""
    return np.array(subprocess.check_output(["Rscript", "-e", code, *map(str, arguments)]).split(), float)


def animals(count, taxa=20, seed=0, weighed=None):
    """A simulated specimens table."""
    rng = np.random.default_rng(seed)
    taxon, size = rng.integers(taxa, size=count), rng.normal(0, 0.7, count)
    speed = 6 + 0.4 * size + rng.normal(0, 0.4, count)
    own = rng.normal(0, 0.5, taxa)[taxon] + rng.normal(0, 0.12, taxa)[taxon] * size
    mass = np.exp(-5 + size + 0.6 * speed + own + rng.normal(0, 0.3, count))
    table = pd.DataFrame({"specimen": np.arange(count), "taxon": taxon, "sample": rng.integers(50, size=count)})
    mass = np.where(np.arange(count) < (weighed or count), mass, np.nan)
    return table.astype("str").assign(area_px=np.exp(9 + size), speed_px_s=np.exp(speed), mass_mg=mass)
