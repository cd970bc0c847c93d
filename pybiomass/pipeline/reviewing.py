"""What `run` puts on the review page."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from pybiomass.errors import quietly
from pybiomass.io.corrections import Corrections
from pybiomass.io.exports.frames import standardize
from pybiomass.io.files import paths_among
from pybiomass.io.outputs import results
from pybiomass.measuring.specimens import summarize
from pybiomass.pipeline.request import Request
from pybiomass.pipeline.writing import Analysis
from pybiomass.reporting.review import Review, write_review


def write_review_page(analysis: Analysis, estimates: pd.DataFrame, taxon: str, folder: Path) -> None:
    request, inputs, animals, basis, _ = analysis
    with quietly():  # summarizing has given every warning
        frames = standardize(animals.frames, ["specimen"])
        left_out = _left_out(frames, inputs.corrections)
    review = Review(
        specimens=animals.specimens,
        left_out=left_out,
        frames=frames,
        taxon=taxon,
        model=basis.model,
        estimates=estimates,
        corrections=inputs.corrections,
        folder=request.folder,
        sheet_path=_sheet_path(request),
    )
    write_review(review, folder / results.REVIEW, request.workers)


def _left_out(frames: pd.DataFrame, corrections: Corrections | None) -> pd.DataFrame:
    if corrections is None or corrections.left_out.empty:
        return pd.DataFrame()
    frames = frames[frames["specimen"].isin(corrections.left_out)]
    if "area_px" not in frames:  # the sizes were measured by hand
        return frames[["specimen", "taxon"]]
    return summarize(frames)


def _sheet_path(request: Request) -> Path:
    """The page saves a CSV file, which cannot take the place of a workbook or a data frame."""
    given = [path for path in paths_among([request.corrections]) if path.suffix.lower() == ".csv"]
    return given[0] if given else request.folder / results.CORRECTIONS
