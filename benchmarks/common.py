"""What the benchmarks share. Importing it hides data warnings, of which real and faulty data give many."""

import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import pybiomass as pb

warnings.simplefilter("ignore", pb.DataWarning)

SAMPLES = 50  # that the simulated animals are spread over

PEAK_MEMORY_PROGRAM = """
import sys
sys.path[0] = {folder!r}
from common import *
{code}
print(own_peak_kb())
"""


def chosen_parts(parts):
    """The functions among `parts` that the script's arguments name, or all of them."""
    names = sys.argv[1:] or list(parts)
    for name in names:
        if name not in parts:
            raise SystemExit(f"There is no part '{name}'. Choose from: {', '.join(parts)}.")
    return [parts[name] for name in names]


def seconds(*works, repeats=3):
    """The least time of each work. They take turns, so that a busy moment does not fall on one alone."""
    times = np.zeros((repeats, len(works)))
    for repeat in range(repeats):
        for index, work in enumerate(works):
            start = time.perf_counter()
            work()
            times[repeat, index] = time.perf_counter() - start
    return times.min(axis=0)


def seconds_once(work):
    """The time of a work that is too slow to repeat, or that would not be the same again."""
    [took] = seconds(work, repeats=1)
    return took


def peak_mb(code):
    """The peak memory of a new Python process that runs `code`, which may use the names of this module."""
    program = PEAK_MEMORY_PROGRAM.format(folder=str(Path(__file__).parent), code=code)
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    last_line = printed.splitlines()[-1]
    return int(last_line) / 1000


def own_peak_kb():
    """The most memory that this process has held. Only Linux reports it so."""
    for line in Path("/proc/self/status").read_text().splitlines():
        if line.startswith("VmHWM:"):
            _, kilobytes, _ = line.split()
            return int(kilobytes)
    raise OSError("The peak memory is not reported.")


def rscript(code, *arguments):
    """The numbers that some R code prints."""
    printed = subprocess.check_output(["Rscript", "-e", code, *map(str, arguments)])
    return np.array(printed.split(), float)


def run_command(*arguments, timeout=None):
    """Run the command line in a new process, which is killed after `timeout` seconds."""
    line = [sys.executable, "-m", "pybiomass", *map(str, arguments)]
    finished = subprocess.run(line, capture_output=True, text=True, timeout=timeout)
    if finished.returncode:
        raise RuntimeError(f"{' '.join(line)} failed:\n{finished.stderr}")


def mdape(estimates, truth):
    """The median absolute error of `pred_median`, as a share of the truth."""
    return (estimates.pred_median / truth - 1).abs().median()


def animals(count, taxa=20, seed=0, weighed=None):
    """A simulated specimens table, in which each taxon has its own intercept and slope.

    Only the first `weighed` animals have a mass, if that is given.
    """
    rng = np.random.default_rng(seed)
    taxon = rng.integers(taxa, size=count)
    log_size = rng.normal(0, 0.7, count)
    log_speed = 6 + 0.4 * log_size + rng.normal(0, 0.4, count)
    intercepts = rng.normal(0, 0.5, taxa)
    slopes = rng.normal(0, 0.12, taxa)
    taxon_effect = intercepts[taxon] + slopes[taxon] * log_size
    mass = np.exp(-5 + log_size + 0.6 * log_speed + taxon_effect + rng.normal(0, 0.3, count))
    if weighed is not None:
        mass[weighed:] = np.nan

    names = pd.DataFrame({"specimen": np.arange(count), "taxon": taxon, "sample": rng.integers(SAMPLES, size=count)})
    return names.astype("str").assign(area_px=np.exp(9 + log_size), speed_px_s=np.exp(log_speed), mass_mg=mass)
