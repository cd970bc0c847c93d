"""What becomes of a command's result: a table is written or printed, and a model is saved."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import pybiomass as pb
from pybiomass.cli.definitions import Output, OutputFile
from pybiomass.cli.destinations import Destination

if TYPE_CHECKING:
    import pandas as pd

    from pybiomass.storage.stored import Stored

_MOST_PRINTED_ROWS = 60


def write_or_print(table: pd.DataFrame, out: Destination | None) -> None:
    """With no file to write, a person at a terminal gets aligned columns, and a pipe gets the whole table as CSV."""
    from pybiomass.io.sheets import write_csv  # deferred: it loads pandas

    if out is not None:
        with out.writing() as scratch:
            pb.write_table(table, scratch)
        print(f"Wrote {len(table):,} rows to {out.path}")
    elif sys.stdout.isatty():
        print(table.to_string(index=False, max_rows=_MOST_PRINTED_ROWS, float_format="{:.4g}".format))
    else:
        write_csv(table, sys.stdout)


def _save_and_describe(model: Stored, out: Destination) -> None:
    with out.writing() as scratch:
        model.save(scratch)
    print(model)


def write_report(path: Destination, **arguments: Any) -> None:
    with path.writing() as scratch:
        pb.report(path=scratch, **arguments)
    print(f"Open {path.path}")


TABLE_OUTPUT = Output(
    option=OutputFile("--out", "write the table to this .csv, .xlsx or .parquet file, instead of printing it"),
    write=write_or_print,
)
MODEL_OUTPUT = Output(
    option=OutputFile("--out", "the model file to write, by custom ending in .pbm", required=True),
    write=_save_and_describe,
)
