"""A mixed model's rows, given only some of its fitted effects."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pybiomass.errors import InputError, listed
from pybiomass.stats.design import Matrices
from pybiomass.stats.mixed.fit import MixedFit
from pybiomass.stats.re_form import kept_effects


@dataclass(frozen=True, eq=False)
class Conditioning:
    """The effects of a grouping with one level are shared by all rows, as β is, and so are never left out.

    Its methods take matrices as the design gives them, and give them in the solver's coordinates and order.
    """

    fit: MixedFit
    asked: list[np.ndarray]  # for each of the formula's groupings, whether each effect is to be kept

    @classmethod
    def of(cls, fit: MixedFit, re_form: str | None) -> Conditioning:
        conditioning = cls(fit, kept_effects(fit.observations.design, re_form))
        if fit.structure.prior is not None:
            conditioning._check_whole_groupings()
        return conditioning

    def _check_whole_groupings(self) -> None:
        """The default model's formula is not the user's, who would not expect (1 | taxon) to leave out a slope."""
        for grouping, kept in zip(self.fit.observations.formula.groupings, self._kept, strict=True):
            if kept.any() and not kept.all():
                effects = " + ".join(factor.label for block in grouping.blocks for term in block for factor in term)
                raise InputError(
                    f"In the default model each '{grouping.name}' has a height and a slope, and `re_form` must keep "
                    f"both or neither. Write '({effects} | {grouping.name})'."
                )

    @property
    def _kept(self) -> list[np.ndarray]:
        group_levels = self.fit.observations.design.group_levels
        return [asked | (len(levels) == 1) for asked, levels in zip(self.asked, group_levels, strict=True)]

    def uses(self, place: int) -> bool:
        """Whether any effect of one grouping was asked for."""
        return bool(self.asked[self.fit.problem.groupings[place].position].any())

    def rows(self, matrices: Matrices) -> Matrices:
        """With no level in a grouping that is left out, and zeros for the left-out effects of any other."""
        groups = []
        for own, kept in zip(matrices.groups, self._kept, strict=True):
            if kept.all():
                groups.append(own)
            elif kept.any():
                groups.append(own._replace(z=own.z * kept))
            else:
                groups.append(own._replace(codes=np.full(len(own.codes), len(own.names) - 1)))
        return self.fit.problem.convert(matrices._replace(groups=groups))

    def left_out(self, matrices: Matrices) -> Matrices:
        """With zeros for the effects that are kept."""
        groups = [own._replace(z=own.z * ~kept) for own, kept in zip(matrices.groups, self._kept, strict=True)]
        return self.fit.problem.convert(matrices._replace(groups=groups))

    @property
    def partly_kept_places(self) -> list[int]:
        by_place = [self._kept[grouping.position] for grouping in self.fit.problem.groupings]
        return [place for place, kept in enumerate(by_place) if kept.any() and not kept.all()]

    def check_no_new_levels(self, rows: Matrices) -> None:
        """`rows` are those that `rows` gave."""
        for place, grouping in enumerate(self.fit.problem.groupings):
            _, codes, names = rows.groups[place]
            new = [names[code] for code in np.unique(codes[codes >= len(grouping.levels)])]
            if new and self.uses(place):
                what = f"the new {listed(filter(None, new))}" if any(new) else "no level"
                raise InputError(
                    f"Some rows have {what} in the grouping '{grouping.name}', and `allow_new_levels` is False."
                )
