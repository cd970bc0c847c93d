"""Runs that are killed or repeated, a table of 1.2 million rows, and the start of the command line. All simulated.

Usage: python benchmarks/resuming.py [kills] [repeat] [table] [start]   (all by default)
"""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import animals, chosen_parts, run_command, seconds, seconds_once

import pybiomass as pb

SPECIMENS = 150
KILLS = 20
LARGE_TABLE_ROWS = 1_200_000
REPORTED_TABLES = [  # arguments of `animals`
    {"count": 1000, "taxa": 20, "weighed": 600},
    {"count": 50_000, "taxa": 100, "weighed": 2000},
]


def simulated_export(folder):
    export = folder / "export"
    pb.simulate(export, SPECIMENS, seed=31)
    return export


def kills(folder):
    """Does a run that is killed again and again end with the same tables as one that is left alone?"""
    export = simulated_export(folder)

    def run(out, timeout=None):
        run_command("run", export, "--masses", export / "weights.csv", "--out", folder / out, timeout=timeout)

    whole_run_s = seconds_once(lambda: run("whole"))
    rng = np.random.default_rng(0)
    killed = 0
    while killed < KILLS:
        latest_share = 0.12 + 0.02 * killed  # the moments grow later, so that they fall in every step
        try:
            run("killed", timeout=whole_run_s * rng.uniform(0.05, latest_share))
        except subprocess.TimeoutExpired:
            killed += 1
    run("killed")

    tables = list((folder / "whole").glob("*.csv"))
    same = [file for file in tables if file.read_bytes() == (folder / "killed" / file.name).read_bytes()]
    print(f"killed {killed} times: {len(same)} of {len(tables)} tables are the same, byte for byte")


def repeat(folder):
    """What the cache saves when nothing has changed."""
    export = simulated_export(folder)
    out = folder / "out"

    def measure():
        pb.measure(export, cache=out / ".cache")  # where `run` keeps its own

    first_s = seconds_once(measure)
    second_s = seconds_once(measure)
    [run_s] = seconds(lambda: pb.run(export, out, masses=export / "weights.csv"), repeats=2)
    n_frames = len(pb.read_table(out / "frames.csv"))
    print(
        f"{n_frames} frames: measuring {first_s:.1f} s, again {second_s / first_s:.3f} of that; "
        f"a whole second run {run_s:.1f} s"
    )


def table(folder):
    """Reading and summarizing a large device table, beside pandas' reading alone."""
    file = large_device_table(folder / "whole", LARGE_TABLE_ROWS)
    tenth = large_device_table(folder / "tenth", LARGE_TABLE_ROWS // 10)
    works = [
        lambda: pd.read_csv(file, sep=";", encoding="latin-1"),
        lambda: pb.summarize(pb.read_frames(file)),
        lambda: pb.summarize(pb.read_frames(tenth)),
    ]
    pandas_s, our_s, tenth_s = seconds(*works)
    pandas_cpu_s, our_cpu_s, _ = map(processor_seconds, works)
    print(
        f"about {LARGE_TABLE_ROWS:,} rows: read_frames and summarize take {our_s / pandas_s:.1f} times pandas' "
        f"reading ({our_s:.1f} s), and {our_cpu_s / pandas_cpu_s:.1f} times its processor time; "
        f"{our_s / tenth_s:.1f} times as long as a tenth of the rows"
    )


def processor_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def large_device_table(folder, n_rows):
    """Many copies of a simulated table's rows, in each of which the specimens have other names."""
    pb.simulate(folder, 400, images=False, faults=False)
    simulated = next(folder.rglob("Image data.csv"))
    header, rows = simulated.read_text("latin-1").split("\n", 1)
    n_copies = n_rows // rows.count("\n")
    copies = [rows.replace("sim0", f"s{number:03}x") for number in range(n_copies)]
    file = folder / "large.csv"
    file.write_text(header + "\n" + "".join(copies), "latin-1")
    return file


def start(folder):
    """Commands from a cold start, with the loading of libraries."""
    [help_s] = seconds(lambda: run_command("--help"))
    print(f"pybiomass --help: {help_s:.2f} s")
    for arguments in REPORTED_TABLES:
        time_report(folder, animals(**arguments))


def time_report(folder, specimens):
    specimens_file = folder / "specimens.csv"
    model_file = folder / "model.pbm"
    page = folder / "report.html"
    pb.write_table(specimens, specimens_file)
    pb.fit(specimens).save(model_file)
    took = seconds_once(lambda: run_command("report", model_file, specimens_file, "--out", page))
    print(f"the report of {len(specimens):,} animals: {took:.1f} s, {page.stat().st_size / 1e6:.1f} MB")


PARTS = {"kills": kills, "repeat": repeat, "table": table, "start": start}

if __name__ == "__main__":
    for part in chosen_parts(PARTS):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
