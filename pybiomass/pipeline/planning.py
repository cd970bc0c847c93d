"""The sheet of animals to weigh next, which `run` writes beside its results."""

from __future__ import annotations

from typing import NamedTuple

import pandas as pd

from pybiomass.errors import notices, warn
from pybiomass.io.exports.animals import lasting_export_labels
from pybiomass.io.exports.frames import frames_of
from pybiomass.io.outputs.results import ResultsFolder
from pybiomass.io.text import as_text
from pybiomass.pipeline.animals import Animals
from pybiomass.pipeline.inputs import Inputs
from pybiomass.pipeline.request import Request
from pybiomass.sampling.plan.sheet import plan_weighing


class Plan(NamedTuple):
    sheet: pd.DataFrame  # with no rows if enough has been weighed
    sentences: list[str]  # on the precision to expect


def next_weighings(animals: Animals, taxon: str, request: Request, inputs: Inputs) -> Plan:
    specimens = animals.specimens
    with notices(pass_on=False) as sentences:
        sheet = plan_weighing(
            specimens,
            request.weigh,
            precision=request.precision,
            size=request.size,
            taxon=taxon if taxon in specimens and request.taxon is not False else False,
            samples=inputs.sample_sheet,
            balance_limit_mg=request.balance_limit_mg,
        )
    return Plan(_with_exports(sheet, animals), sentences[-1:])  # the others repeat how the table was read


def _with_exports(sheet: pd.DataFrame, animals: Animals) -> pd.DataFrame:
    """The next export may use the same names, and the sheet must still say whose weights it holds."""
    if "export" in sheet:
        return sheet
    labels = lasting_export_labels(frames_of(animals.specimens, animals.frames, ["specimen"]))
    exports = as_text(sheet["specimen"]).map(labels).astype("str")
    if exports.isna().all():
        return sheet
    sheet = sheet.copy()
    sheet.insert(1, "export", exports)
    return sheet


def warn_of_unused_plans(destination: ResultsFolder) -> None:
    for path in destination.unused_plans():
        warn(f"'{path}' is not used. If it holds weights that your other sheets lack, add it to `masses`.")
