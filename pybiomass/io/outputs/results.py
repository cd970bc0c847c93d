"""The folder of `run`'s results: which file each result goes to, and which earlier files give way."""

from __future__ import annotations

import filecmp
import itertools
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pybiomass.errors import InputError, warn
from pybiomass.io.files import atomic, is_among, is_plain_file, is_taken, paths_among
from pybiomass.io.outputs import records
from pybiomass.io.outputs.reports import is_report_of_0_1_0
from pybiomass.io.outputs.staging import Stage
from pybiomass.io.outputs.writer import RUN, Writer, check_not_open

TABLES = ("frames.csv", "specimens.csv", "estimates.csv", "totals.csv")
PROBLEMS = "weight_problems.csv"
CORRECTIONS = "corrections.csv"  # the user's, which is read and never written
APPLIED_CORRECTIONS = "applied_corrections.csv"
MODEL = "model.pbm"
RECALIBRATED_MODEL = "model_recalibrated.pbm"  # where model.pbm is the model that was given
CLASSIFIER = "classifier.pbm"
FITTED_CLASSIFIER = "classifier_fitted.pbm"  # where classifier.pbm is the user's
REVIEW = "review.html"
REPORT = "report.html"
OVERLAYS = "overlays"
_PLAN_STEM = "weighing_plan"  # with a number, where the earlier plans have been filled in
# In the order in which they are moved into place: a report stands only beside a whole set.
OUTPUTS = (
    *TABLES,
    PROBLEMS,
    APPLIED_CORRECTIONS,
    MODEL,
    RECALIBRATED_MODEL,
    CLASSIFIER,
    FITTED_CLASSIFIER,
    REVIEW,
    REPORT,
)

_COPY_OF_0_1_0 = "results-of-0.1.0"
_LEFT_BY_RUN_OF_0_1_0 = (".lock", ".cache")


@dataclass(frozen=True)
class ResultsFolder:
    path: Path
    writer: Writer

    def model_file(self, given: object, may_change: bool) -> str | None:
        """The name for the model. One that is `given` as the folder's own model.pbm is saved only if it changes."""
        if not is_among(self.path / MODEL, paths_among([given])):
            return MODEL
        return RECALIBRATED_MODEL if may_change else None

    def classifier_file(self, given: object) -> str | None:
        """The name for the classifier; None if it is `given` as the folder's own.

        Whether `run` will fit one is known only after measuring. So that one gives way to a file of the user's.
        """
        path = self.path / CLASSIFIER
        if given is not None:
            return None if is_among(path, paths_among([given])) else CLASSIFIER
        is_users = is_taken(path) and not self.writer.wrote(path)
        return FITTED_CLASSIFIER if is_users else CLASSIFIER

    def plan_file(self) -> str:
        """The name for a new weighing plan. An earlier one that has been typed into is the user's, and stays."""
        numbered = (f"{_PLAN_STEM}_{number}.csv" for number in itertools.count(2))
        names = itertools.chain([f"{_PLAN_STEM}.csv"], numbered)
        return next(name for name in names if not self._is_filled_in(self.path / name))

    def _is_filled_in(self, plan: Path) -> bool:
        """Also if it was saved as a workbook, which saving the next plan in the same way would replace."""
        return any(self._is_users(plan.with_suffix(suffix)) for suffix in (".csv", ".xlsx", ".ods"))

    def _is_users(self, path: Path) -> bool:
        return is_taken(path) and (not self.writer.wrote(path) or is_among(path, self.writer.inputs))

    def unused_plans(self) -> list[Path]:
        """The plans that have been typed into, or saved as workbooks, and that this run does not read."""
        plans = sorted(self.path.glob(f"{_PLAN_STEM}*"))
        return [path for path in plans if not self.writer.wrote(path) and not is_among(path, self.writer.inputs)]

    @property
    def _outputs(self) -> list[str]:
        """`OUTPUTS`, after the plans."""
        earlier_plans = [path.name for path in self.path.glob(f"{_PLAN_STEM}*.csv")]
        return [*sorted({*earlier_plans, self.plan_file()}), *OUTPUTS]

    def check(self, other_names: Sequence[str | None]) -> None:
        """Refuse, before the long work, if the tables, the pages or any of `other_names` cannot be written."""
        self._check([name for name in self._outputs if name in (*TABLES, REVIEW, REPORT, *other_names)])

    def publish(self, stage: Stage) -> None:
        """Put the results on the stage in place of the earlier run's."""
        names = sorted(path.name for path in stage.new.iterdir())
        stage.is_kept = True
        try:
            self._check(names)  # again, since a file may have been edited or opened during the work
            giving_way = {*names, *self._outdated(names)}
            plans = sorted(giving_way.difference(OUTPUTS))
            stage.publish([*plans, *(name for name in OUTPUTS if name in giving_way)], self.writer.name)
        except InputError as error:
            raise InputError(
                f"{error} Then run it again; no image is measured twice. Until then the new results are in "
                f"'{stage.new}'."
            ) from error

    def _check(self, names: Sequence[str]) -> None:
        for name in names:
            self.writer.check(self.path / name)
        for name in self._outdated(names):
            check_not_open(self.path / name)

    def _outdated(self, names: Sequence[str]) -> list[str]:
        """An earlier run's results that are not among `names`, and that this run does not read."""
        others = [name for name in self._outputs if name not in names]
        ours = [name for name in others if self.writer.wrote(self.path / name)]
        return [name for name in ours if not is_among(self.path / name, self.writer.inputs)]


def adopt_results_of_0_1_0(folder: Path, with_overlays: bool) -> None:
    """Put the results of release 0.1.0, which kept no records, on record as an earlier run's.

    They are known only by their names and times, which is no proof that they are unedited. So a copy is kept.
    """
    found = _results_of_0_1_0(folder, with_overlays)
    copies = {path: folder / _COPY_OF_0_1_0 / path.relative_to(folder) for path in found}
    if not copies or any(_differs(copy, path) for path, copy in copies.items()):
        return
    for path, copy in copies.items():
        if not is_taken(copy):
            with atomic(copy) as scratch:
                shutil.copyfile(path, scratch)
        records.announce(path, records.content_hash(path), RUN)
    warn(f"'{folder}' holds results of pybiomass 0.1.0. A copy of them is kept in '{folder / _COPY_OF_0_1_0}'.")


def _results_of_0_1_0(folder: Path, with_overlays: bool) -> list[Path]:
    """It wrote any overlays, the four tables in order, its other files, and the report. A later file is the user's."""
    if not any((folder / name).exists() for name in _LEFT_BY_RUN_OF_0_1_0):
        return []
    always = [folder / name for name in (*TABLES, REPORT)]
    if not all(is_plain_file(path) for path in always) or not is_report_of_0_1_0(folder / REPORT):
        return []
    times = [_modified(path) for path in always]
    if times != sorted(times):
        return []

    first, last = times[0], times[-1]
    results = [folder / name for name in OUTPUTS if is_plain_file(folder / name)]
    found = [path for path in results if first <= _modified(path) <= last]
    if with_overlays:
        sheets = sorted((folder / OVERLAYS).glob("overlays-*.jpg"))
        found += [path for path in sheets if is_plain_file(path) and _modified(path) <= first]
    return [path for path in found if not records.has_record(path)]


def _modified(path: Path) -> int:
    return path.stat().st_mtime_ns


def _differs(copy: Path, original: Path) -> bool:
    """Whether something else has the copy's name."""
    return is_taken(copy) and not (is_plain_file(copy) and filecmp.cmp(copy, original, shallow=False))
