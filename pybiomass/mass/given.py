"""Models that were fitted elsewhere, and have no data here."""

from __future__ import annotations

from abc import abstractmethod

import pandas as pd

from pybiomass.errors import check_choice, check_not_given
from pybiomass.mass.model import Model


class GivenModel(Model):
    @abstractmethod
    def made_from(self) -> pd.DataFrame:
        """The table that defines it."""

    def tidy(self, effects: str = "fixed", level: float = 0.95) -> pd.DataFrame:
        check_choice("effects", effects, ["fixed"])
        check_not_given("to a model that was fitted elsewhere", level=level != 0.95)
        return self.made_from()

    def __repr__(self) -> str:
        table = self.made_from().to_string(index=False, max_rows=30, na_rep="")
        return f"pybiomass {self.kind} model\n{self.describe()['reason']}\n{table}"
