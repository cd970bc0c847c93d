"""Write R/api.R: the R function and help page of each public Python function, from its signature and docstring.

Run it after changing either, and then roxygen2::roxygenise("rbridge"). A docstring's Notes become a section of the
help page. Its Examples are Python, so R's come from examples.R.
"""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pybiomass
from pybiomass.r.wording import in_r_terms

PACKAGE = Path(__file__).parents[1]
API_FILE = PACKAGE / "R" / "api.R"
EXAMPLES_FILE = PACKAGE / "tools" / "examples.R"

HEADER = "# Written by tools/generate.py from the Python package. Change it there."
LINE_WIDTH = 120

RPY2_MODULE = "pybiomass.r.embedded"  # its functions reach R from Python, so R has no need of them
WRITTEN_BY_HAND = {"compare_models", "save_figure"}

# The R function that a result passes through. One that is called for the files that it writes prints nothing.
FINISHED_BY = {
    "biomass_matrix": "as_community_matrix",
    "configure": "invisible",
    "demo": "invisible",
    "draw_overlays": "invisible",
    "report": "invisible",
    "run": "invisible",
    "simulate": "invisible",
    "write_submission": "invisible",
    "write_table": "invisible",
}

Function = Callable[..., Any]


def public_functions() -> dict[str, Function]:
    """The Python functions that R has too, by name."""
    functions = {}
    for name in sorted(pybiomass.__all__):
        value = getattr(pybiomass, name)
        if inspect.isfunction(value) and value.__module__ != RPY2_MODULE:
            functions[name] = value
    return functions


def api_text() -> str:
    """The whole of R/api.R."""
    examples = split_at_headings(EXAMPLES_FILE.read_text("utf-8"), r"^## (\w+)\n")
    blocks = [HEADER]
    for name, function in public_functions().items():
        if name in WRITTEN_BY_HAND:
            continue
        if name not in examples:
            raise SystemExit(f"{EXAMPLES_FILE.name} has no example under '## {name}'.")
        lines = [*help_page(name, function, examples[name]), *r_function(name, function)]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def split_at_headings(text: str, heading: str) -> dict[str, str]:
    """The text under each heading, by the name that the pattern `heading` captures. What precedes them is under ""."""
    opening, *pieces = re.split(heading, text, flags=re.MULTILINE)
    sections = {"": opening.strip()}
    for name, body in zip(pieces[::2], pieces[1::2], strict=True):
        sections[name] = body.strip()
    return sections


# The help page, as roxygen2's comments


def help_page(name: str, function: Function, example: str) -> list[str]:
    sections = docstring_sections(function)
    title, _, details = sections[""].partition("\n\n")
    lines = wrapped(title.rstrip("."))
    for paragraph in paragraphs(details):
        lines += ["", *wrapped(paragraph)]
    lines.append("")
    lines += parameter_tags(sections.get("Parameters", ""))
    lines += wrapped(f"@return {returned(name, sections)}", indent="  ")
    if "Notes" in sections:
        lines.append("@section Notes:")
        for paragraph in paragraphs(sections["Notes"]):
            lines += [*wrapped(paragraph), ""]
    lines += ["@examples", *example.splitlines(), "@export"]
    return [f"#' {line}".rstrip() for line in lines]


def docstring_sections(function: Function) -> dict[str, str]:
    """The sections of a NumPy docstring, in R's terms and with links to the functions that they name."""
    text = in_r_terms(inspect.getdoc(function) or "", arguments=inspect.signature(function).parameters)
    linked = re.sub(r"`(bm_\w+\(\))`", r"[\1]", text)
    return split_at_headings(linked, r"^(\w+)\n-{3,}\n")


def parameter_tags(section: str) -> list[str]:
    """An entry of the Parameters section is a line of names, and an indented description."""
    entries = split_at_headings(section, r"^(\S.*)\n")
    del entries[""]
    lines = []
    for names, description in entries.items():
        r_names = "..." if names.startswith("*") else names.replace(" ", "")
        lines += wrapped(f"@param {r_names} {description}", indent="  ")
    return lines


def returned(name: str, sections: dict[str, str]) -> str:
    description = sections.get("Returns", "Nothing.")
    if name.startswith("plot_"):
        description = description.replace("A plotnine figure", "A figure")  # with ggplot2 it is a ggplot
        return f"{description} [bm_plotnine()] says how to show and restyle it."
    return description


def paragraphs(text: str) -> list[str]:
    return [paragraph for paragraph in text.split("\n\n") if paragraph]


def wrapped(paragraph: str, indent: str = "") -> list[str]:
    """The paragraph's lines, short enough to follow roxygen2's prefix."""
    one_line = " ".join(paragraph.split())
    return textwrap.wrap(one_line, LINE_WIDTH - len("#' "), subsequent_indent=indent, break_on_hyphens=False)


# The function


def r_function(name: str, function: Function) -> list[str]:
    """It keeps Python's order of arguments, all of which R lets a caller give by position."""
    arguments = [r_argument(parameter) for parameter in inspect.signature(function).parameters.values()]
    if name in FINISHED_BY:
        body = [f'  result <- forward("{name}")', f"  {FINISHED_BY[name]}(result)"]
    else:
        body = [f'  forward("{name}")']
    return [*signature_lines(f"bm_{name} <- function(", arguments), *body, "}"]


def signature_lines(opening: str, arguments: list[str]) -> list[str]:
    """Lines break between arguments, and go on under the first of them."""
    closing = ") {"
    if not arguments:
        return [opening + closing]
    *leading, last = arguments
    first, *others = [*(f"{argument}," for argument in leading), last + closing]
    lines = [opening + first]
    for piece in others:
        longer = f"{lines[-1]} {piece}"
        if len(longer) <= LINE_WIDTH:
            lines[-1] = longer
        else:
            lines.append(" " * len(opening) + piece)
    return lines


def r_argument(parameter: inspect.Parameter) -> str:
    if parameter.kind is parameter.VAR_KEYWORD:
        return "..."
    if parameter.default is parameter.empty:
        return parameter.name
    return f"{parameter.name} = {r_value(parameter.default)}"


def r_value(default: object) -> str:
    if default is None:
        return "NULL"
    if isinstance(default, bool):
        return "TRUE" if default else "FALSE"
    if isinstance(default, str):
        return f'"{default}"'
    if isinstance(default, int | float):
        return str(default)
    if default == ():
        return "character()"
    raise SystemExit(f"The default {default!r} has no counterpart in R.")


if __name__ == "__main__":
    API_FILE.write_text(api_text(), "utf-8")
