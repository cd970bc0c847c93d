"""The commands that end in a report: the whole analysis in one go, or the report alone."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pybiomass as pb
from pybiomass.cli import image_work, inputs, options
from pybiomass.cli.definitions import OVERWRITE, Argument, Command, InputFile, OutputFolder, Switch
from pybiomass.cli.outputs import write_report
from pybiomass.errors import InputError
from pybiomass.io.files import as_path

if TYPE_CHECKING:
    import pandas as pd

_DEMO_FOLDER = "pybiomass-demo"


def _demo(out: str = _DEMO_FOLDER, **arguments: Any) -> None:
    print("These animals are simulated. The accuracy shown says nothing about real ones.")
    estimates = pb.demo(out, **arguments)
    _announce(estimates, out)


def _run(out: str, overlays: bool | str = False, **arguments: Any) -> None:
    """`--overlays` may be followed by a folder, as it is for `measure`, but `run` keeps all its results together."""
    if isinstance(overlays, str):
        own_folder = as_path(out) / "overlays"
        if as_path(overlays).resolve() != own_folder.resolve():
            raise InputError(
                f"`run` draws its `overlays` in '{own_folder}', and cannot put them in '{overlays}'. "
                "Give --overlays with no folder, or use 'measure'."
            )
    estimates = pb.run(out=out, overlays=bool(overlays), **arguments)
    _announce(estimates, out)


def _announce(estimates: pd.DataFrame, out: str) -> None:
    from pybiomass.io.headers.counts import is_count_header  # deferred: it loads pandas

    n_estimated = estimates["pred_median"].count()
    done = f"Estimated {n_estimated:,} of" if n_estimated else "Counted"
    how = ", provisionally" if "provisional" in estimates else ""
    noun = "rows of animals" if any(map(is_count_header, estimates.columns)) else "animals"
    print(f"{done} {len(estimates):,} {noun}{how}. Open {Path(out) / 'report.html'}")
    print(f"To look through them and correct them, open {Path(out) / 'review.html'}")


COMMANDS = [
    Command(
        name="demo",
        summary="simulate an export and analyse it",
        function=_demo,
        arguments=[
            OutputFolder("--out", f"the folder for the results; {_DEMO_FOLDER} by default"),
            Argument("--specimens", "the number of simulated animals", type=int),
            options.SEED,
            OVERWRITE,
        ],
    ),
    Command(
        name="run",
        summary="from an export to estimates, totals, a model and a report",
        function=_run,
        arguments=[
            InputFile("export", inputs.EXPORT.help, several=True),
            OutputFolder("--out", "the folder for the results", required=True),
            *options.WEIGHTS_SHEET,
            *options.CONVERSIONS,
            options.CORRECTIONS,
            InputFile("--model", "a saved model to apply"),
            options.REFIT,
            options.SAMPLES,
            options.SAMPLE_FROM,
            options.MASS_METHOD,
            *options.TAXON_OR_NONE,
            options.BY,
            options.SIZE,
            options.INSIST,
            options.SPLIT,
            Argument("--weigh", "the number of further weighings to plan; 0 for no plan", type=int),
            Argument("--precision", "or half the width of the total's interval to plan for, such as 0.1", type=float),
            options.BALANCE_LIMIT,
            Argument("--life-stage", "of the insects, for the provisional biomass", choices=["larva", "adult"]),
            InputFile("--classifier", "a saved classifier, for the animals that have no taxon"),
            Switch(
                "--no-identify", "leave the animals that have no taxon without one", parameter="identify", value=False
            ),
            options.SCALES,
            options.SCALE_BAR,
            options.SPECIMEN_FROM,
            options.REGION,
            options.MIN_AREA,
            Switch("--device-areas", "use the device's own areas even where there are images"),
            Argument("--overlays", "draw contact sheets of the outlines, in OUT/overlays", if_bare=True),
            options.WORKERS,
            options.DEVICE,
            options.ENCODER_DIR,
            options.CACHE,
            options.SCHEDULER,
            OVERWRITE,
        ],
        check=image_work.check_run_uses_images,
    ),
    Command(
        name="report",
        summary="write the HTML report",
        function=write_report,
        arguments=[
            inputs.MASS_MODEL,
            inputs.SPECIMENS,
            options.REPORT_FILE,
            inputs.OPTIONAL_FRAMES,
            options.SAMPLES,
            options.GROUP_BY,
            options.SPLIT,
            inputs.OPTIONAL_CLASSIFIER,
            InputFile("--corrections", "the corrections sheet that 'summarize' was given, to list"),
            options.TITLE,
            *options.WHERE_SAVED_NETWORK_RUNS,
        ],
        check=image_work.check_model_uses_images,
    ),
]
