"""What a command is made of."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

# The values of the arguments that were typed, by their Python names. Those that were not typed are absent, so the
# defaults are always the functions' own.
type Given = Mapping[str, Any]


@dataclass(frozen=True)
class Argument:
    """An argument that takes a value: an option if `flag` begins with dashes, and otherwise a positional one.

    Attributes
    ----------
    flag, help
        What `--help` shows.
    parameter
        The Python argument that it gives, if that is not `flag` with underscores.
    goes_to
        Whose argument that is: the command's function's, or that of `load` or `configure`.
    type
        Turns what was typed into the value.
    choices
        The values that it may have.
    several
        Whether it takes a list of values.
    if_bare
        Its value when none follows it. Without this, one must.
    required
        Whether an option must be given.
    optional
        Whether a positional argument may be left out.
    """

    flag: str
    help: str
    _: KW_ONLY
    parameter: str | None = None
    goes_to: Literal["function", "load", "configure"] = "function"
    type: Callable[[str], object] = str
    choices: Sequence[object] | None = None
    several: bool = False
    if_bare: object = None
    required: bool = False
    optional: bool = False

    @property
    def key(self) -> str:
        """Its name among argparse's results."""
        return self.flag.removeprefix("--").replace("-", "_")

    @property
    def name(self) -> str:
        """Its name in Python."""
        return self.parameter or self.key


@dataclass(frozen=True, kw_only=True)
class Switch(Argument):
    """An option that takes no value, and sets its Python argument to `value`."""

    value: bool = True


@dataclass(frozen=True, kw_only=True)
class InputFile(Argument):
    """A path that is read, and so must never be written over.

    Attributes
    ----------
    read
        Opens the path. Without it, the command's function is given the path.
    read_with
        The names of other arguments that `read` takes, where they were given.
    """

    read: Callable[..., object] | None = None
    read_with: Sequence[str] = ()


@dataclass(frozen=True)
class OutputFile(Argument):
    """A file that is written. The command's function is given it as a `Destination`."""


@dataclass(frozen=True)
class OutputFolder(Argument):
    """A folder in which the command's function writes, and which it checks itself."""


# Every command with an `OutputFile` has this. Only one that lists it among its `arguments` passes it to its function.
OVERWRITE = Switch("--overwrite", "replace files that pybiomass did not write, or that were edited; never an input")


@dataclass(frozen=True)
class Output:
    """Where a function's result goes. `write` takes the result, and the `Destination` of `option` or else None."""

    option: OutputFile
    write: Callable[..., None]


@dataclass(frozen=True, kw_only=True)
class Command:
    """One command.

    Attributes
    ----------
    name, summary
        What `--help` shows.
    function
        The name of the public function that it calls, which is imported only then. A command that calls a method, or
        has something to say of its own, has a small function beside it instead.
    arguments
        Each is passed by its Python name, once any file has been read.
    output
        Where the result goes; None if the function writes its own.
    check
        Refuses the options that would have no effect, and that the function itself is not shown or cannot judge.
    """

    name: str
    summary: str
    function: str | Callable[..., object]
    arguments: Sequence[Argument] = ()
    output: Output | None = None
    check: Callable[[Given], None] | None = None

    @property
    def has_output_file(self) -> bool:
        return self.output is not None or any(isinstance(argument, OutputFile) for argument in self.arguments)

    @property
    def all_arguments(self) -> list[Argument]:
        """`arguments`, the option that names the output, and `--overwrite`."""
        arguments = list(self.arguments)
        if self.output is not None:
            arguments.insert(0, self.output.option)
        if self.has_output_file and OVERWRITE not in arguments:
            arguments.append(OVERWRITE)
        return arguments
