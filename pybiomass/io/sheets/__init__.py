"""Tables as people save them: CSV in any dialect, Excel, OpenDocument or Parquet.

reading.py takes these steps, and gives a `Sheet` (sheet.py), which has the cells as text or as numbers:

| step | file |
|---|---|
| refuse what would not fit into memory | limits.py |
| read the file's rows | delimited.py; workbooks.py, formatting.py |
| find the header, which may take several rows | headers.py |
| leave out the rows that are not data | rows.py, summaries.py |
| read numbers, whatever their decimal mark | decimals.py |
"""

from pybiomass.io.sheets.reading import TABLE_SUFFIXES, read_sheet, read_table
from pybiomass.io.sheets.sheet import IDENTIFIERS, MISSING, TAXONOMY, Sheet
from pybiomass.io.sheets.writing import write_csv, write_table

__all__ = [
    "IDENTIFIERS",
    "MISSING",
    "TABLE_SUFFIXES",
    "TAXONOMY",
    "Sheet",
    "read_sheet",
    "read_table",
    "write_csv",
    "write_table",
]
