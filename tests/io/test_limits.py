"""Past each of the stated limits comes a refusal, before memory or time runs out."""

import io
import subprocess
import sys
import zipfile
import zlib

import openpyxl
import pytest
from PIL import Image

# Run in a process of its own, which may take only 1 GB more memory and 30 s of processor time.
CAPPED_PROGRAM = """
import resource
from functools import partial
from pathlib import Path

import pandas as pd

import pybiomass as pb
from pybiomass.io.images import read_image

calls = [
    partial(pb.read_table, "large.csv"),
    partial(pb.read_table, "wide.csv"),
    partial(pb.read_table, "far.xlsx"),
    partial(pb.read_table, "packed.xlsx"),
    partial(pb.load, "packed.pbm"),
    partial(pb.fit, pd.DataFrame({"y": [1]}), "y ~ x" + " + x" * 10**6),
]
pages_used, *_ = Path("/proc/self/statm").read_text().split()
most_bytes = int(pages_used) * resource.getpagesize() + 10**9
resource.setrlimit(resource.RLIMIT_AS, (most_bytes, most_bytes))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

assert read_image("vast.png") is None
for call in calls:
    try:
        call()
    except pb.InputError as error:
        print(error)
"""


def write_5_gb_of_nothing(path):
    with path.open("wb") as file:
        file.truncate(5 * 10**9)  # a hole, which takes no room on the disk


def write_workbook_with_a_far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = 1
    book.active["XFD1048576"] = 1
    book.save(path)


def write_archive_that_claims_3_gb(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", "{}")
        archive.getinfo("model.json").file_size = 3 * 10**9


def write_png_that_claims_60000_px_a_side(path):
    buffer = io.BytesIO()
    Image.new("RGB", (1, 1)).save(buffer, "png")
    png = bytearray(buffer.getvalue())
    png[16:20] = png[20:24] = (60_000).to_bytes(4)  # the width and the height
    png[29:33] = zlib.crc32(png[12:29]).to_bytes(4)  # the header's checksum
    path.write_bytes(png)


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_past_a_limit_comes_a_quick_refusal(tmp_path):
    write_5_gb_of_nothing(tmp_path / "large.csv")
    (tmp_path / "wide.csv").write_text(",".join(map(str, range(25_000))))
    write_workbook_with_a_far_cell(tmp_path / "far.xlsx")
    write_archive_that_claims_3_gb(tmp_path / "packed.xlsx")
    write_archive_that_claims_3_gb(tmp_path / "packed.pbm")
    write_png_that_claims_60000_px_a_side(tmp_path / "vast.png")

    output = subprocess.check_output([sys.executable, "-c", CAPPED_PROGRAM], cwd=tmp_path, text=True, timeout=120)
    messages = output.splitlines()
    assert len(messages) == 6, messages
    assert all("limit" in message for message in messages), messages
    assert f"{16_384 * 1_048_576:,} cells" in output  # XFD is the 16,384th column
