"""Stated limits, and our own parsers on any input."""

import contextlib
import io
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import simulated_specimens
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import pybiomass as pb
from pybiomass.io.names import frames_from_names
from pybiomass.loading import from_bytes

MANY = settings(max_examples=settings().max_examples * 3)
TABLE = simulated_specimens(each=6)
CAPPED = """
import resource, sys, pandas as pd, pybiomass as pb
from pybiomass.io.images import read_image
calls = [(pb.read_table, name) for name in ("large.csv", "wide.csv", "far.xlsx", "packed.xlsx")]
calls += [(pb.load, "packed.pbm"), (lambda text: pb.fit(pd.DataFrame({"y": [1]}), text), "y ~ x" + " + x" * 10**6)]
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 10**9,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
assert read_image("vast.png") is None
for call, argument in calls:
    try:
        call(argument)
    except pb.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_past_a_limit_comes_a_quick_refusal(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(5 * 10**9)  # a hole, which takes no room
    (tmp_path / "wide.csv").write_text(",".join(map(str, range(25_000))))
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    for name in ("packed.xlsx", "packed.pbm"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("model.json", "{}")
            archive.filelist[0].file_size = 3 * 10**9
    Image.new("RGB", (1, 1)).save(small := io.BytesIO(), "png")
    header = b"IHDR" + (60_000).to_bytes(4) * 2 + small.getvalue()[24:29]
    (tmp_path / "vast.png").write_bytes(
        small.getvalue()[:12] + header + zlib.crc32(header).to_bytes(4) + small.getvalue()[33:]
    )
    said = subprocess.check_output([sys.executable, "-c", CAPPED], cwd=tmp_path, text=True, timeout=120).splitlines()
    assert ["limit" in line for line in said] == [True] * 6, said


@pytest.mark.parametrize("kind", ["L.png", "LA.png", "RGBA.png", "P.png", "I;16.png", "RGB.tif", "I;16.tif", "RGB.bmp"])
def test_every_kind_of_image_gives_one_area(tmp_path, kind):
    grey = np.full((120, 160), 60, np.uint8)
    grey[30:70, 40:90] = 200
    mode = kind.partition(".")[0]
    image = Image.fromarray(grey.astype(np.uint16) * 257) if mode == "I;16" else Image.fromarray(grey).convert(mode)
    image.save(tmp_path / f"räka #1 {kind}")
    assert list(pb.measure(tmp_path).area_px) == [2000]


def pieces(*words):
    return st.lists(st.sampled_from(words) | st.text(max_size=2), max_size=24).map("".join)


@MANY
@given(
    st.lists(pieces("1_", "a", "_2", "_2024_10_29", "-12-10-51-585", "-99", "cam1", "_l", "/", "images"), min_size=1)
)
def test_any_file_names(names):
    paths = [str(Path("root", f"x{name}.png")) for name in names]
    with contextlib.suppress(pb.InputError):
        assert frames_from_names(Path("root"), paths, "auto").specimen.count() == len(paths)


@MANY
@given(
    st.sampled_from(["", "specimen,mass_mg\n", "Name;Image File Name;Area\n", "sample\tfraction\n", "path,green_g\n"]),
    pieces(*',;\t\n\n"<-.', "000", "001", "1.5", "1,234", "1e999", "Total", "mg", "specimen", "NA"),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_any_table_is_read_or_refused(tmp_path_factory, header, body, encoding):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    path.write_text(header + body, encoding, "replace")
    readers = pb.read_table, pb.read_frames, pb.read_pasture, lambda path: pb.check_masses(TABLE, path)
    for read in readers:
        with contextlib.suppress(pb.InputError):
            assert isinstance(read(path), pd.DataFrame)


@MANY
@given(pieces("area_px", "taxon", "sample", "log(", "I(", "factor(", "(1 | ", "||", " + ", *"()()*:/^-`012"))
def test_any_formula_is_fitted_or_refused(terms):
    with contextlib.suppress(pb.BiomassError):
        assert pb.fit(TABLE, f"log(mass_mg) ~ {terms}").predict(TABLE).pred_median.notna().all()


@MANY
@given(st.data())
def test_any_model_file_works_or_is_refused(data):
    with zipfile.ZipFile(Path(__file__).with_name("models") / "format-1" / "specimens.pbm") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    name = data.draw(st.just("model.json") | st.sampled_from(sorted(parts)))
    start = data.draw(st.integers(0, len(parts[name])))
    new = data.draw(st.sampled_from([b"", b"0", b"9", b"-", b"null", b'"', b"[]", b"x"]))
    parts[name] = parts[name][:start] + new + parts[name][start + data.draw(st.integers(0, 4)) :]
    with zipfile.ZipFile(changed := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    with contextlib.suppress(pb.BiomassError), np.errstate(all="ignore"):
        assert len(from_bytes(changed.getvalue()).predict(TABLE)) == len(TABLE)
