"""Check that installing pybiomass compiles nothing, on Windows or macOS. It needs uv, and installs nothing.

Usage: python .ci/wheels.py [extra ...]   (by default, the extra that the README and R install)

An installer takes the newest version even where that has only its source. So it is not enough that some version has a
wheel: the versions that are chosen from wheels alone must be those that are chosen anyway.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import NamedTuple

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
CLASSIFIER = "Programming Language :: Python :: "
PYTHONS = [name.removeprefix(CLASSIFIER) for name in PROJECT["classifiers"] if name.startswith(CLASSIFIER)]
TRIES = 4
THREADS = 8  # the time goes on waiting for the index


class System(NamedTuple):
    name: str
    platform: str  # as uv names it
    macos: str = ""

    @property
    def pythons(self) -> list[str]:
        """Those that the README names for it."""
        is_older_mac = self.platform == "x86_64-apple-darwin" or self.macos == "13.0"
        return PYTHONS[:1] if is_older_mac else PYTHONS


SYSTEMS = [
    System("Windows x64", "x86_64-pc-windows-msvc"),
    *(System(f"macOS {version} on Intel", "x86_64-apple-darwin", f"{version}.0") for version in (13, 14, 15)),
    *(System(f"macOS {version} on Apple", "aarch64-apple-darwin", f"{version}.0") for version in (13, 14, 15)),
]


def resolve(requirements: list[str], system: System, python: str, *options: str) -> set[str]:
    """The versions that would be installed, each as name==version."""
    command = ["uv", "pip", "compile", "-", "--quiet", "--no-header", "--no-annotate", "--python", sys.executable]
    command += ["--python-version", python, "--python-platform", system.platform, *options]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": system.macos}
    done = subprocess.run(
        command, input="\n".join(requirements), env=environment, capture_output=True, encoding="utf-8", check=True
    )
    return set(done.stdout.split())


def problem(system: System, python: str, extra: str | None) -> str | None:
    """What is wrong with one installation, if anything."""
    requirements = list(PROJECT["dependencies"])
    if extra:
        requirements += PROJECT["optional-dependencies"][extra]
    case = f"{system.name}, Python {python}, {extra or 'no extra'}"
    try:
        from_wheels = resolve(requirements, system, python, "--only-binary", ":all:")
        chosen = resolve(requirements, system, python)
    except subprocess.CalledProcessError as error:
        return f"{case}: {error.stderr}"
    if chosen != from_wheels:
        return f"{case}: takes {sorted(chosen - from_wheels)}, where wheels give {sorted(from_wheels - chosen)}"
    return None


def lasting_problem(system: System, python: str, extra: str | None) -> str | None:
    """A release that appears between two questions to the index makes their answers differ, so they are put again."""
    for _ in range(TRIES):
        found = problem(system, python, extra)
        if found is None:
            break
    return found


def main() -> None:
    extras = sys.argv[1:] or [None, "cpu"]
    cases = [(system, python, extra) for system in SYSTEMS for python, extra in product(system.pythons, extras)]
    with ThreadPoolExecutor(THREADS) as pool:
        problems = list(filter(None, pool.map(lambda case: lasting_problem(*case), cases)))
    if problems:
        sys.exit("\n".join(problems))
    print(f"All {len(cases)} installations take only wheels.")


if __name__ == "__main__":
    main()
