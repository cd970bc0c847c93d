"""`from_equations`, for those who have weighed nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pybiomass.errors import InputError, check_between, check_choice, check_not_given
from pybiomass.io.files import PathLike
from pybiomass.io.sheets import read_sheet
from pybiomass.io.text import key
from pybiomass.mass.conditions import Conditions, find_conditions
from pybiomass.mass.equations.animals import ADULT, LARVA
from pybiomass.mass.equations.model import EquationModel
from pybiomass.mass.equations.shipped import shipped_table, without_sources
from pybiomass.mass.equations.table import read_equations


def from_equations(
    equations: PathLike | pd.DataFrame | None = None,
    *,
    without: str | Sequence[str] | None = None,
    life_stage: str | None = None,
    ethanol_loss: float | None = None,
    ash_share: float | None = None,
    mass_type: str | None = None,
    ethanol_pct: float | None = None,
    decimal: str | None = None,
    worksheet: str | None = None,
) -> EquationModel:
    """Make a model of published equations: those that ship with the package, or your own table.

    Each animal takes the nearest equations by taxonomy, which is found from its name and helped by any genus, family or
    order. Several equations for a taxon are pooled.

    Parameters
    ----------
    equations
        By default the shipped equations, which give dry mass from `length_mm`, `body_length_mm` or `area_mm2`. Or a
        file or data frame with `taxon`, `a`, `b`, `log_base` and `predictor` (a column of your specimens). With
        `log_base` "e", "10" or "2", log(mass) = a + b·log(size); with "none" or nothing, mass = a·size^b. It may also
        have `size_min`, `size_max`, `residual_sd` (in that log, or else the natural one), `n`, `unit` (of mass; mg by
        default), `scale` (a factor on the mass), `life_stage`, `source`, `between_sd`, `ethanol_loss` and `ash_share`.
    without
        The sources to leave out, by the start of their names, such as "Benke".
    life_stage
        "larva" or "adult", for the insects whose stage is given neither by their name nor by a column `life_stage`. By
        default it is the stage in which their taxon is usually caught.
    ethanol_loss
        The share of mass that the equations' animals had lost in ethanol. Estimates are divided by one minus it.
    ash_share
        The share of the dry mass that is ash. Estimates are multiplied by one minus it, and are then ash-free.
    mass_type
        The kind of mass that your table gives: "dry", "ash-free" or "wet". Rows whose `mass_type` differs are flagged.
    ethanol_pct
        The strength of the ethanol for which your table holds. Rows whose `ethanol_pct` differs are flagged.
    decimal
        "." or ",", needed where the file's numbers could be read both ways.
    worksheet
        The worksheet, needed where a workbook holds several tables.

    Returns
    -------
    A model of `mass_mg` for `predict` and `totals`. Its `tidy` lists the equations, and its `predict` says which each
    animal took: `equation_taxon`, `equation_rank`, `equation_stage`, `equation` and `equation_source`.

    Notes
    -----
    Such a biomass is provisional. Studies of one family differ by a factor of two or more, and that error does not
    average out over many animals. The intervals include it. Weigh some animals, and `fit` or `recalibrate`.

    With the shipped equations, length wins over area, unless the animal has only a general equation for its length or
    its stage is in doubt. An animal whose name is unknown or missing gets a general line, and `flag_general_equation`.

    An equation of your own with no `residual_sd` gives no interval, and its sum is too low.

    Examples
    --------
    >>> animals = pd.DataFrame({"taxon": ["Baetis rhodani", "Cloeon sp."], "length_mm": [4, 6]})
    >>> pb.from_equations().predict(animals)["equation_taxon"].tolist()
    ['Baetis', 'Baetidae']
    >>> table = pd.DataFrame({"taxon": ["Baetidae"], "a": 0.005, "b": 3, "log_base": "none", "predictor": "length_mm"})
    >>> pb.from_equations(table).predict(animals)["pred_median"].round(2).tolist()
    [0.32, 1.08]
    """
    check_choice("life_stage", life_stage, [None, LARVA, ADULT])
    shares = {"ethanol_loss": ethanol_loss, "ash_share": ash_share}
    for name, share in shares.items():
        if share is not None and share != 0:
            check_between(name, share, 0, 1)

    if equations is None:
        check_not_given(
            "to the shipped equations, which give dry mass",
            mass_type=mass_type not in (None, "dry"),
            ethanol_pct=ethanol_pct is not None,
            decimal=decimal is not None,
            worksheet=worksheet is not None,
        )
        table = shipped_table()
        conditions: Conditions = {"mass_type": "dry"}
    else:
        sheet = read_sheet(equations, _is_header, what="The equations table", decimal=decimal, worksheet=worksheet)
        table = read_equations(sheet)
        headers = {name: sheet.find(name) for name in ("mass_type", "ethanol_pct")}
        stated = pd.DataFrame({name: sheet.typed(header) for name, header in headers.items() if header})
        conditions = find_conditions(stated, mass_type, ethanol_pct)

    if without is not None:
        table = without_sources(table, [without] if isinstance(without, str) else without)
    table = table.fillna({name: float(share or 0) for name, share in shares.items()})
    if (table["ash_share"] > 0).any():
        conditions = _ash_free(conditions)
    return EquationModel.of(table, conditions, "shipped" if equations is None else "own", life_stage)


def _is_header(cells: Any) -> bool:
    return {"a", "b"} <= set(map(key, cells))


def _ash_free(conditions: Conditions) -> Conditions:
    kind = conditions.get("mass_type", "dry")
    if kind != "dry":
        raise InputError(f"`ash_share` converts dry masses, and these equations give {kind} mass.")
    return conditions | {"mass_type": "ash-free"}
