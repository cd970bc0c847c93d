"""lme4's `re.form`: which of a model's random effects are kept at their fitted values."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.stats.design import Design
from pybiomass.stats.formula import Formula, Grouping, Term, parse_formula

NO_EFFECTS = "~0"

_EXPECTED = "`re_form` must be None for all the random effects, NA or ~0 for none, or terms such as ~(1 | taxon)"


def checked_re_form(re_form: Any) -> str | None:
    """A user's argument, as None for every effect, or else as the text of a formula with no response."""
    if re_form is None:
        return None
    if re_form is pd.NA or (isinstance(re_form, float) and np.isnan(re_form)):
        return NO_EFFECTS
    if not isinstance(re_form, str):
        raise InputError(f"{_EXPECTED}; not {re_form!r}.")
    terms = re_form.strip().removeprefix("~").strip()
    return NO_EFFECTS if terms in ("NA", "0", "1") else f"~{terms}"


def kept_effects(design: Design, re_form: str | None) -> list[np.ndarray]:
    """For each of the formula's groupings, whether each of its effects is kept."""
    kept = [np.full(len(names), re_form is None) for names in design.effect_names]
    if re_form is None or re_form == NO_EFFECTS:
        return kept
    for grouping in _parsed(re_form, design.formula).groupings:
        position = _position(grouping, design.formula)
        fitted_names = design.effect_names[position]
        names = _effect_names(grouping, position, design)
        if not names or not set(names) <= set(fitted_names):
            raise InputError(
                f"`re_form` is '{re_form}', but the model's effects of '{grouping.name}' are {listed(fitted_names)}."
            )
        kept[position] |= np.isin(fitted_names, names)
    return kept


def _parsed(re_form: str, formula: Formula) -> Formula:
    try:
        asked = parse_formula(f"{formula.response.label} {re_form}")
    except InputError as error:
        raise InputError(f"{_EXPECTED}; not '{re_form}'.") from error
    if not asked.groupings or asked.fixed != ((),):
        raise InputError(f"{_EXPECTED}; not '{re_form}'.")
    return asked


def _position(grouping: Grouping, formula: Formula) -> int:
    for position, fitted in enumerate(formula.groupings):
        if set(fitted.factors) == set(grouping.factors):
            return position
    names = [fitted.name for fitted in formula.groupings]
    has = f"the model's are {listed(names)}" if names else "the model has no random effects"
    raise InputError(f"`re_form` names the grouping '{grouping.name}', but {has}.")


def _effect_names(asked: Grouping, position: int, design: Design) -> list[str]:
    """Those of a grouping's terms, coded as the fit codes them; none if it has a term that was not fitted."""
    fitted = design.formula.groupings[position]
    fitted_terms = {_labels(term): term for block in fitted.blocks for term in block}
    asked_terms = {_labels(term) for block in asked.blocks for term in block}
    if asked_terms == set(fitted_terms):
        return design.effect_names[position]
    if not asked_terms <= set(fitted_terms):
        return []
    blocks = tuple(tuple(fitted_terms[_labels(term)] for term in block) for block in asked.blocks)
    formula = replace(design.formula, groupings=(replace(fitted, blocks=blocks),))
    return replace(design, formula=formula).effect_names[0]


def _labels(term: Term) -> frozenset[str]:
    return frozenset(factor.label for factor in term)
