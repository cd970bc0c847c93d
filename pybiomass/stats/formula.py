"""Formulas in lme4's notation. formulaic expands the terms; it never sees a user's names, and evaluates nothing."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from pybiomass.errors import InputError
from pybiomass.stats.expressions import NAME, Expression, is_call, is_name
from pybiomass.stats.scale import Scale

MOST_CHARACTERS = 2000
MOST_EXPRESSIONS = 60
MOST_CROSSINGS = 8
_CROSSINGS_IN_A_POWER = 4  # what a ^ counts for
_MOST_DEPTH = 20  # of parentheses

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_OPERATOR = r"\|\||\*\*|[-+*/^:~|(),]"
_TOKEN = re.compile(rf"\s*({NAME}|{_NUMBER}|{_OPERATOR})")
_NEEDLESS_BACKTICKS = re.compile(r"`[^\W\d][\w.]*`")

Term = tuple[Expression, ...]  # the factors of an interaction; () is the intercept


@dataclass(frozen=True)
class Grouping:
    """A grouping factor, and its random effects in blocks that are correlated within and independent between."""

    factors: Term
    blocks: tuple[tuple[Term, ...], ...]

    @property
    def name(self) -> str:
        return ":".join(factor.label for factor in self.factors)

    @property
    def columns(self) -> list[str]:
        return [factor.columns[0] for factor in self.factors]


@dataclass(frozen=True)
class Formula:
    text: str
    response: Expression
    scale: Scale
    fixed: tuple[Term, ...]
    groupings: tuple[Grouping, ...]

    @property
    def response_column(self) -> str:
        return self.response.columns[0]

    @property
    def has_intercept(self) -> bool:
        return () in self.fixed

    @cached_property
    def predictors(self) -> list[Expression]:
        """The variables of the fixed and the random terms."""
        terms = list(self.fixed)
        for grouping in self.groupings:
            for block in grouping.blocks:
                terms.extend(block)
        return list(dict.fromkeys(factor for term in terms for factor in term))

    @cached_property
    def predictor_columns(self) -> list[str]:
        return list(dict.fromkeys(column for predictor in self.predictors for column in predictor.columns))

    @cached_property
    def group_columns(self) -> list[str]:
        return list(dict.fromkeys(column for grouping in self.groupings for column in grouping.columns))

    @cached_property
    def right_hand_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.predictor_columns, *self.group_columns]))

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([self.response_column, *self.right_hand_columns]))


class _RandomTerm(NamedTuple):
    """The tokens of `(effects | groups)`."""

    effects: list[str]
    correlated: bool  # | and not ||
    groups: list[str]


def parse_formula(text: str) -> Formula:
    """Parse `response ~ fixed terms + (random terms | group)`."""
    if not isinstance(text, str):
        raise InputError(f"`formula` must be text such as 'log(mass_mg) ~ log(area_px)', not {type(text).__name__}.")
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The formula has {len(text)} characters; the limit is {MOST_CHARACTERS}.")
    return _parse(text.strip())


@lru_cache(maxsize=256)
def _parse(text: str) -> Formula:
    left, right = _sides(text)
    response = Expression.parse(left)
    right, variables = _with_placeholders(right)
    fixed, random_terms = _split_random_terms(right, text)
    crossings = fixed.count("*") + _CROSSINGS_IN_A_POWER * fixed.count("^")
    if len(variables) > MOST_EXPRESSIONS or crossings > MOST_CROSSINGS:
        raise InputError(
            f"The formula is too large: the limits are {MOST_EXPRESSIONS} variables and {MOST_CROSSINGS} crossings."
        )
    groupings = _groupings(random_terms, variables, text)
    formula = Formula(text, response, Scale.of(response), _expand(fixed, variables, text), groupings)
    if not formula.fixed:
        raise InputError(f"The formula '{text}' has no fixed term, not even an intercept.")
    if formula.response_column in formula.predictor_columns:
        raise InputError(f"The formula '{text}' has '{formula.response_column}' on both sides.")
    return formula


def _sides(text: str) -> tuple[list[str], list[str]]:
    """The tokens before and after the ~."""
    tokens = _tokens(text)
    if tokens.count("~") != 1 or "~" in (tokens[0], tokens[-1]):
        raise InputError(
            f"The formula '{text}' needs one '~', with the response before it and the predictors after it."
        )
    tilde = tokens.index("~")
    return tokens[:tilde], tokens[tilde + 1 :]


def _tokens(text: str) -> list[str]:
    tokens = []
    position = 0
    depth = 0
    while position < len(text) and 0 <= depth < _MOST_DEPTH:
        match = _TOKEN.match(text, position)
        if match is None or match[1] == ".":
            raise InputError(
                f"The formula '{text}' cannot be read from '{text[position:].strip()[:20]}' on. "
                "Name each column, and put `backticks` around a name with spaces or marks."
            )
        tokens.append(_usual_spelling(match[1]))
        position = match.end()
        depth += _change_in_depth(match[1])
    if depth != 0:
        raise InputError(f"The parentheses of the formula '{text}' do not match, or are nested too deeply.")
    return tokens


def _usual_spelling(token: str) -> str:
    if token == "**":
        return "^"
    if _NEEDLESS_BACKTICKS.fullmatch(token):
        return token.strip("`")
    return token


def _change_in_depth(token: str) -> int:
    return {"(": 1, ")": -1}.get(token, 0)


def _closing(tokens: list[str], opening: int) -> int:
    """The index of the parenthesis that closes the one at `opening`."""
    depth = 0
    for index in range(opening, len(tokens)):
        depth += _change_in_depth(tokens[index])
        if depth == 0:
            return index
    raise InputError("The formula's '~' may not stand inside parentheses.")


def _with_placeholders(tokens: list[str]) -> tuple[list[str], list[Expression]]:
    """The tokens with v0, v1 and so on for each column and function call; and what those stand for."""
    placeholders: dict[Expression, str] = {}
    replaced = []
    start = 0
    while start < len(tokens):
        end = _closing(tokens, start + 1) if is_call(tokens, start) else start
        if is_name(tokens[start]):
            variable = Expression.parse(tokens[start : end + 1])
            replaced.append(placeholders.setdefault(variable, f"v{len(placeholders)}"))
        else:
            replaced.append(tokens[start])
        start = end + 1
    return replaced, list(placeholders)


def _split_random_terms(tokens: list[str], text: str) -> tuple[list[str], list[_RandomTerm]]:
    """The tokens of the fixed part, and each random term."""
    fixed: list[str] = []
    random_terms = []
    start = 0
    while start < len(tokens):
        end = _closing(tokens, start) if tokens[start] == "(" else start
        piece = tokens[start : end + 1]
        start = end + 1
        bars = [index for index, token in enumerate(piece) if token in ("|", "||")]
        if not bars:
            fixed += piece
            continue
        is_added = fixed[-1:] in ([], ["+"]) and tokens[start : start + 1] in ([], ["+"], ["-"])
        if len(bars) > 1 or piece[0] != "(" or not is_added:
            raise InputError(
                f"In the formula '{text}', each random term must be added in its own parentheses: + (1 | taxon)."
            )
        bar = bars[0]
        random_terms.append(_RandomTerm(piece[1:bar], piece[bar] == "|", piece[bar + 1 : -1]))
        fixed = fixed[:-1]  # the + before it
    if fixed[:1] == ["+"]:
        fixed = fixed[1:]
    return fixed, random_terms


def _groupings(random_terms: list[_RandomTerm], variables: list[Expression], text: str) -> tuple[Grouping, ...]:
    """One grouping for each factor, with the blocks of all the random terms that name it. `a/b` names a and a:b."""
    blocks: dict[Term, list[tuple[Term, ...]]] = {}
    for random_term in random_terms:
        effects = _expand(random_term.effects, variables, text)
        groups = [group for group in _expand(random_term.groups, variables, text) if group]
        are_columns = all(factor.is_column for group in groups for factor in group)
        if not (random_term.effects and effects and groups and are_columns):
            raise InputError(
                f"In the formula '{text}', a random term needs effects before its '|' and columns after it."
            )
        new_blocks = [effects] if random_term.correlated else [(effect,) for effect in effects]
        for group in groups:
            blocks.setdefault(group, []).extend(new_blocks)
    return tuple(Grouping(group, tuple(dict.fromkeys(found))) for group, found in blocks.items())


def _expand(tokens: list[str], variables: list[Expression], text: str) -> tuple[Term, ...]:
    """The terms of a sum, lower orders first, and each with its factors in the order in which the formula has them."""
    import formulaic  # slow to import

    unclear = InputError(f"The terms of the formula '{text}' cannot be understood. Put arithmetic inside I().")
    powers = {after for token, after in pairwise(tokens) if token == "^"}
    if not powers <= {"2", "3"} or tokens.count("*") > MOST_CROSSINGS:
        raise unclear
    try:
        expanded = [[factor.expr for factor in term.factors] for term in formulaic.Formula(" ".join(tokens) or "1")]
    except Exception as error:  # formulaic's own message would quote our placeholders
        raise unclear from error
    terms = []
    for factors in expanded:
        placeholders = [factor for factor in factors if factor != "1"]
        if not all(factor.startswith("v") for factor in placeholders):  # no other number is a term
            raise unclear
        indices = sorted(int(factor.removeprefix("v")) for factor in placeholders)
        terms.append(tuple(variables[index] for index in indices))
    return tuple(terms)
