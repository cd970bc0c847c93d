# %% [markdown]
# # A first analysis in Python
#
#     python first_analysis.py                        # on simulated animals
#     python first_analysis.py EXPORT WEIGHTS_SHEET   # on your own
#
# It writes first-analysis/report.html. Editors that know `# %%` cells run it as a notebook.

# %%
import sys
import tempfile
from pathlib import Path

import pybiomass as pb

out = Path("first-analysis")
if len(sys.argv) == 3 and Path(sys.argv[1]).exists():
    export, masses = map(Path, sys.argv[1:])
elif len(sys.argv) == 1 or "ipykernel" in sys.modules:
    print("These animals are simulated. The accuracy shown says nothing about real ones.")
    scratch = tempfile.TemporaryDirectory()
    export = Path(scratch.name)
    pb.simulate(export, 60, frame_gap_s=0.25)
    masses = export / "weights.csv"
else:
    sys.exit("Give an export folder that exists and a sheet of weights, or nothing.")

# %% [markdown]
# ## Measure
# A row for each image, then one for each animal. Weights that cannot be used are named in a warning.

# %%
frames = pb.measure(export)
specimens = pb.summarize(frames, masses)
print(specimens.filter(like="flag_").sum())

# %% [markdown]
# ## Fit and check
# `mdape` is the typical relative error for an animal that the model has not seen. `coverage` should be near 0.95.

# %%
model = pb.fit(specimens)
print(model)
print(model.diagnose()[["check", "ok"]])

held_out = pb.cross_validate(specimens)
print(pb.metrics(held_out)[["n", "mdape", "total_bias", "coverage"]])
pb.save_figure(pb.plot_predictions(held_out), out / "predictions.png")

# %% [markdown]
# ## Estimate and sum
# `pred_median` is the best guess for one animal, but its sum is too low. `totals` sums `pred_mean`, counts weighed
# animals at their weight, and gives an interval.

# %%
pb.write_table(model.predict(specimens), out / "estimates.csv")
print(pb.totals(model, specimens, by="taxon").iloc[:, :7].to_string(index=False))

model.save(out / "model.pbm")
print(pb.report(model, specimens, out / "report.html", frames=frames))
