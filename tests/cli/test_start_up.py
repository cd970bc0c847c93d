"""Heavy libraries wait until they are needed."""

import subprocess
import sys

SHOW_HELP = """
import contextlib
from pybiomass.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
"""

IMPORT_EVERY_NAME = """
import pybiomass as pb
for name in pb.__all__:
    getattr(pb, name)
"""


def modules_loaded_by(code):
    printed = subprocess.check_output([sys.executable, "-c", f"{code}\nimport sys\nprint(*sys.modules)"], text=True)
    last_line = printed.splitlines()[-1]
    return set(last_line.split())


def test_help_loads_neither_numpy_nor_pandas():
    loaded = modules_loaded_by(SHOW_HELP)
    assert "pybiomass.cli.commands" in loaded
    assert not loaded & {"numpy", "pandas"}


def test_the_public_names_load_no_optional_library():
    assert not modules_loaded_by(IMPORT_EVERY_NAME) & {"torch", "rpy2", "onnxruntime"}
