"""The model by which `run` estimates the animals."""

from __future__ import annotations

from typing import NamedTuple

import pandas as pd

from pybiomass.errors import FitError, InputError, inform, warn
from pybiomass.mass.absent import NoModel
from pybiomass.mass.equations import from_equations
from pybiomass.mass.fitting import fit
from pybiomass.mass.model import Model
from pybiomass.mass.options import IMAGE_METHODS
from pybiomass.mass.pooling import refitted
from pybiomass.mass.taxa import choose_taxon
from pybiomass.mass.updating import in_line_with_weights
from pybiomass.mass.weighings import WEIGHING_COLUMNS
from pybiomass.pipeline.animals import Animals
from pybiomass.pipeline.inputs import Inputs
from pybiomass.pipeline.plausibility import warn_of_wrong_unit
from pybiomass.pipeline.request import Request

_SIZES_WITH_EQUATIONS = ["length_mm", "body_length_mm", "area_mm2"]
_FEW_WEIGHTS = 5  # a fit to fewer may fail for that reason alone
_WEIGHTS_WORTH_A_REFIT = 10


class Basis(NamedTuple):
    model: Model
    has_weights: bool  # whether it rests on weighed animals, now or earlier, and not on borrowed equations or nothing

    @property
    def is_provisional(self) -> bool:
        return self.model.gives_estimates and not self.has_weights

    def images(self, animals: Animals) -> pd.DataFrame | None:
        return animals.frames if self.model.needs_frames else None


def first_basis(animals: Animals, request: Request, inputs: Inputs) -> Basis:
    """It is found before any animal is identified, so that no guessed taxon is fitted to."""
    specimens = animals.specimens
    if _has_millimetres(specimens):
        warn_of_wrong_unit(specimens)
    if inputs.model is not None:
        return Basis(refitted(inputs.model, specimens) if request.refit else inputs.model, has_weights=True)

    n_weighed = _count_weighed(specimens)
    has_problems = inputs.weight_problems is not None and len(inputs.weight_problems) > 0
    if n_weighed == 0 and not has_problems:
        if request.masses is not None:
            warn("The weights sheet holds no weights yet.")
        return _without_weights(specimens, request)
    try:
        return Basis(_fitted(animals, request), has_weights=True)
    except FitError as error:
        if n_weighed >= _FEW_WEIGHTS or has_problems:
            raise
        warn(f"No model can be fitted yet, with {n_weighed} weighed. {error}")
        return _without_weights(specimens, request)


def checked_basis(basis: Basis, animals: Animals, request: Request) -> Basis:
    """A model that was given is recalibrated if the new weights contradict it."""
    if request.model is None or request.refit:
        return basis
    model = in_line_with_weights(basis.model, animals.specimens, basis.images(animals))
    n_new = (model.weighings(animals.specimens).weighed & ~model.has_seen(animals.specimens)).sum()
    if model.specification is not None and not model.needs_frames and n_new >= _WEIGHTS_WORTH_A_REFIT:
        inform(f"The {n_new} new weights were used to check the model. To fit it to them too, give refit=True.")
    return basis._replace(model=model)


def _has_millimetres(specimens: pd.DataFrame) -> bool:
    return bool(specimens.filter(_SIZES_WITH_EQUATIONS).notna().any(axis=None))


def _count_weighed(specimens: pd.DataFrame) -> int:
    """In any unit, since weights may also come along with the frames."""
    weights = specimens.filter(["mass_mg", "mass_g", "mass_ug", "mass_µg", *WEIGHING_COLUMNS])
    return int(weights.filter(regex="mass_").notna().any(axis=1).sum())


def _fitted(animals: Animals, request: Request) -> Model:
    arguments = request.fitting
    if request.method in IMAGE_METHODS:
        arguments |= {"frames": animals.frames, "device": request.device, "encoder_dir": request.encoder_dir}
    return fit(animals.specimens, **arguments)


def _without_weights(specimens: pd.DataFrame, request: Request) -> Basis:
    """The shipped equations, if the sizes are known in millimetres."""
    if not _has_millimetres(specimens):
        return Basis(NoModel.with_taxon(choose_taxon(specimens, request.taxon).column), has_weights=False)
    ethanol_loss, ash_share = request.conversion.ethanol_loss, request.conversion.ash_share
    if isinstance(ethanol_loss, str) or isinstance(ash_share, str):
        raise InputError("Until a model can be fitted, `ethanol_loss` and `ash_share` must be numbers, not columns.")
    warn("The biomass is provisional: it comes from published equations, and not from weights of your own animals.")
    model = from_equations(life_stage=request.life_stage, ethanol_loss=ethanol_loss, ash_share=ash_share)
    return Basis(model, has_weights=False)
