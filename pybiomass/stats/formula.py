"""Formulas in lme4's notation. formulaic expands the terms; it never sees a user's names, and evaluates nothing."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from pybiomass.errors import InputError
from pybiomass.stats.expressions import NAME, Expression, Scale, is_function

MOST_CHARACTERS, MOST_EXPRESSIONS, MOST_CROSSINGS = 2000, 60, 8
_TOKEN = re.compile(rf"\s*({NAME}|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|\|\||\*\*|[-+*/^:~|(),])")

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
    def predictors(self) -> list[Expression]:
        terms = [*self.fixed, *(term for grouping in self.groupings for block in grouping.blocks for term in block)]
        return list(dict.fromkeys(factor for term in terms for factor in term))

    @property
    def predictor_columns(self) -> list[str]:
        return list(dict.fromkeys(column for predictor in self.predictors for column in predictor.columns))

    @property
    def columns(self) -> list[str]:
        groups = [column for grouping in self.groupings for column in grouping.columns]
        return list(dict.fromkeys([*self.response.columns, *self.predictor_columns, *groups]))


def parse_formula(text: str) -> Formula:
    """Parse `response ~ fixed terms + (random terms | group)`."""
    if not isinstance(text, str):
        raise InputError(f"`formula` must be text such as 'log(mass_mg) ~ log(area_px)', not {type(text).__name__}.")
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The formula has {len(text)} characters; the limit is {MOST_CHARACTERS}.")
    return _parse(text.strip())


@lru_cache(maxsize=256)
def _parse(text: str) -> Formula:
    tokens = _tokens(text)
    if tokens.count("~") != 1 or "~" in (tokens[0], tokens[-1]):
        raise InputError(
            f"The formula '{text}' needs one '~', with the response before it and the predictors after it."
        )
    split = tokens.index("~")
    response = Expression.parse(tokens[:split])
    atoms: dict[Expression, str] = {}
    fixed, bars = _without_bars(_with_atoms(tokens[split + 1 :], atoms), text)
    if len(atoms) > MOST_EXPRESSIONS or fixed.count("*") + 4 * fixed.count("^") > MOST_CROSSINGS:
        raise InputError(
            f"The formula is too large: the limits are {MOST_EXPRESSIONS} variables and {MOST_CROSSINGS} crossings."
        )
    order = list(atoms)
    blocks: dict[Term, list[tuple[Term, ...]]] = {}
    for effects, bar, groups in bars:
        terms = _expand(effects, order, text)
        nesting = [group for group in _expand(groups, order, text) if group]
        if (
            not effects
            or not terms
            or not nesting
            or any(not f.forced_factor and "(" in f.label.split("`")[0] for g in nesting for f in g)
        ):
            raise InputError(
                f"In the formula '{text}', a random term needs effects before its '|' and columns after it."
            )
        for group in nesting:
            blocks.setdefault(group, []).extend([(term,) for term in terms] if bar == "||" else [terms])
    groupings = tuple(Grouping(group, tuple(dict.fromkeys(found))) for group, found in blocks.items())
    formula = Formula(text, response, Scale.of(response), _expand(fixed, order, text), groupings)
    if not formula.fixed:
        raise InputError(f"The formula '{text}' has no fixed term, not even an intercept.")
    if response.columns[0] in formula.predictor_columns:
        raise InputError(f"The formula '{text}' has '{response.columns[0]}' on both sides.")
    return formula


def _tokens(text: str) -> list[str]:
    tokens, position, depth = [], 0, 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if match is None or match[1] == ".":
            raise InputError(
                f"The formula '{text}' cannot be read from '{text[position:].strip()[:20]}' on. "
                "Name each column, and put `backticks` around a name with spaces or marks."
            )
        token, position = match[1], match.end()
        tokens.append(
            token[1:-1]
            if re.fullmatch(r"`[^\W\d][\w.]*`", token)
            else token.replace("**", "^")
            if token == "**"
            else token
        )
        depth += (token == "(") - (token == ")")
        if not 0 <= depth < 20:
            break
    if depth:
        raise InputError(f"The parentheses of the formula '{text}' do not match, or are nested too deeply.")
    return tokens


def _closing(tokens: list[str], opening: int) -> int:
    depth = 0
    for index in range(opening, len(tokens)):
        depth += (tokens[index] == "(") - (tokens[index] == ")")
        if depth == 0:
            return index
    raise InputError("The formula's '~' may not stand inside parentheses.")


def _with_atoms(tokens: list[str], atoms: dict[Expression, str]) -> list[str]:
    """Replace each column and function call by a plain name."""
    plain, index = [], 0
    while index < len(tokens):
        end = _closing(tokens, index + 1) if is_function(tokens[index], tokens[index + 1 :]) else index
        named = re.fullmatch(NAME, tokens[index])
        plain.append(
            atoms.setdefault(Expression.parse(tokens[index : end + 1]), f"a{len(atoms)}") if named else tokens[index]
        )
        index = end + 1
    return plain


def _without_bars(tokens: list[str], text: str) -> tuple[list[str], list[tuple[list[str], str, list[str]]]]:
    """The fixed part, and each `(effects | groups)` as its effects, bar and groups."""
    fixed: list[str] = []
    bars, index = [], 0
    while index < len(tokens):
        end = _closing(tokens, index) if tokens[index] == "(" else index
        part = tokens[index : end + 1]
        at = [position for position, token in enumerate(part) if token in ("|", "||")]
        if not at:
            fixed += part
        elif (
            len(at) == 1
            and end > index
            and fixed[-1:] in ([], ["+"])
            and tokens[end + 1 : end + 2] in ([], ["+"], ["-"])
        ):
            bars.append((part[1 : at[0]], part[at[0]], part[at[0] + 1 : -1]))
            fixed = fixed[:-1]
        else:
            raise InputError(
                f"In the formula '{text}', each random term must be added in its own parentheses: + (1 | taxon)."
            )
        index = end + 1
    return fixed[1:] if fixed[:1] == ["+"] else fixed, bars


def _expand(tokens: list[str], atoms: list[Expression], text: str) -> tuple[Term, ...]:
    """The terms of a sum, lower orders first, and each with its factors in the order in which the formula has them."""
    import formulaic

    powers = [after for token, after in pairwise(tokens) if token == "^"]
    try:
        if any(power not in ("2", "3") for power in powers) or tokens.count("*") > MOST_CROSSINGS:
            raise ValueError(text)
        terms = formulaic.Formula(" ".join(tokens) or "1")
        indices = [
            sorted(int(f.expr.removeprefix("a")) if f.expr[0] == "a" else _one(f.expr) for f in term.factors)
            for term in terms
        ]
    except Exception as error:  # formulaic's own message would quote our placeholders
        raise InputError(
            f"The terms of the formula '{text}' cannot be understood. Put arithmetic inside I()."
        ) from error
    return tuple(tuple(atoms[index] for index in term if index >= 0) for term in indices)


def _one(literal: str) -> int:
    """The intercept's place among the atoms. No other number is a term."""
    if literal != "1":
        raise ValueError(literal)
    return -1
