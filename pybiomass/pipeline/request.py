"""The arguments of `run`, checked."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from pybiomass.deep.arguments import check_device_and_encoder_dir
from pybiomass.errors import InputError, check_between, check_choice, check_not_given, whole_number
from pybiomass.identification.classifier import Classifier
from pybiomass.io.corrections import CorrectionsSource
from pybiomass.io.exports.frames import Source
from pybiomass.io.files import PathLike, paths_among
from pybiomass.io.sample_sources import SampleFrom, Sources
from pybiomass.io.weights import SheetOptions, Sheets, standard_names
from pybiomass.mass.model import Model
from pybiomass.mass.options import Insist, Options
from pybiomass.mass.taxa import TaxonArgument
from pybiomass.measuring.conversion import Conversion
from pybiomass.measuring.frames import check_tray_arguments
from pybiomass.measuring.scales import Scale
from pybiomass.measuring.trays.regions import Region
from pybiomass.sampling.sums import Samples

_SWITCHES = ("identify", "device_areas", "overlays", "overwrite", "refit")


@dataclass(frozen=True, eq=False, kw_only=True)
class Request:
    """`run` describes each. Making one refuses a bad value, and an argument that would have no effect."""

    export: Source
    folder: Path
    masses: Sheets | None
    corrections: CorrectionsSource | None
    sheet: SheetOptions
    conversion: Conversion
    insist: Insist
    samples: Samples
    sample_from: SampleFrom | None
    model: Model | PathLike | None
    refit: bool
    method: str | None
    by: str | None
    taxon: TaxonArgument
    split: str | None
    size: str | None
    weigh: int | None
    precision: float | None
    balance_limit_mg: float | None
    life_stage: str | None
    classifier: Classifier | PathLike | None
    identify: bool
    device: str
    encoder_dir: PathLike | None
    scale: Scale
    specimen_from: str
    region: Region | None
    min_area_px: float | None
    device_areas: bool
    overlays: bool
    workers: int | None
    overwrite: bool

    def __post_init__(self) -> None:
        for name in _SWITCHES:
            check_choice(name, getattr(self, name), [True, False])
        check_choice("life_stage", self.life_stage, [None, "larva", "adult"])
        Options(**self.fitting)  # checks their values
        check_device_and_encoder_dir(self.device, self.encoder_dir)
        check_not_given("with identify=False", classifier=self.classifier is not None and not self.identify)
        if self.model is None:
            check_not_given("without `model`", refit=self.refit)
        else:
            self._refuse("with `model`, which is fitted already", "method", "by", "taxon", "size", "life_stage")
        self._check_plan()
        check_tray_arguments(self.specimen_from, self.region, self.min_area_px)
        if self.is_of_trays:
            check_not_given("to trays", device_areas=self.device_areas)
        else:
            self._refuse('without specimen_from="object"', "min_area_px")
        if self.folder.is_file():
            raise InputError(f"'{self.folder}' is a file; `out` must be a folder.")

    def _check_plan(self) -> None:
        if self.weigh is not None:
            whole_number("weigh", self.weigh, 0)
            self._refuse("with `weigh`; give one of the two", "precision")
        if self.precision is not None:
            check_between("precision", self.precision, 0, 1)
        if self.balance_limit_mg is not None:
            check_between("balance_limit_mg", self.balance_limit_mg, 0)
        if not self.wants_plan:
            self._refuse("where no weighing is planned", "balance_limit_mg")

    @property
    def is_of_trays(self) -> bool:
        return self.specimen_from == "object"

    @property
    def wants_plan(self) -> bool:
        """One who applies a model gets a plan only by asking."""
        if self.weigh is not None or self.precision is not None:
            return self.weigh != 0
        return self.model is None

    def check_weights_arguments(self, has_weights: bool, unused: SheetOptions) -> None:
        """For a run without `masses`. A table of sizes `has_weights` if it has a column of them."""
        if has_weights:
            return
        unused.check_none_given("without `masses`")
        check_not_given("without `masses`", insist=self.insist is not False, refit=self.refit)
        if self.model is None:
            self._refuse("while nothing is weighed (`masses`)", "method", "by", "split")
        elif self.conversion.description is not None:
            raise InputError("`ethanol_loss` and `ash_share` convert weights, and a fitted `model` keeps its own kind.")

    @property
    def table_options(self) -> SheetOptions:
        """For an `export` that is a table of sizes. Where there is a weights sheet, the options are that one's."""
        return self.sheet if self.masses is None else SheetOptions()

    @property
    def sources(self) -> Sources | None:
        return None if self.sample_from is None else Sources.of(self.sample_from)

    def with_headers_of(self, specimens: pd.DataFrame) -> Request:
        """A sheet's 'FAMILY' is the specimens' `family`, and an argument may name it either way."""
        renamed: dict[str, Any] = {}
        for argument in ("taxon", "by", "split"):
            header = getattr(self, argument)
            if isinstance(header, str) and header not in specimens:
                (ours,) = standard_names([header])
                renamed[argument] = ours if ours in specimens else header
        return replace(self, **renamed)

    def _refuse(self, reason: str, *names: str) -> None:
        check_not_given(reason, **{name: getattr(self, name) is not None for name in names})

    @property
    def fitting(self) -> dict[str, Any]:
        """The arguments that go to `fit`."""
        return {"method": self.method, "by": self.by, "taxon": self.taxon, "split": self.split, "size": self.size}

    @property
    def input_paths(self) -> list[Path]:
        """The files and folders that are read, and so are never written over."""
        sheets = [self.masses, self.corrections, self.samples, None if self.sources is None else self.sources.sheets]
        return paths_among([self.export, *sheets, self.region, self.scale.sheet, self.model, self.classifier])
