"""Each photograph's scale: as stated, or read from its scale bar or from its file's resolution. None is guessed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pybiomass.errors import InputError, check_between, check_not_given, inform, listed, warn
from pybiomass.io.files import PathLike
from pybiomass.io.images.resolution import NoResolutionError, px_per_mm_in_file
from pybiomass.measuring.columns import column_or_missing
from pybiomass.measuring.scale_sheet import scales_from_sheet
from pybiomass.stats.columns import with_numbers

type PxPerMm = float | PathLike | pd.DataFrame

RESOLUTION = "resolution"  # the `px_per_mm` that says to trust the files
# The values of the column `scale_source`, which a stated scale does not have.
FROM_BAR = "scale bar"
FROM_RESOLUTION = "resolution"


@dataclass(frozen=True)
class Scale:
    """The arguments that give scales."""

    px_per_mm: PxPerMm | None = None
    scale_bar_mm: float | None = None

    def __post_init__(self) -> None:
        if self.scale_bar_mm is not None:
            check_between("scale_bar_mm", self.scale_bar_mm, 0)
            check_not_given("together with `scale_bar_mm`", px_per_mm=self.px_per_mm is not None)
        if self.px_per_mm is not None and not self.is_each_photographs_own:
            check_between("px_per_mm", self.px_per_mm, 0)
        if isinstance(self.sheet, str | Path) and not Path(self.sheet).expanduser().is_file():
            raise InputError(f"`px_per_mm` must be a number, '{RESOLUTION}' or a sheet. There is no '{self.sheet}'.")

    @property
    def is_each_photographs_own(self) -> bool:
        return self.scale_bar_mm is not None or isinstance(self.px_per_mm, str | Path | pd.DataFrame)

    @property
    def trusts_resolution(self) -> bool:
        return isinstance(self.px_per_mm, str) and self.px_per_mm == RESOLUTION

    @property
    def sheet(self) -> PathLike | pd.DataFrame | None:
        if isinstance(self.px_per_mm, str | Path | pd.DataFrame) and not self.trusts_resolution:
            return self.px_per_mm
        return None

    @property
    def of_all(self) -> float | None:
        """The one scale that was given for all photographs, if any."""
        if self.px_per_mm is None or isinstance(self.px_per_mm, str | Path | pd.DataFrame):
            return None
        return float(self.px_per_mm)  # type: ignore[arg-type]


def with_scales(photographs: pd.DataFrame, scale: Scale, workers: int | None) -> pd.DataFrame:
    """The listed `photographs`, with `px_per_mm` if the arguments or their own columns give any."""
    if scale.of_all is not None:
        return photographs.drop(columns="scale_source", errors="ignore").assign(px_per_mm=scale.of_all)
    if scale.trusts_resolution:
        found = _from_resolutions(photographs["path"])
    elif scale.sheet is not None:
        given = scales_from_sheet(photographs, scale.sheet)
        found = _stated_or_from_bars(photographs["path"], given, workers, "the sheet gives none")
    elif scale.scale_bar_mm is not None:
        found = _from_bars(photographs["path"], scale.scale_bar_mm, workers)
    elif "scale_bar_mm" in photographs and "scale_source" not in photographs:
        given = _own_columns(photographs)
        found = _stated_or_from_bars(photographs["path"], given, workers, "the table gives none")
    elif "px_per_mm" in photographs:
        return photographs.assign(px_per_mm=_own_columns(photographs)["px_per_mm"])
    else:
        return photographs

    _report(found, photographs["specimen"])
    return photographs.assign(px_per_mm=found["px_per_mm"], scale_source=found["source"].astype("str"))


def _own_columns(photographs: pd.DataFrame) -> pd.DataFrame:
    names = ["px_per_mm", "scale_bar_mm"]
    given = with_numbers(pd.DataFrame({name: column_or_missing(photographs, name) for name in names}), names)
    for name in names:
        for value in given[name].dropna().unique().tolist():
            check_between(name, value, 0)
    return given


# Each of the next three gives a table with `px_per_mm`, its `source`, and the `problem` of a photograph with none.


def _stated_or_from_bars(paths: pd.Series, given: pd.DataFrame, workers: int | None, problem: str) -> pd.DataFrame:
    stated = pd.DataFrame({"px_per_mm": given["px_per_mm"], "source": None, "problem": problem})
    needs_bar = given["px_per_mm"].isna() & given["scale_bar_mm"].notna()
    if not needs_bar.any():
        return stated
    from_bars = _from_bars(paths[needs_bar], given["scale_bar_mm"][needs_bar], workers)
    return pd.concat([stated[~needs_bar], from_bars]).reindex(paths.index)


def _from_bars(paths: pd.Series, bar_mm: float | pd.Series, workers: int | None) -> pd.DataFrame:
    from pybiomass.measuring.bar_lengths import bar_lengths  # deferred: it loads OpenCV and scikit-image

    bars = bar_lengths(paths, workers)
    return pd.DataFrame({"px_per_mm": bars["length_px"] / bar_mm, "source": FROM_BAR, "problem": bars["problem"]})


def _from_resolutions(paths: pd.Series) -> pd.DataFrame:
    rows: list[tuple[float, str, str | None]] = []
    for path in paths:
        try:
            rows.append((px_per_mm_in_file(str(path)), FROM_RESOLUTION, None))
        except NoResolutionError as error:
            rows.append((float("nan"), FROM_RESOLUTION, str(error)))
    return pd.DataFrame(rows, paths.index, ["px_per_mm", "source", "problem"])


def _report(found: pd.DataFrame, names: pd.Series) -> None:
    scales = found["px_per_mm"]
    problems = found["problem"][scales.isna()]
    complaints = [f"There is no scale for {listed(own.unique())}, as {why}." for why, own in names.groupby(problems)]
    if scales.isna().all():
        raise InputError(" ".join(complaints))
    for complaint in complaints:
        warn(f"{complaint} Their sizes are in pixels only.")
    least, most = f"{scales.min():.4g}", f"{scales.max():.4g}"
    inform(f"The scale is {least} px/mm." if least == most else f"The scales run from {least} to {most} px/mm.")
