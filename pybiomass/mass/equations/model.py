"""A model made of published equations."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pybiomass.errors import check_choice, listed, warn
from pybiomass.io.sheets import read_sheet
from pybiomass.mass.conditions import Conditions
from pybiomass.mass.equations import wording
from pybiomass.mass.equations.animals import Kind
from pybiomass.mass.equations.own import NearestInTable
from pybiomass.mass.equations.pooling import Use
from pybiomass.mass.equations.shipped import NearestInTree, with_references
from pybiomass.mass.equations.table import read_equations, without_empty_columns
from pybiomass.mass.given import GivenModel
from pybiomass.mass.roles import Roles
from pybiomass.stats.forecast import Forecast
from pybiomass.steps import Step
from pybiomass.storage.linear import EquationFields, EquationRule


@dataclass(frozen=True, eq=False, repr=False)
class EquationModel(GivenModel):
    kind: ClassVar[str] = "equations"

    equations: pd.DataFrame
    rule: EquationRule
    life_stage: str | None  # of the animals for which none is given

    @classmethod
    def of(
        cls, equations: pd.DataFrame, conditions: Conditions, rule: EquationRule, life_stage: str | None
    ) -> EquationModel:
        roles = Roles(taxon="taxon", group="taxon")
        return cls(roles, conditions, pd.DataFrame(), equations.reset_index(drop=True), rule, life_stage)

    @property
    def is_shipped(self) -> bool:
        return self.rule == "shipped"

    @cached_property
    def _chooser(self) -> NearestInTree | NearestInTable:
        if self.is_shipped:
            return NearestInTree(self.equations)
        return NearestInTable(self.equations, first_only=self.rule == "first")

    def _uses(self, data: pd.DataFrame) -> list[Use]:
        return self._chooser.uses(data, self.life_stage)

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        uses = self._uses(data)
        if self.is_shipped:
            _warn_of_guesses(uses)
        return [use.forecast() for use in uses]

    def unplaced(self, data: pd.DataFrame) -> dict[str, np.ndarray]:
        return self._chooser.unplaced(data)

    def predictors(self, specimens: pd.DataFrame) -> list[str]:
        return list(dict.fromkeys(column for use in self._uses(specimens) for column in pd.unique(use.columns)))

    def steps(self, specimens: pd.DataFrame) -> list[Step]:
        return wording.steps(self._uses(specimens), self.is_shipped)

    def caveats(self) -> list[str]:
        return wording.caveats(self.equations, self.is_shipped, self.life_stage)

    def describe(self) -> dict[str, Any]:
        return {"formula": wording.forms(self.equations), "reason": wording.reason(self.equations, self.is_shipped)}

    def made_from(self) -> pd.DataFrame:
        table = without_empty_columns(self.equations)
        return with_references(table) if self.is_shipped else table

    def __repr__(self) -> str:
        if not self.is_shipped:
            return super().__repr__()
        return f"pybiomass {self.kind} model\n{self.describe()['reason']} `tidy` lists them.\n{self.caveats()[0]}"

    def as_applied(self, specimens: pd.DataFrame) -> dict[str, pd.DataFrame]:
        uses = self._uses(specimens)
        if not uses:
            return super().as_applied(specimens)
        tables = {"What each taxon took. The equation gives its median mass in mg.": wording.choices(uses)}
        if not self.is_shipped:
            tables |= super().as_applied(specimens)
        return tables

    def to_fields(self) -> EquationFields:
        return {
            "table": self.equations,
            "conditions": self.conditions,
            "rule": self.rule,
            "life_stage": self.life_stage,
        }

    @classmethod
    def from_fields(cls, fields: EquationFields) -> EquationModel:
        check_choice("rule", fields["rule"], ["shipped", "own", "first"])
        table = read_equations(read_sheet(fields["table"]))
        return cls.of(table, fields["conditions"], fields["rule"], fields["life_stage"])


def _warn_of_guesses(uses: list[Use]) -> None:
    unknown = _names([use.kind for use in uses if use.kind.taxon is None])
    if unknown:
        warn(
            f"The taxa {listed(unknown)} are not known, so they get a general equation (`flag_general_equation`). "
            "Check their spelling, or add a column 'family' or 'order'."
        )
    for stage in ("larva", "adult"):
        doubtful = _names([use.kind for use in uses if use.other_stage is not None and use.kind.stage == stage])
        if doubtful:
            warn(
                f"Each of {listed(doubtful)} is taken to be {'an' if stage == 'adult' else 'a'} {stage}, and an adult "
                "can be ten times as heavy as a larva of its length. Say which it is in a column 'life_stage'."
            )


def _names(kinds: list[Kind]) -> list[str]:
    return sorted({kind.own_name for kind in kinds if kind.own_name is not None})
