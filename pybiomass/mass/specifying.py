"""From the arguments of `fit` and a table to a specification: every column's role is settled here."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, check_not_given
from pybiomass.mass import speeds
from pybiomass.mass.coding import coded_formula, in_subset
from pybiomass.mass.conditions import Conditions, find_conditions
from pybiomass.mass.counts import counted, warn_of_totals_in_formula
from pybiomass.mass.default import DefaultSpecification
from pybiomass.mass.default_predictors import Columns
from pybiomass.mass.formula import FormulaSpecification
from pybiomass.mass.impossible import with_insisted
from pybiomass.mass.model import MassSpecification
from pybiomass.mass.options import CaseWeights, Options
from pybiomass.mass.places import find_places
from pybiomass.mass.regressions import Settings
from pybiomass.mass.roles import Roles
from pybiomass.mass.scales import SCALE, has_several_scales, is_in_pixels, with_millimetres
from pybiomass.mass.sizes import BODY_SIZES, body_sizes, only_size
from pybiomass.mass.specimen_table import check_no_summary_rows, warn_of_excluded, warn_of_spellings, with_our_names
from pybiomass.mass.taxa import choose_taxon, ranks_above, warn_of_finer_taxa
from pybiomass.stats.formula import Formula, Grouping, parse_formula

WEIGHTS_COLUMN = "(weights)"  # for case weights that were given as numbers; R's model frames name it so


class Specified(NamedTuple):
    specification: MassSpecification
    table: pd.DataFrame  # to fit it to: the one that was given, with any column that the arguments add


def specify(data: pd.DataFrame, options: Options) -> Specified:
    check_columns(data, [])
    check_no_summary_rows(data)
    if options.formula is None:
        data = with_our_names(data, options.named_columns.values())
    specified = _specify(data, options)
    roles = specified.specification.roles
    table = specified.table
    if options.formula is None:
        table = counted(table, roles).table
    else:
        warn_of_totals_in_formula(table, roles)
    if roles.response in table:
        warn_of_excluded(table, "fitted", among=table[roles.response].notna())
    warn_of_spellings(table, roles.taxon)
    return specified._replace(table=table)


def _specify(data: pd.DataFrame, options: Options) -> Specified:
    if options.looks_at_images:
        from pybiomass.mass.images import specifying as images  # loads the image libraries

        specimens, frames = images.specimens_and_frames(data, options.frames)
        specimens = in_subset(with_insisted(specimens, options.insist), options.subset)
        linear = _default(specimens, options, weights=None)
        return Specified(images.specify(linear, specimens, frames, options), specimens)

    whole, weights = _with_case_weights(with_insisted(data, options.insist), options.weights)
    table = in_subset(whole, options.subset)
    if options.formula is None:
        table = _with_sizes_in_millimetres(table, options.size)
        return Specified(_default(table, options, weights), table)
    formula = parse_formula(options.formula, map(str, data.columns))
    _check_suits_formula(options, formula)
    check_columns(table, [*formula.columns, *options.named_columns.values()])
    return Specified(_formula(table, options, weights, coded_formula(formula, whole, table, options.contrasts)), table)


def _with_sizes_in_millimetres(table: pd.DataFrame, size: str | None) -> pd.DataFrame:
    if size is not None:
        return with_millimetres(table, [size])
    if has_several_scales(table):
        return with_millimetres(table, ["area_mm2", *BODY_SIZES["area_mm2"]])
    return table


def _default(table: pd.DataFrame, options: Options, weights: str | None) -> DefaultSpecification:
    size = options.size or ("area_px" if options.looks_at_images else only_size(table))
    check_columns(table, options.named_columns.values())
    taxon = choose_taxon(table, options.taxon, [options.by] if options.by else []).column
    if taxon is not None and options.taxon is None and options.by is None:
        warn_of_finer_taxa(table, taxon)
    group = options.by or taxon
    response = _default_response(table)
    if size in (response, group):
        raise InputError(f"`size` must name a measure of size, and '{size}' is the response or the groups.")
    _check_no_unnamed_batches(table, options, response)
    ranks = () if group is None else tuple(ranks_above(table, group))
    speed = speeds.IN_MILLIMETRES if has_several_scales(table) else speeds.IN_PIXELS
    may_use_speed = options.speed is not False and (speeds.Speeds.of(table).kind != speeds.UNKNOWN).any()
    chooses_size = options.size is None and options.method in (None, "mixed")
    return DefaultSpecification(
        roles=Roles(response, taxon, group, options.batch, options.censored, options.split),
        conditions=_conditions(table, options, [size, speed] if may_use_speed else [size]),
        settings=_settings(options, weights),
        speed=options.speed,
        columns=Columns(size, group, ranks, find_places(table, group), speed),
        other_sizes=body_sizes(table, size) if chooses_size else (),
    )


def _check_no_unnamed_batches(table: pd.DataFrame, options: Options, response: str) -> None:
    """Rows of a `batch` that all have one weight were probably weighed together, and each would count as the whole."""
    if options.batch is not None or "batch" not in table or "batch_mass_mg" in table or response not in table:
        return
    check_columns(table, ["batch", response])
    weights = table[response].groupby(table["batch"], observed=True)
    of_several = weights.nunique()[weights.count() > 1]
    if len(of_several) and (of_several == 1).all():
        raise InputError(
            f"The rows of each 'batch' have one value of '{response}'. If that is their total, give batch='batch'. "
            "If each was weighed alone, rename the column."
        )


def _conditions(table: pd.DataFrame, options: Options, predictors: list[str]) -> Conditions:
    """A model in millimetres holds at any scale."""
    if SCALE in table and not any(is_in_pixels(name) for name in predictors if name != SCALE):
        table = table.drop(columns=SCALE)
    return find_conditions(table, options.mass_type, options.ethanol_pct)


def _default_response(table: pd.DataFrame) -> str:
    """`mass_mg`, unless the weights came along with the frames in another unit."""
    if table.filter(["mass_mg", "batch_mass_mg"]).notna().any(axis=None):
        return "mass_mg"
    return next((name for name in ("mass_g", "mass_ug", "mass_µg") if name in table), "mass_mg")


def _formula(table: pd.DataFrame, options: Options, weights: str | None, formula: Formula) -> FormulaSpecification:
    taxon, candidates = choose_taxon(table, options.taxon, [options.by] if options.by else formula.group_columns)

    if "batch" not in formula.columns:
        _check_no_unnamed_batches(table, options, formula.response_column)
    scatter_grouping = None if options.taxon is False else _scatter_grouping(formula, taxon)
    if scatter_grouping is not None and taxon not in scatter_grouping.columns:
        group: str | None = scatter_grouping.columns[-1]
    else:
        group = options.by or taxon

    return FormulaSpecification(
        roles=Roles(formula.response_column, taxon, group, options.batch, options.censored, options.split),
        conditions=_conditions(table, options, formula.predictor_columns),
        settings=_settings(options, weights),
        formula=formula,
        scatter_by=None if scatter_grouping is None else scatter_grouping.name,
        taxon_candidates=candidates if scatter_grouping is None else (),
    )


def _scatter_grouping(formula: Formula, taxon: str | None) -> Grouping | None:
    """The grouping whose levels get their own residual variance: the only one, or else the plainest with the taxon."""
    if len(formula.groupings) == 1:
        return formula.groupings[0]
    with_taxon = [grouping for grouping in formula.groupings if taxon in grouping.columns]
    return min(with_taxon, key=lambda grouping: len(grouping.columns), default=None)


def _check_suits_formula(options: Options, formula: Formula) -> None:
    if options.speed is not None:
        raise InputError(
            "`speed` chooses among the default formulas. With your own, put the speed in it or leave it out."
        )
    if not formula.groupings:
        if options.method == "mixed":
            raise InputError("method='mixed' does not suit a formula without random terms.")
        check_not_given("to a formula without random terms", reml=not options.reml)
    elif options.method == "ols":
        raise InputError("method='ols' does not suit a formula with random terms.")
    elif options.by is not None:
        raise InputError("`by` fits separate OLS lines. In a mixed model, the formula's random terms name the groups.")


def _settings(options: Options, weights: str | None) -> Settings:
    method = None if options.looks_at_images else options.method  # such a model builds on the default one
    return Settings(method, options.by, bool(options.reml), bool(options.robust), weights)


def _with_case_weights(table: pd.DataFrame, weights: CaseWeights) -> tuple[pd.DataFrame, str | None]:
    """The table with its case weights in a column, and that column's name."""
    if weights is None:
        return table, None
    if isinstance(weights, str):
        if weights not in table and Path(weights).is_dir():
            raise InputError("`weights` are case weights. A folder of pretrained networks goes in `encoder_dir`.")
        check_columns(table, [weights], "`weights` names a column of case weights, and the table")
        return table, weights
    wanted = f"`weights` must name a column of case weights, or be a number for each of the {len(table)} rows."
    try:
        values = np.asarray(weights, float)
    except (TypeError, ValueError) as error:
        raise InputError(wanted) from error
    if values.shape != (len(table),):
        raise InputError(wanted)
    if isinstance(weights, pd.Series) and not weights.index.equals(table.index):
        raise InputError("`weights` has another index than the table, so it is not clear which row each belongs to.")
    return table.assign(**{WEIGHTS_COLUMN: values}), WEIGHTS_COLUMN
