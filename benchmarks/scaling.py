"""Every public function through Python, R and the command line, at a usual size and at ten times it.

It prints a Markdown table. The data are simulated. Usage: python benchmarks/scaling.py [name ...]
"""

import inspect
import json
import os
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import trimesh
from common import rscript, seconds

import pybiomass as pb
from pybiomass.cli.commands import COMMANDS
from pybiomass.deep.network import REMEMBERED
from pybiomass.plots.style import render

QUICK = "encoder=resnet18"
# Each function's arguments, which are files of `inputs` or plain values. NEW is a path that is not there yet.
CALLS = {
    "simulate": "NEW specimens=N frame_gap_s=0.5",
    "demo": "out=NEW specimens=N",
    "run": "export out=NEW masses=export/weights.csv",
    "measure": "export",
    "draw_overlays": "images.csv NEW",
    "read_frames": "device",
    "read_table": "./frames.csv",
    "write_table": "frames.csv NEW.csv",
    "tracks": "frames.csv",
    "summarize": "frames.csv masses=device/weights.csv",
    "check_masses": "specimens.csv device/weights.csv",
    "fit": "specimens.csv",
    "from_equations": "./equations.csv",
    "load": "./model.pbm",
    "totals": "model.pbm specimens.csv by=taxon",
    "total_draws": "model.pbm specimens.csv by=taxon",
    "biomass_matrix": "model.pbm specimens.csv",
    "recalibrate": "model.pbm specimens.csv",
    "cross_validate": "specimens.csv",
    "metrics": "held_out.csv by=taxon",
    "compare_groups": "held_out.csv",
    "compare_models": "model.pbm plain.pbm",
    "evaluate": "specimens.csv",
    "learning_curve": "specimens.csv repeats=3",
    "report": "model.pbm specimens.csv NEW.html",
    **dict.fromkeys(["plot_masses", "plot_predictors"], "specimens.csv"),
    **dict.fromkeys(["plot_predictions", "plot_groups"], "held_out.csv"),
    **{f"plot_{name}": f"{name}.csv" for name in ("models", "totals", "confusion", "learning_curve", "domains")},
    "plot_track": "frames.csv sim0001",
    "fit_classifier": f"images.csv {QUICK}",
    "identify": "classifier.pbm unnamed.csv images.csv",
    "cross_validate_classifier": f"images.csv folds=2 {QUICK}",
    "classifier_curve": f"images.csv repeats=1 {QUICK}",
    **dict.fromkeys(["classification_metrics", "confusion_matrix"], "held_out.csv"),
    "rank_frames": "images.csv",
    "adapt": "classifier.pbm images.csv",
    "compare_regimes": f"images.csv images.csv subset=0.6 repeats=1 {QUICK}",
    "embed_domains": "classifier.pbm images.csv images.csv",
    "silhouettes": "domains.csv",
    "grad_cam": "classifier.pbm images.csv most=N",
    "render": "meshes NEW views=2",
    "read_pasture": "./quadrats.csv",
    "measure_pasture": "quadrats.csv",
    "fit_pasture": "supplied.csv",
    "cross_validate_pasture": "supplied.csv",
    "pasture_metrics": "predicted.csv",
    "write_submission": "predicted.csv NEW.csv",
}
# These have no size of their own, are timed within the figures, or are rpy2's.
UNTIMED = {"doctor", "configure", "from_onnx", "save_figure"}
R = """library(pybiomass); options(pybiomass.progress = FALSE, warn = -1); png(tempfile())
forget <- function() reticulate::py_run_string("import pybiomass.deep.network as n; n.REMEMBERED.clear()")
value <- function(x) if (!is.list(x)) x else if (x[[1]] == "table") bm_read_table(x[[2]]) else bm_load(x[[2]])
print(bm_plot_masses(bm_read_table("specimens.csv")))
for (call in jsonlite::read_json("calls.json")) {
  arguments <- c(lapply(call[[2]], value), lapply(call[[3]], value)); forget()
  cat(system.time(if (inherits(r <- do.call(call[[1]], arguments), "bm_figure")) print(r))[[3]], "")
}"""


def inputs(times):
    """500 animals in tables, 25 with images, 2 meshes and 100 quadrats; `times` over."""
    pb.simulate("export", 25 * times, frame_gap_s=0.5, weighed=1, faults=False)
    pb.simulate("device", 500 * times, images=False)
    images, frames = pb.measure("export").groupby("specimen").head(1), pb.read_frames("device")
    specimens, rng = pb.summarize(frames, "device/weights.csv"), np.random.default_rng(0)
    model, held_out, classifier = (
        pb.fit(specimens),
        pb.cross_validate(specimens),
        pb.fit_classifier(images, encoder="resnet18"),
    )
    held_out["pred_taxon"] = held_out.taxon.mask(rng.random(len(held_out)) < 0.1, "Diptera")
    supplied = pd.DataFrame(rng.normal(size=(100 * times, 50))).add_prefix("feature_")
    supplied = supplied.assign(image=supplied.index, path=supplied.index.astype(str), date=supplied.index // 10)
    supplied = supplied.assign(green_g=(6 + supplied.feature_0) ** 2, dead_g=(4 + supplied.feature_1) ** 2)
    equation = {"a": -9, "b": 1, "log_base": "e", "predictor": "area_px"}
    tables = {"images": images, "frames": frames, "specimens": specimens, "held_out": held_out, "supplied": supplied}
    tables |= {"unnamed": images[["specimen"]], "quadrats": images[["path"]].assign(green_g=1.0)}
    tables |= {"equations": pd.DataFrame({"taxon": np.arange(20 * times), **equation})}
    tables |= {"models": pb.evaluate(specimens[:100], draws=20), "totals": pb.totals(model, specimens, "taxon")}
    tables |= {
        "confusion": pb.confusion_matrix(held_out),
        "learning_curve": pb.learning_curve(specimens[:100], repeats=2),
    }
    tables |= {"domains": pb.embed_domains(classifier, images, images)}
    tables |= {"predicted": pb.cross_validate_pasture(supplied, folds=2, post_process=False)}
    for name, table in tables.items():
        pb.write_table(table, f"{name}.csv")
    for name, stored in {"model": model, "plain": pb.fit(specimens, method="ols"), "classifier": classifier}.items():
        stored.save(f"{name}.pbm")
    Path("meshes").mkdir()
    for number in range(2 * times):
        trimesh.creation.icosphere(4).export(f"meshes/{number}.ply")


def parsed(name, times):
    """The positional and named arguments. A table or model that is to be read first is ["table" or "model", file]."""

    def value(word):
        if word.endswith((".csv", ".pbm")) and "/" not in word and "NEW" not in word:
            return ["table" if word.endswith(".csv") else "model", word]
        word = word.replace("NEW", f"{tempfile.mkdtemp(dir='.')}/new")
        return 20 * times if word == "N" else json.loads(word) if word[0].isdigit() else word

    words = [word.rpartition("=") for word in CALLS[name].split()]
    return [value(word) for key, _, word in words if not key], {key: value(word) for key, _, word in words if key}


def in_python(name, times, traced=False):
    """Seconds; or with `traced`, the most bytes that Python and NumPy held."""
    given, named = parsed(name, times)
    given = [{"table": pb.read_table, "model": pb.load}[x[0]](x[1]) if isinstance(x, list) else x for x in given]

    def work():
        result = getattr(pb, name)(*given, **named)
        return render(result) if name.startswith("plot_") else result

    REMEMBERED.clear()
    if not traced:
        return seconds(work, repeats=1)[0]
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def at_the_command_line(name, times):
    command = {"from_equations": "equations"}.get(name, name.replace("_", "-"))
    if command not in COMMANDS:
        return np.nan
    given, named = parsed(name, times)
    if name == "report":
        named["out"] = given.pop()
    elif {"--out", "--to"} & set(COMMANDS[command][1].split()):
        named.setdefault("out", "written.csv")
    words = [x[1] if isinstance(x, list) else x for x in given] + [
        f"--{k.replace('_', '-')}={v}" for k, v in named.items()
    ]
    line = [sys.executable, "-m", "pybiomass", command, *words]
    return seconds(lambda: subprocess.run(line, capture_output=True, check=True), repeats=1)[0]


def measured(names, times):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        inputs(times)
        table = pd.DataFrame({"memory": [in_python(name, times, traced=True) for name in names]}, names)
        table["python"] = [in_python(name, times) for name in names]
        Path("calls.json").write_text(json.dumps([[f"bm_{name}", *parsed(name, times)] for name in names]))
        table["r"] = rscript(R)
        table["command"] = [at_the_command_line(name, times) for name in names]
        os.chdir("..")
    return table


public = {n for n in pb.__all__ if inspect.isfunction(f := getattr(pb, n)) and "r.embedded" not in f.__module__}
assert public == set(CALLS) | UNTIMED, public ^ (set(CALLS) | UNTIMED)
usual, large = (measured(sys.argv[1:] or list(CALLS), times) for times in (1, 10))
print("| function | Python | R | command | time, 10× | memory, 10× |\n|---|--:|--:|--:|--:|--:|")
for name, ratios in (large / usual).iterrows():
    pairs = [f"{usual[way][name]:.2f}, {large[way][name]:.2f}".replace("nan, nan", "") for way in usual.columns[1:]]
    print(f"| `{name}` | {' | '.join(pairs)} | {ratios.python:.1f} | {ratios.memory:.1f} |")
