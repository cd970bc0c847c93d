"""A model file with a few bytes changed still predicts, or is refused with one of our own errors."""

import contextlib
import io
import zipfile
from pathlib import Path

import numpy as np
from conftest import simulated_specimens
from hypothesis import given, settings
from hypothesis import strategies as st

import pybiomass as pb
from pybiomass.loading import from_bytes

MODEL_FILE = Path(__file__).parent.parent / "models" / "format-1" / "specimens.pbm"
SPECIMENS = simulated_specimens(each=6)
INSERTIONS = [b"", b"0", b"9", b"-", b"null", b'"', b"[]", b"x"]


def read_members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def as_archive(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


@settings(max_examples=180)
@given(st.data())
def test_any_model_file_works_or_is_refused(data):
    members = read_members(MODEL_FILE)
    name = data.draw(st.just("model.json") | st.sampled_from(sorted(members)))
    contents = members[name]
    start = data.draw(st.integers(0, len(contents)))
    inserted = data.draw(st.sampled_from(INSERTIONS))
    n_removed = data.draw(st.integers(0, 4))
    members[name] = contents[:start] + inserted + contents[start + n_removed :]

    with contextlib.suppress(pb.BiomassError), np.errstate(all="ignore"):
        model = from_bytes(as_archive(members))
        assert len(model.predict(SPECIMENS)) == len(SPECIMENS)
