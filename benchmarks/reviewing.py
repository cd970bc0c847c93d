"""The review page: how early it shows wrong labels, what it costs to draw, and how it copes with 10,000 animals.

Usage: python benchmarks/reviewing.py [order] [cost] [large]   (all by default)
"""

import json
import re
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import chosen_parts
from playwright.sync_api import sync_playwright
from public_data import data_folder

import pybiomass as pb
from pybiomass.reporting.review.views import chosen_views

TRIALS = 5
SHARE_WRONG = 0.05
SHARE_LOOKED_AT = 0.2
COPIES = 20


def crops():
    folder = data_folder("insect-crops")
    table = pd.read_csv(folder / "crops.csv")
    return table[["specimen", "taxon"]].assign(path=[str(folder / path) for path in table.path])


def review_page(table, folder):
    pb.write_table(table, folder / "crops.csv")
    pb.run(folder / "crops.csv", folder / "results", identify=False)
    return folder / "results" / "review.html"


def order(folder):
    """Real crops, of which some are given another taxon at random."""
    table = crops()
    rng = np.random.default_rng(0)
    shares = []
    for _ in range(TRIALS):
        wrong = table.sample(frac=SHARE_WRONG, random_state=rng)
        labels = wrong.taxon.map(lambda own: rng.choice(table.taxon[table.taxon != own]))
        page = review_page(table.assign(taxon=labels.combine_first(table.taxon)), folder)
        data = json.loads(re.search(r'application/json">(.*?)</script>', page.read_text("utf-8"))[1])
        first = [animal["name"] for animal in data["animals"][: round(SHARE_LOOKED_AT * len(table))]]
        shares.append(wrong.specimen.isin(first).mean())
    print(f"Wrong labels in the first {SHARE_LOOKED_AT:.0%} of the page: {np.mean(shares):.0%}", np.round(shares, 2))


def cost(folder):
    pb.simulate(folder / "export", 30, seed=0)
    for name, source in {"simulated sequences": folder / "export", "one crop of each animal": crops()}.items():
        start = time.process_time()
        frames = pb.measure(source)
        measuring = time.process_time() - start
        specimens = pb.summarize(frames)
        start = time.process_time()
        chosen_views(specimens, frames, workers=None)
        print(f"Pictures of {name}: {(time.process_time() - start) / measuring:.2f} of measuring's CPU time")


def large(folder):
    """Copies of the real crops."""
    table = crops().loc[lambda rows: rows.index.repeat(COPIES)].reset_index(drop=True)
    table["specimen"] = "n" + table.index.astype(str)
    table["path"] = [shutil.copy(row.path, folder / f"{row.specimen}.jpg") for row in table.itertuples()]
    page = review_page(table.astype(str), folder)
    print(f"{len(table):,} animals: {page.stat().st_size / 1e6:.0f} MB")
    with sync_playwright() as playwright:
        options = ["--disable-background-networking", "--disable-component-update"]
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)
        tab = chromium.new_page()
        session = tab.context.new_cdp_session(tab)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        actions = {
            "open": lambda: tab.goto(page.as_uri()),
            "leave out": lambda: tab.keyboard.press("x"),
            "turn the page": lambda: tab.keyboard.press("n"),
            "relabel": lambda: [tab.keyboard.press(key) for key in ("t", "A", "Enter")],
            "sort by name": lambda: tab.select_option("#order", "name"),
        }
        for name, action in actions.items():
            before = busy_seconds(session)
            action()
            tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            print(f"  {name}: {busy_seconds(session) - before:.2f} s of the page's CPU time")
        chromium.close()


def busy_seconds(session):
    metrics = session.send("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


if __name__ == "__main__":
    for part in chosen_parts({"order": order, "cost": cost, "large": large}):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
