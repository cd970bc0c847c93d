"""The fields of the mass models that do not look at images: linear models, equations and recalibrated models."""

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypedDict

import numpy as np
import pandas as pd

from pybiomass.stats.columns import as_factor, holds_times
from pybiomass.stats.design import Design
from pybiomass.stats.formula import Formula, Grouping, parse_formula

type ConditionFields = dict[str, Any]  # by the name of a condition's column


class RoleFields(TypedDict):
    """The names of columns."""

    response: str
    taxon: str | None
    group: str | None
    batch: str | None
    censored: str | None
    split: str | None


class SettingFields(TypedDict):
    method: str | None
    by: str | None
    reml: bool
    robust: bool
    case_weights: str | None


class ScatterFields(TypedDict):
    """A row's residual variance was taken to be sigma² over its weight and its case weight."""

    sigma: float
    weights: np.ndarray


class RegressionFields(TypedDict):
    """With the table, these give the regression again with no search."""

    theta: np.ndarray  # in the solver's coordinates
    scatter: ScatterFields | None  # of a fit with priors
    working_response: np.ndarray
    missing_information: np.ndarray
    imputed_ss: float


class CodingFields(TypedDict):
    """What a user's formula learnt before it was fitted. Each entry starts with a variable's label."""

    predvars: list[tuple[str, str]]  # its R code, with its means and bases written in
    named_contrasts: list[tuple[str, str]]
    contrast_matrices: list[tuple[str, list[str], list[str], np.ndarray]]  # the levels, the columns' names, the matrix


class RegressionSetFields(TypedDict):
    formula: str
    coding: NotRequired[CodingFields | None]  # the default model has none, and nor has any before format 3
    scatter_by: str | None
    prior_sds: list[tuple[str, list[float]]] | None  # each grouping's name, with an SD for each of its terms
    pooled: RegressionFields
    lines: list[tuple[str, RegressionFields]]  # each with its group's name


class SoftwareFields(TypedDict):
    """What did the fitting, each with its version."""

    pybiomass: str
    statsmodels: str | None


class ImpossibleFields(TypedDict):
    """The weights that cannot be right."""

    rows: np.ndarray
    expected: np.ndarray


class LinearFields(TypedDict):
    roles: RoleFields
    conditions: ConditionFields
    settings: SettingFields
    data: pd.DataFrame
    impossible: ImpossibleFields | None
    software: SoftwareFields


class FormulaFields(LinearFields):
    taxon_candidates: list[str]
    regressions: RegressionSetFields


class SpeedPriorFields(TypedDict):
    intercept: float
    slope: float
    variance: float


class SizeFields(TypedDict):
    """The default model's regressions on one measure of size."""

    size: str
    reason: str
    with_speed: RegressionSetFields | None
    # A model that R saved in format 1 may lack these two. They are then fitted when it is opened.
    size_only: RegressionSetFields | None
    speed_prior: SpeedPriorFields | None


class DefaultFields(LinearFields, SizeFields):
    speed: bool | None
    ranks: list[str]
    places: list[str]
    # Before format 3 the speed was in pixels, and no size was chosen.
    speed_column: NotRequired[str]
    other_sizes: NotRequired[list[str]]  # that were offered in place of the area
    by_area: NotRequired[SizeFields | None]  # where one of those was chosen


# How an animal's equations are chosen: among the shipped ones; among a user's own; or the first of those that fits.
EquationRule = Literal["shipped", "own", "first"]


class EquationFields(TypedDict):
    table: pd.DataFrame
    conditions: ConditionFields
    rule: EquationRule
    life_stage: str | None  # of the animals for which none is given


class RecalibratedFields(TypedDict):
    base: dict[str, Any]  # the fields of a mass model, with its `kind`
    data: pd.DataFrame  # the animals weighed on the new device, with that model's log `centre` and `scatter`
    conditions: ConditionFields
    by_group: bool  # whether each taxon has its own shift
    converts_scale: NotRequired[bool]  # if not, as before format 3, the shift stands for the change of scale too


def equations_from_format_2(old: dict[str, Any]) -> dict[str, Any]:
    """Until format 3 no equations were pooled, and no name was looked up."""
    return old | {"rule": "first", "life_stage": None}


def formula_from_format_2(old: dict[str, Any]) -> dict[str, Any]:
    """Format 2 coded dates as factors, and named the factors of a group in the order in which the formula had them."""
    formula = parse_formula(old["regressions"]["formula"])
    scatter_by = old["regressions"]["scatter_by"]
    for grouping in formula.groupings:
        if scatter_by is not None and sorted(scatter_by.split(":")) == sorted(grouping.name.split(":")):
            scatter_by = grouping.name
    data = _with_times_as_factors(old["data"], formula)
    return old | {"data": data, "regressions": old["regressions"] | {"scatter_by": scatter_by}}


def _with_times_as_factors(data: pd.DataFrame, formula: Formula) -> pd.DataFrame:
    factors = {}
    for name in formula.predictor_columns:
        if holds_times(data[name]) or pd.api.types.is_timedelta64_dtype(data[name]):
            factor = as_factor(data[name])
            factors[name] = pd.Categorical.from_codes(factor.codes, factor.levels)
    return data.assign(**factors)


def formula_from_format_1(old: dict[str, Any]) -> FormulaFields:
    formula = parse_formula(old["settings"]["formula"])
    data = _with_times_as_factors(old["data"], formula)
    group = old["settings"]["by"] or _first_filled(data, ["taxon"])
    scatter_by = None
    if formula.groupings:
        grouping = _format_1_scatter_grouping(formula, data)
        scatter_by = grouping.name
        group = max(grouping.columns, key=lambda column: data[column].nunique())
    return {
        **_linear_from_format_1(old, formula.response_column, group),
        "taxon_candidates": [],
        "regressions": _set_from_format_1(old["lines"], scatter_by),
    }


def default_from_format_1(old: dict[str, Any]) -> DefaultFields:
    data = old["data"]
    group = old["settings"]["by"] or _first_filled(data, ["taxon", "Taxon", "TAXON"])
    # The table was stored with the ranks above its group, and no others, from the lowest up.
    ranks = [name for name in data.columns if name != group and name.lower() in ("genus", "family", "order")]

    def regressions(name: str) -> RegressionSetFields | None:
        if name not in old:
            return None
        groupings = parse_formula(old[name]["pooled"]["formula"]).groupings
        return _set_from_format_1(old[name], groupings[0].name if groupings else None)

    speed_prior: SpeedPriorFields | None = None
    if old["prior"]:
        intercept, slope, variance = old["prior"]
        speed_prior = {"intercept": intercept, "slope": slope, "variance": variance}
    return {
        **_linear_from_format_1(old, old["response"], group),
        "speed": old["settings"]["speed"],
        "size": "area_px",
        "ranks": ranks,
        "places": [],
        "reason": old["reason"],
        "with_speed": regressions("with_speed"),
        "size_only": regressions("area_only"),
        "speed_prior": speed_prior,
    }


def formula_without_speed(with_speed: RegressionSetFields) -> Formula:
    """For animals with no speed, where a file of format 1 has only the regression with speed."""
    speed_terms = ("log(speed_px_s)", "I(log(speed_px_s", "speed_bounded")
    terms = [term for term in with_speed["formula"].split(" + ") if not term.startswith(speed_terms)]
    return parse_formula(" + ".join(terms))


def _linear_from_format_1(old: dict[str, Any], response: str, group: str | None) -> LinearFields:
    settings = old["settings"]
    return {
        "roles": {
            "response": response,
            "taxon": _first_filled(old["data"], ["taxon"]) or group,
            "group": group,
            "batch": settings["batch"],
            "censored": settings["censored"],
            "split": None,
        },
        "conditions": old["conditions"],
        "settings": {
            "method": settings["method"],
            "by": settings["by"],
            "reml": settings["reml"],
            "robust": settings["robust"],
            "case_weights": None,
        },
        "data": old["data"],
        "impossible": None,
        "software": {"pybiomass": "0.1.0", "statsmodels": None},
    }


def _set_from_format_1(old: dict[str, Any], scatter_by: str | None) -> RegressionSetFields:
    return {
        "formula": old["pooled"]["formula"],
        "scatter_by": scatter_by,
        "prior_sds": None,
        "pooled": _regression_from_format_1(old["pooled"]["estimates"]),
        "lines": [(line["level"], _regression_from_format_1(line["estimates"])) for line in old["own"]],
    }


def _regression_from_format_1(old: dict[str, Any]) -> RegressionFields:
    return {
        "theta": old["theta"],
        "scatter": None,
        "working_response": old["y"],
        "missing_information": old["unexplained"],
        "imputed_ss": old["extra_ss"],
    }


def _first_filled(data: pd.DataFrame, names: list[str]) -> str | None:
    return next((name for name in names if name in data and data[name].notna().any()), None)


def _format_1_scatter_grouping(formula: Formula, data: pd.DataFrame) -> Grouping:
    """Format 1 did not store which grouping's levels had their own scatter, so its rule is applied once more.

    That was one named taxon or species, or else one with a slope; and of several such, the one with most effects.
    """
    weighed = data.filter([formula.response_column, "mass_below_mg", "batch_mass_mg"]).notna().any(axis=1)
    design = Design.learn(formula, data[weighed].dropna(subset=formula.right_hand_columns))

    def preference(position: int) -> tuple[bool, bool, int]:
        is_named = any(column.lower() in ("taxon", "species") for column in formula.groupings[position].columns)
        effects = len(design.effect_names[position])
        return is_named, effects > 1, effects * len(design.group_levels[position])

    return formula.groupings[max(range(len(formula.groupings)), key=preference)]
