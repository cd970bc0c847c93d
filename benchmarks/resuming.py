"""Runs that are killed or repeated, a table of 1.2 million rows, and the start of the command line. All simulated.

Usage: python benchmarks/resuming.py [kills] [repeat] [table] [start]   (all by default)
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import animals, seconds

import pybiomass as pb


def command(*arguments, timeout=None):
    subprocess.run([sys.executable, "-m", "pybiomass", *arguments], capture_output=True, check=True, timeout=timeout)


def kills(folder):
    pb.simulate(export := folder / "export", 150, seed=31)
    arguments, rng = ["run", export, "--masses", export / "weights.csv", "--out"], np.random.default_rng(0)
    whole, killed = seconds(lambda: command(*arguments, folder / "whole"), repeats=1)[0], 0
    while killed < 20:
        try:  # the moments grow later, so that they fall in every step
            command(*arguments, folder / "killed", timeout=whole * rng.uniform(0.05, 0.12 + 0.02 * killed))
        except subprocess.TimeoutExpired:
            killed += 1
    command(*arguments, folder / "killed")
    same = [(folder / "killed" / f.name).read_bytes() == f.read_bytes() for f in (folder / "whole").glob("*.csv")]
    print(f"killed {killed} times: {sum(same)} of {len(same)} tables are the same, byte for byte")


def repeat(folder):
    pb.simulate(export := folder / "export", 150, seed=31)
    first, second = seconds(*[lambda: pb.measure(export, cache=folder / "out" / ".cache")] * 2, repeats=1)
    again = seconds(lambda: pb.run(export, folder / "out", masses=export / "weights.csv"), repeats=2)[0]
    count = len(pb.read_table(folder / "out" / "frames.csv"))
    print(
        f"{count} frames: measuring {first:.1f} s, again {second / first:.3f} of that; a whole second run {again:.1f} s"
    )


def table(folder):
    pb.simulate(folder, 400, images=False, faults=False)
    header, rows = next(folder.rglob("Image data.csv")).read_text("latin-1").split("\n", 1)
    copies = (rows.replace("sim0", f"s{n:03}x") for n in range(1_200_000 // rows.count("\n")))
    (file := folder / "large.csv").write_text(f"{header}\n{''.join(copies)}", "latin-1")
    theirs, ours = seconds(
        lambda: pd.read_csv(file, sep=";", encoding="latin-1"), lambda: pb.summarize(pb.read_frames(file)), repeats=2
    )
    print(f"1.2 million rows: read_frames and summarize take {ours / theirs:.1f} times pandas' reading ({ours:.1f} s)")


def start(folder):
    print(f"pybiomass --help: {seconds(lambda: command('--help'))[0]:.2f} s")
    for count, taxa in ((1000, 20), (50_000, 100)):
        pb.write_table(specimens := animals(count, taxa, weighed=2000 if count > 1000 else 600), folder / "s.csv")
        pb.fit(specimens).save(folder / "m.pbm")
        took = seconds(
            lambda: command("report", folder / "m.pbm", folder / "s.csv", "--out", folder / "r.html"), repeats=1
        )
        print(f"the report of {count} animals: {took[0]:.1f} s, {(folder / 'r.html').stat().st_size / 1e6:.1f} MB")


PARTS = {"kills": kills, "repeat": repeat, "table": table, "start": start}
for part in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory() as scratch:
        PARTS[part](Path(scratch))
