"""The command line. It reads files, calls one public function, and writes the result; it holds no statistics.

| to change | go to |
|---|---|
| a command, or an option of its own | commands/, which has a file for each step of an analysis |
| an option that several of those files share | options.py |
| how a table or a model is read | inputs.py |
| how a result is written or printed | outputs.py |
| which files a result may replace | destinations.py |
| when `--device` or `--cache` is refused | image_work.py |

definitions.py says what a command and its arguments are, parser.py reads a line, and program.py carries it out.

So that `pybiomass --help` is quick, nothing here may load NumPy or pandas until a command runs. That is why most
imports from the rest of the package are inside functions.
"""

from pybiomass.cli.program import main

__all__ = ["main"]
