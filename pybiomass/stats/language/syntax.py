"""R's expressions as trees: tokens, parsing, and printing as `deparse` does."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

NAME = r"`[^`]+`|(?:[^\W\d]|\.(?!\d))[\w.]*"  # as R spells one, with or without backticks
_NAMED_NUMBERS = {"pi": math.pi, "Inf": math.inf}
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?L?"
_TEXT = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_OPERATOR = r"%in%|%%|%/%|\|\||\*\*|[<>=!]=|[-+*/^:~|&!<>=(),]"
TOKEN = re.compile(rf"\s*((?:\w+::)?(?:{NAME})|{_NUMBER}|{_TEXT}|{_OPERATOR})")

# How tightly each operator binds, as in R.
_BINARY = {"|": 1, "&": 2, "+": 5, "-": 5, "*": 6, "/": 6, "%in%": 7, "%%": 7, "%/%": 7, ":": 8, "^": 10}
_BINARY |= dict.fromkeys(["==", "!=", "<", ">", "<=", ">="], 4)
_UNARY = {"!": 3, "-": 9, "+": 9}
_PRINTED_WITHOUT_SPACES = ("/", "^", ":", "%%", "%/%")
_LOGICAL_WORDS = {"TRUE": True, "FALSE": False}
_LOGICAL_LETTERS = {"T": True, "F": False}  # only as a named argument's value, since a column may be called T


@dataclass(frozen=True)
class Name:
    column: str


@dataclass(frozen=True)
class Constant:
    value: float | bool | str
    spelling: str  # as R prints it


@dataclass(frozen=True)
class Call:
    """A function or an operator. Parentheses are a call of "("."""

    function: str
    arguments: tuple[Node, ...]
    names: tuple[str | None, ...]  # of the arguments that have one

    @classmethod
    def of(cls, function: str, *arguments: Node, **named: Node) -> Call:
        return cls(function, (*arguments, *named.values()), (*[None] * len(arguments), *named))


type Node = Name | Constant | Call


def is_name(token: str) -> bool:
    return re.fullmatch(rf"(\w+::)?({NAME})", token) is not None and token not in _LOGICAL_WORDS


def quoted(column: str) -> str:
    """A column's name as a formula spells it."""
    return column if re.fullmatch(NAME, column) and column not in (*_LOGICAL_WORDS, ".") else f"`{column}`"


def number(value: float) -> Node:
    """A constant that keeps every digit."""
    if value < 0:
        return Call.of("(", Call.of("-", number(-value)))
    return Constant(float(value), repr(float(value)))


def text(value: str) -> Constant:
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return Constant(value, f'"{escaped}"')


def nodes_in(tree: Node) -> Iterator[Node]:
    yield tree
    if isinstance(tree, Call):
        for argument in tree.arguments:
            yield from nodes_in(argument)


def parse(tokens: list[str]) -> Node:
    """The tree of a whole expression; a SyntaxError if the tokens are not one."""
    remaining = tokens[::-1]
    tree = _expression(remaining, 0)
    if remaining:
        raise SyntaxError(remaining[-1])
    return tree


def _take(remaining: list[str], wanted: str | None = None) -> str:
    if not remaining or wanted not in (None, remaining[-1]):
        raise SyntaxError(wanted)
    return remaining.pop()


def _expression(remaining: list[str], least_binding: int) -> Node:
    """Take tokens from the end of `remaining`, up to an operator that binds less tightly than `least_binding`."""
    tree = _operand(remaining)
    while remaining and _BINARY.get(remaining[-1], -1) >= least_binding:
        operator = _take(remaining)
        right_binding = _UNARY["-"] if operator == "^" else _BINARY[operator] + 1  # powers group to the right
        tree = Call.of(operator, tree, _expression(remaining, right_binding))
    return tree


def _operand(remaining: list[str]) -> Node:
    token = _take(remaining)
    if token in _UNARY:
        return Call.of(token, _expression(remaining, _UNARY[token]))
    if token == "(":
        inside = _expression(remaining, 0)
        _take(remaining, ")")
        return Call.of("(", inside)
    if token in _LOGICAL_WORDS:
        return Constant(_LOGICAL_WORDS[token], token)
    if re.fullmatch(_NUMBER, token):
        value = float(token.removesuffix("L"))
        return Constant(value, token if token.endswith("L") else _as_r_prints(value))
    if re.fullmatch(_TEXT, token):
        return text(re.sub(r"\\(.)", r"\1", token[1:-1]))
    if not is_name(token) or token == ".":
        raise SyntaxError(token)
    if remaining[-1:] == ["("]:
        return _call(token, remaining)
    return Constant(_NAMED_NUMBERS[token], token) if token in _NAMED_NUMBERS else Name(token.strip("`"))


def _call(function: str, remaining: list[str]) -> Call:
    _take(remaining, "(")
    arguments: list[Node] = []
    names: list[str | None] = []
    while remaining[-1:] != [")"]:
        if arguments:
            _take(remaining, ",")
        name = None
        if remaining[-2:-1] == ["="] and is_name(remaining[-1]):
            name = _take(remaining)
            _take(remaining, "=")
        argument = _expression(remaining, 0)
        if name is not None and isinstance(argument, Name) and argument.column in _LOGICAL_LETTERS:
            argument = Constant(_LOGICAL_LETTERS[argument.column], argument.column)
        arguments.append(argument)
        names.append(name)
    _take(remaining, ")")
    return Call(function, tuple(arguments), tuple(names))


def _as_r_prints(value: float) -> str:
    """Fifteen digits, in fixed notation unless scientific notation is shorter."""
    if not math.isfinite(value):
        raise SyntaxError(value)
    mantissa, exponent = f"{value:.14e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    decimals = max(len(mantissa.replace(".", "")) - 1 - int(exponent), 0)
    return min(f"{value:.{decimals}f}", f"{mantissa}e{exponent}", key=len)


def deparse(tree: Node, every_digit: bool = False) -> str:
    """The expression as R prints it, which is how a term is named; or with `every_digit` of its numbers."""
    if isinstance(tree, Name):
        return f"`{tree.column}`" if tree.column in _NAMED_NUMBERS else quoted(tree.column)
    if isinstance(tree, Constant):
        has_digits = isinstance(tree.value, float) and math.isfinite(tree.value)
        return repr(tree.value) if every_digit and has_digits else tree.spelling
    parts = [deparse(argument, every_digit) for argument in tree.arguments]
    if tree.function == "(":
        return f"({parts[0]})"
    if tree.function in _UNARY and len(parts) == 1:
        return tree.function + parts[0]
    if tree.function in _BINARY:
        return (tree.function if tree.function in _PRINTED_WITHOUT_SPACES else f" {tree.function} ").join(parts)
    named = [part if name is None else f"{name} = {part}" for name, part in zip(tree.names, parts, strict=True)]
    return f"{tree.function}({', '.join(named)})"
