"""The weighing plan, as a sheet to fill in."""

from __future__ import annotations

from itertools import count

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, warn, whole_number
from pybiomass.io import plans
from pybiomass.io.headers.counts import MASS_OF
from pybiomass.io.text import as_text
from pybiomass.mass.taxa import TaxonArgument
from pybiomass.sampling.plan.account import say_what_to_expect, warn_of_unweighed_taxa
from pybiomass.sampling.plan.animals import Animals
from pybiomass.sampling.plan.batches import Loads
from pybiomass.sampling.plan.expected import Expected, expected_masses
from pybiomass.sampling.plan.planning import Planner
from pybiomass.sampling.plan.ranking import Choice
from pybiomass.sampling.sums import Samples
from pybiomass.sampling.totals import sample_column

DEFAULT_PRECISION = 0.1


def plan_weighing(
    specimens: pd.DataFrame,
    n: int | None = None,
    *,
    precision: float | None = None,
    size: str | None = None,
    taxon: TaxonArgument = None,
    samples: Samples = None,
    balance_limit_mg: float | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Choose the animals to weigh, so that few weighings give a precise total.

    The plan covers every taxon and the range of sizes, and favours the animals that carry the biomass. It fills the
    gaps that earlier weighings have left. With neither `n` nor `precision`, it aims at a weight for every taxon and a
    total within 10%, and has no rows once those are reached. A notice gives the precision to expect.

    Parameters
    ----------
    specimens
        A row for each animal, with `specimen` and a size; and its taxon, weight and flags where it has them.
    n
        The number of further weighings, beside any that `specimens` has. A batch is one weighing.
    precision
        In place of `n`, half the width of the 95% interval that you want for the total, such as 0.05 for 5%. The plan
        has no rows if the weighings so far give that.
    size
        The column of sizes. By default it is the area, or else the table's only measure of size.
    taxon
        The column of taxa, or False if there is none. By default it is found as in `fit`.
    samples
        A sample sheet, with `sample` and the `fraction` of it that was imaged. An animal of a subsample counts for
        more in the total, and is favoured accordingly.
    balance_limit_mg
        The least mass that your balance weighs well. Animals that are expected to be near or below it are put into
        batches, which needs some weights, or sizes in millimetres for `from_equations`. By default it is the limit of
        any weights such as "<0.005"; with none of those, there are no batches.
    seed
        The same seed gives the same plan, whatever the order of the rows.

    Returns
    -------
    A data frame with a row for each animal to weigh, the most useful first: `specimen`; `export`, if the specimens have
    it; an empty `mass_mg`; and `plan_batch`, if there are batches. For rows with a `count`, `mass_of` says whether to
    weigh "one" or "all". `plan_sample`, `plan_taxon`, `plan_size` and `plan_reason` help at the bench, and change no
    result.

    Notes
    -----
    Save it with `write_table`, type in the weights, and give it to `summarize` or `run` as `masses`. Type a batch's
    total on any one of its rows. If you cannot weigh them all, work from the top. If an animal is lost, write "lost"
    for its weight, and do not take a better-looking one in its place: the next plan fills the gap.

    Until ten weighings are made, the precision allows for a wide scatter. Plan again after the first 20, as fewer may
    then do. It is that of the grand total, without the error of subsampling. A rare taxon's own total is far less
    precise.

    Examples
    --------
    >>> specimens = pb.summarize(pb.read_frames("export"))
    >>> plan = pb.plan_weighing(specimens, n=15)
    >>> plan[["specimen", "mass_mg"]].shape
    (15, 2)
    >>> pb.write_table(plan, "to_weigh.xlsx")
    """
    if n is not None and precision is not None:
        raise InputError("Give either the number of weighings (`n`) or the `precision` that you want, and not both.")
    if n is not None:
        n = whole_number("n", n, 0)
    if precision is not None:
        check_between("precision", precision, 0, 1)
    if balance_limit_mg is not None:
        check_between("balance_limit_mg", balance_limit_mg, 0)
    seed = whole_number("seed", seed, 0)

    animals = Animals.of(specimens, size, taxon, samples)
    expected = expected_masses(animals)
    planner = Planner(animals, expected, _loads(animals, expected, balance_limit_mg), seed)
    if n is not None:
        plan = _of_number(planner, n)
    elif precision is not None:
        plan = _of_precision(planner, precision)
    else:
        plan = planner.of_precision(DEFAULT_PRECISION)
    say_what_to_expect(planner, plan)
    warn_of_unweighed_taxa(planner, plan)
    return _sheet(planner, plan)


def _loads(animals: Animals, expected: Expected, limit_mg: float | None) -> Loads:
    weighings = animals.weighings
    if limit_mg is None and weighings.censored.any() and expected.is_in_mg:
        limit_mg = float(np.median(weighings.value[weighings.censored]))
    if limit_mg is None:
        return Loads.single(len(animals))
    if not expected.is_in_mg:
        warn(
            "With no weights and no scale, it is not known which animals are too light for the balance, so the plan "
            "has no batches. Give `px_per_mm` to `summarize`, or weigh the plan's first ten animals and plan again."
        )
        return Loads.single(len(animals))
    return Loads.above_limit(animals, expected.mass, limit_mg)


def _of_number(planner: Planner, n: int) -> list[Choice]:
    plan = planner.of_number(n)
    if len(plan) < n:
        warn(f"You asked for {n:,}, but only {len(plan):,} more weighings can be made. The plan has them all.")
    return plan


def _of_precision(planner: Planner, precision: float) -> list[Choice]:
    if planner.expected.is_fitted and planner.precision([]) <= precision:
        return []
    plan = planner.of_precision(precision)
    if planner.precision(plan) > precision:
        warn(f"A `precision` of {precision:g} is out of reach, though the plan has every animal that can be weighed.")
    return plan


def _sheet(planner: Planner, plan: list[Choice]) -> pd.DataFrame:
    animals = planner.animals
    places = planner.places(plan)
    rows = np.flatnonzero(places >= 0)
    rows = rows[np.argsort(places[rows], kind="stable")]
    chosen = animals.table.iloc[rows].reset_index(drop=True)
    place = pd.Series(places[rows])

    sheet = pd.DataFrame({"specimen": as_text(chosen["specimen"])})
    if "export" in chosen:
        sheet["export"] = as_text(chosen["export"])
    sheet["mass_mg"] = np.nan
    if (animals.n_animals[rows] > 1).any():
        sheet[MASS_OF] = np.where(planner.loads.is_whole_row[rows], "all", "one")
    if not place.is_unique:
        sheet[plans.BATCH] = _batch_names(place, animals.table)
    for header, column in {plans.SAMPLE: sample_column(animals.table), plans.TAXON: animals.taxon_column}.items():
        if column is not None:
            sheet[header] = as_text(chosen[column])
    sheet[plans.SIZE] = [float(f"{size:.4g}") for size in animals.size[rows]]
    sheet[plans.REASON] = pd.array([plan[each].reason for each in place], dtype="str")
    return sheet.astype({plans.SIZE: float})


def _batch_names(place: pd.Series, specimens: pd.DataFrame) -> pd.Series:
    """B1, B2 and so on, without the names of earlier batches, so that the plan can be pasted under an earlier sheet."""
    taken = set(as_text(specimens["batch"]).dropna()) if "batch" in specimens else set()
    free_names = (name for number in count(1) if (name := f"B{number}") not in taken)
    batches = place[place.duplicated()].unique()
    return place.map(dict(zip(batches, free_names, strict=False))).astype("str")
