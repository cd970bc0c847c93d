"""Write the R function and help page of each public Python function, from its signature and docstring.

Run it after changing either, and then roxygen2::roxygenise("rbridge"). The examples come from examples.R.
"""

from __future__ import annotations

import inspect
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pybiomass
from pybiomass.r.reticulate import in_r_terms

PACKAGE = Path(__file__).parents[1]
WRITTEN_BY_HAND = {"compare_models"}
AFTERWARDS = {"biomass_matrix": "with_row_names"}
INVISIBLE = {
    "write_table",
    "save_figure",
    "report",
    "draw_overlays",
    "run",
    "demo",
    "simulate",
    "write_submission",
    "configure",
}
HEADER = "# Written by tools/generate.py from the Python package. Change it there.\n"


def public_functions() -> dict[str, Callable[..., Any]]:
    """All but the rpy2 bridge."""
    found = {name: getattr(pybiomass, name) for name in pybiomass.__all__}
    return {name: f for name, f in found.items() if inspect.isfunction(f) and f.__module__ != "pybiomass.r.embedded"}


def r_value(value: object) -> str:
    special = {None: "NULL", True: "TRUE", False: "FALSE", (): "character()"}
    return (
        special[value]
        if isinstance(value, bool | tuple | None)
        else f'"{value}"'
        if isinstance(value, str)
        else f"{value:g}"
    )


def comment(text: str, indent: str = "") -> str:
    return textwrap.fill(
        " ".join(text.split()), 120, initial_indent="#' ", subsequent_indent=f"#' {indent}", break_on_hyphens=False
    )


def help_page(name: str, function: Callable[..., Any], example: str) -> str:
    parameters = inspect.signature(function).parameters
    # A name that is both a function and an argument here, such as `totals`, means the argument.
    text = re.sub(rf"`({'|'.join(parameters) or '$^'})`", r"`\1 `", inspect.getdoc(function) or "")
    text = re.sub(r"`(\w+) `", r"`\1`", re.sub(r"`(bm_\w+\(\))`", r"[\1]", in_r_terms(text)))
    summary, *rest = re.split(r"\n\n(Parameters|Returns)\n-+\n", text)
    parts = dict(zip(rest[::2], rest[1::2], strict=True))
    title, *details = summary.split("\n\n")
    lines = [comment(title.rstrip(".")), "#'", *(f"{comment(paragraph)}\n#'" for paragraph in details)]
    for names, meaning in re.findall(r"^(\S.*)\n((?:    .*\n?)+)", parts.get("Parameters", ""), re.MULTILINE):
        lines.append(comment(f"@param {'...' if names.startswith('*') else names.replace(' ', '')} {meaning}", "  "))
    returned = "A figure; see [bm_plotnine()]." if name.startswith("plot_") else "A model." if name == "load" else None
    returned = returned or ("Nothing." if function.__annotations__["return"] == "None" else "A data frame.")
    lines += [comment(f"@return {parts.get('Returns', returned)}", "  "), "#' @examples"]
    return "\n".join([*lines, *(f"#' {line}".rstrip() for line in example.splitlines()), "#' @export"])


def r_function(name: str, function: Callable[..., Any]) -> str:
    arguments = [
        "..." if p.kind is p.VAR_KEYWORD else p.name if p.default is p.empty else f"{p.name}\0=\0{r_value(p.default)}"
        for p in inspect.signature(function).parameters.values()
    ]
    start = f"bm_{name} <- function("
    head = textwrap.fill(
        f"{', '.join(arguments)})\0{{",
        120,
        initial_indent=start,
        subsequent_indent=" " * len(start),
        break_on_hyphens=False,
    )
    after = AFTERWARDS.get(name, "invisible" if name in INVISIBLE else None)
    body = f'  result <- forward("{name}")\n  {after}(result)' if after else f'  forward("{name}")'
    return f"{head}\n{body}\n}}".replace("\0", " ")


def generated() -> dict[Path, str]:
    """The text of each file."""
    blocks = re.split(r"^## (\w+)\n", (PACKAGE / "tools" / "examples.R").read_text("utf-8"), flags=re.MULTILINE)
    examples = dict(zip(blocks[1::2], blocks[2::2], strict=True))
    files: dict[Path, str] = defaultdict(lambda: HEADER)
    for name, function in public_functions().items():
        if name not in WRITTEN_BY_HAND:
            path = (
                PACKAGE / "R" / f"api-{function.__module__.split('.')[1 if 'pasture' in function.__module__ else -1]}.R"
            )
            files[path] += f"\n{help_page(name, function, examples[name].strip())}\n{r_function(name, function)}\n"
    return dict(files)


if __name__ == "__main__":
    files = generated()
    for old in (PACKAGE / "R").glob("api-*.R"):
        old.unlink()
    for path, text in files.items():
        path.write_text(text, "utf-8")
