"""Looking at what is on disk, and making it behave as it does on Windows."""

import errno
import os
from pathlib import Path

CHANGES = ("rename", "replace", "unlink")


def snapshot(folder):
    """Each file's bytes and each link's target, by path, apart from pybiomass's own records and cache."""
    found = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in (".pybiomass", ".cache")]
        for name in [*folders, *files]:
            path = Path(parent, name)
            if path.is_symlink():
                found[path.relative_to(folder).as_posix()] = path.readlink()
            elif path.is_file():
                found[path.relative_to(folder).as_posix()] = path.read_bytes()
    return found


def in_use(path):
    return PermissionError(errno.EACCES, "The file is being used by another process", str(path))


def before_each_change(monkeypatch, hook):
    """Call `hook` with the paths of each rename, replacement and deletion, before it happens."""

    def watched(change):
        def call(*paths, **options):
            hook([Path(path).absolute() for path in paths])
            return change(*paths, **options)

        return call

    for name in CHANGES:
        monkeypatch.setattr(os, name, watched(getattr(os, name)))


def open_in_excel(monkeypatch, file):
    def refuse(paths):
        if file.absolute() in paths:
            raise in_use(file)

    before_each_change(monkeypatch, refuse)


def fail_changes(monkeypatch, numbers, error=in_use):
    """Fail the changes with these numbers, counted from 0. The list that is returned gathers every change."""
    seen = []

    def count(paths):
        seen.append(paths)
        if len(seen) - 1 in numbers:
            raise error(paths[0])

    before_each_change(monkeypatch, count)
    return seen


def changes_to_open_files(monkeypatch):
    """A list that gathers each file that this process moves or deletes while it has it open or mapped (on Linux)."""
    found = []

    def look(paths):
        held = [os.path.realpath(descriptor) for descriptor in Path("/proc/self/fd").glob("*")]
        held += [line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()]
        for path in paths:
            found.extend(file for file in held if f"{file}/".startswith(f"{path}/"))

    before_each_change(monkeypatch, look)
    return found
