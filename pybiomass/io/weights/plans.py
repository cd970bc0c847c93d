"""The columns that `plan_weighing` puts on its sheet, beside the names and the weights."""

from __future__ import annotations

from collections.abc import Collection

from pybiomass.io.text import has_any_header

BATCH = "plan_batch"
SAMPLE = "plan_sample"
TAXON = "plan_taxon"
SIZE = "plan_size"
REASON = "plan_reason"
HEADERS = (BATCH, SAMPLE, TAXON, SIZE, REASON)


def is_plan(headers: Collection[str]) -> bool:
    return has_any_header(headers, HEADERS)


def without_plan_headers(headers: Collection[str]) -> list[str]:
    """`headers`, less those that a plan copied from the specimens, which may have been corrected since."""
    if not is_plan(headers):
        return list(headers)
    return [header for header in headers if not has_any_header([header], [*HEADERS, "export"])]
