"""What stands in for a mass model where there is none, so that the animals can still be counted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn

import pandas as pd

from pybiomass.errors import InputError
from pybiomass.mass.given import GivenModel
from pybiomass.mass.roles import Roles
from pybiomass.stats.forecast import Forecast
from pybiomass.steps import Step


@dataclass(frozen=True, eq=False, repr=False)
class NoModel(GivenModel):
    """It estimates no animal."""

    kind: ClassVar[str] = "none"
    gives_estimates: ClassVar[bool] = False

    @classmethod
    def with_taxon(cls, taxon: str | None) -> NoModel:
        return cls(Roles(taxon=taxon, group=taxon), conditions={}, data=pd.DataFrame())

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        return []

    def predictors(self, specimens: pd.DataFrame) -> list[str]:
        return []

    def steps(self, specimens: pd.DataFrame) -> list[Step]:
        return []

    def describe(self) -> dict[str, Any]:
        return {"reason": "Nothing has been weighed, and the scale is not known."}

    def made_from(self) -> pd.DataFrame:
        return pd.DataFrame()

    def to_fields(self) -> NoReturn:
        raise InputError("There is no model to save.")
