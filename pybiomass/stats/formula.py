"""Formulas in lme4's notation. formulaic expands the terms; it never sees a user's names, and evaluates nothing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import InputError
from pybiomass.stats.contrasts import Contrast
from pybiomass.stats.expressions import Expression
from pybiomass.stats.language.syntax import TOKEN, is_name, quoted
from pybiomass.stats.scale import Scale

MOST_CHARACTERS = 2000
MOST_EXPRESSIONS = 60
MOST_CROSSINGS = 8
_CROSSINGS_IN_A_POWER = 4  # what a ^ counts for
_MOST_DEPTH = 20  # of parentheses

_NEEDLESS_BACKTICKS = re.compile(r"`(?!(TRUE|FALSE|pi)`)[^\W\d][\w.]*`")

type Term = tuple[Expression, ...]  # the factors of an interaction; () is the intercept


@dataclass(frozen=True)
class Grouping:
    """A grouping factor, and its random effects in blocks that are correlated within and independent between."""

    factors: Term
    blocks: tuple[tuple[Term, ...], ...]
    position: int  # in lme4's list of the formula's groupings, where a/b is b:a and then a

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
    fixed: tuple[Term, ...]
    groupings: tuple[Grouping, ...]
    offsets: tuple[Expression, ...]
    removed: tuple[Expression, ...]  # as x is in `. - x`. R still leaves out the rows that lack them.
    # Each factor's, by its label, in a user's formula. Without them, as in the default model, all are contr.treatment.
    contrasts: Mapping[str, Contrast] | None = field(default=None, compare=False)

    @cached_property
    def scale(self) -> Scale:
        return Scale.of(self.response)

    @property
    def variables(self) -> list[Expression]:
        """All but the groups."""
        return [self.response, *self.predictors, *self.offsets, *self.removed]

    def learn(self, table: pd.DataFrame) -> Formula:
        """The formula with its means, bases and the like fixed at those of all the rows of `table`, as in R."""
        return self._with([variable.learn(table) for variable in self.variables])

    def predvars(self) -> dict[str, str]:
        """R code for each variable, by its label, with what it has learnt."""
        return {variable.label: variable.code for variable in self.variables}

    def with_predvars(self, predvars: Mapping[str, str]) -> Formula:
        return self._with([variable.restored(tokens_of(predvars[variable.label])) for variable in self.variables])

    def _with(self, variables: list[Expression]) -> Formula:
        by_label = {variable.label: variable for variable in variables}

        def renewed(term: Term) -> Term:
            return tuple(by_label[variable.label] for variable in term)

        groupings = []
        for grouping in self.groupings:
            groupings.append(replace(grouping, blocks=tuple(tuple(map(renewed, block)) for block in grouping.blocks)))
        return replace(
            self,
            response=by_label[self.response.label],
            fixed=tuple(map(renewed, self.fixed)),
            groupings=tuple(groupings),
            offsets=renewed(self.offsets),
            removed=renewed(self.removed),
        )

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
        """Those that an estimate needs."""
        return list(dict.fromkeys(column for each in [*self.predictors, *self.offsets] for column in each.columns))

    @cached_property
    def group_columns(self) -> list[str]:
        return list(dict.fromkeys(column for grouping in self.groupings for column in grouping.columns))

    @cached_property
    def right_hand_columns(self) -> list[str]:
        removed = [column for variable in self.removed for column in variable.columns]
        return list(dict.fromkeys([*self.predictor_columns, *self.group_columns, *removed]))

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([self.response_column, *self.right_hand_columns]))


class _RandomTerm(NamedTuple):
    """The tokens of `(effects | groups)`."""

    effects: list[str]
    correlated: bool  # | and not ||
    groups: list[str]


def parse_formula(text: str, columns: Iterable[str] | None = None) -> Formula:
    """Parse `response ~ fixed terms + (random terms | group)`. A dot stands for all `columns` but the response's."""
    if not isinstance(text, str):
        raise InputError(f"`formula` must be text such as 'log(mass_mg) ~ log(area_px)', not {type(text).__name__}.")
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The formula has {len(text)} characters; the limit is {MOST_CHARACTERS}.")
    return _parse(_with_dot_expanded(text.strip(), columns))


def _with_dot_expanded(text: str, columns: Iterable[str] | None) -> str:
    left, right = _sides(text)
    if "." not in right:
        return text
    response = Expression.parse(left)
    others = [quoted(column) for column in columns or () if column not in response.columns]
    if not others:
        raise InputError(f"In the formula '{text}', the dot stands for no column.")
    terms = " + ".join(others)
    if right != ["."]:
        terms = f"({terms})"
    return TOKEN.sub(lambda match: match[0].replace(".", terms) if match[1] == "." else match[0], text)


@lru_cache(maxsize=256)
def _parse(text: str) -> Formula:
    left, right = _sides(text)
    response = Expression.parse(left)
    right, variables = _with_placeholders(right)
    if _has_bare_bar(right):  # lme4 reads `y ~ 1 | g` so
        right = ["(", *right, ")"]
    fixed, random_terms = _split_random_terms(right, text)
    crossings = fixed.count("*") + _CROSSINGS_IN_A_POWER * fixed.count("^")
    if len(variables) > MOST_EXPRESSIONS or crossings > MOST_CROSSINGS:
        raise InputError(
            f"The formula is too large: the limits are {MOST_EXPRESSIONS} variables and {MOST_CROSSINGS} crossings."
        )
    groupings = _groupings(random_terms, variables, text)
    terms = _expand(fixed, variables, text)
    offsets = tuple(variable for variable in variables if variable.is_offset)
    formula = Formula(text, response, _without_offsets(terms, offsets, text), groupings, offsets, removed=())
    used = {*formula.variables, *(factor for grouping in groupings for factor in grouping.factors)}
    formula = replace(formula, removed=tuple(variable for variable in variables if variable not in used))
    if not response.learns:
        Scale.of(response)  # refuses one that cannot be turned back
    if not formula.fixed:
        raise InputError(f"The formula '{text}' has no fixed term, not even an intercept.")
    if formula.response_column in formula.predictor_columns:
        raise InputError(f"The formula '{text}' has '{formula.response_column}' on both sides.")
    return formula


def _has_bare_bar(tokens: list[str]) -> bool:
    depths = accumulate(map(_change_in_depth, tokens))
    return any(token in ("|", "||") and depth == 0 for token, depth in zip(tokens, depths, strict=True))


def _without_offsets(terms: tuple[Term, ...], offsets: Term, text: str) -> tuple[Term, ...]:
    others = tuple(term for term in terms if not any(variable.is_offset for variable in term))
    if set(terms) - set(others) != {(offset,) for offset in offsets}:
        raise InputError(f"In the formula '{text}', each offset must be added as a fixed term of its own.")
    return others


def _sides(text: str) -> tuple[list[str], list[str]]:
    """The tokens before and after the ~."""
    tokens = tokens_of(text)
    if tokens.count("~") != 1 or "~" in (tokens[0], tokens[-1]):
        raise InputError(
            f"The formula '{text}' needs one '~', with the response before it and the predictors after it."
        )
    tilde = tokens.index("~")
    return tokens[:tilde], tokens[tilde + 1 :]


def tokens_of(text: str) -> list[str]:
    tokens = []
    position = 0
    depth = 0
    while position < len(text) and 0 <= depth < _MOST_DEPTH:
        match = TOKEN.match(text, position)
        if match is None:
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
        is_call = is_name(tokens[start]) and tokens[start + 1 : start + 2] == ["("]
        end = _closing(tokens, start + 1) if is_call else start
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
    """One grouping for each factor, with the blocks of all the random terms that name it. `a/b` names a and b:a."""
    blocks: dict[frozenset[Expression], list[tuple[Term, ...]]] = {}
    as_lme4_lists: dict[frozenset[Expression], Term] = {}
    for random_term in random_terms:
        effects = _expand(random_term.effects, variables, text)
        groups = [group for group in _expand(random_term.groups, variables, text) if group]
        are_columns = all(factor.is_column for group in groups for factor in group)
        if not (random_term.effects and effects and groups and are_columns):
            raise InputError(
                f"In the formula '{text}', a random term needs effects before its '|' and columns after it."
            )
        if any(variable.is_offset for effect in effects for variable in effect):
            raise InputError(f"In the formula '{text}', each offset must be added as a fixed term of its own.")
        new_blocks = [effects] if random_term.correlated else [(effect,) for effect in effects]
        for group in groups:
            blocks.setdefault(frozenset(group), []).extend(new_blocks)
        for group in _in_lme4s_order(groups, random_term.groups, variables):
            as_lme4_lists.setdefault(frozenset(group), group)
    return tuple(
        Grouping(as_lme4_lists[group], tuple(dict.fromkeys(found)), list(as_lme4_lists).index(group))
        for group, found in blocks.items()
    )


def _in_lme4s_order(groups: list[Term], tokens: list[str], variables: list[Expression]) -> list[Term]:
    """The factors of each group stand as they were written; but nesting is read backwards, and so are its groups."""
    written = [variables[int(token.removeprefix("v"))] for token in tokens if token.startswith("v")]
    is_nested = "/" in tokens
    ordered = [tuple(sorted(group, key=written.index, reverse=is_nested)) for group in groups]
    return ordered[::-1] if is_nested else ordered


def _expand(tokens: list[str], variables: list[Expression], text: str) -> tuple[Term, ...]:
    """The terms of a sum, lower orders first, and each with its factors in the order in which the formula has them."""
    import formulaic  # slow to import

    unclear = InputError(f"The terms of the formula '{text}' cannot be understood. Put arithmetic inside I().")
    powers = {after for token, after in pairwise(tokens) if token == "^"}
    has_only_terms = all(re.fullmatch(r"v?\d+|[-+*/^:()]|%in%", token) for token in tokens)
    if not (has_only_terms and powers <= {"2", "3"}) or tokens.count("*") > MOST_CROSSINGS:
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
