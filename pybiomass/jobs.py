"""Slow work on many image files: on threads or on a Dask cluster, and remembered in a cache."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pybiomass import __version__
from pybiomass.errors import BiomassError, optional
from pybiomass.io.cache import kept_results, result_key
from pybiomass.io.files import PathLike, as_path
from pybiomass.parallel import in_order, map_threads, progress_bar

Work = Callable[[list[Any]], list[bytes | None]]  # a result for each item, or None if its file cannot be read
_settings: dict[str, Any] = {"cache": None, "scheduler": None}
_DASK_BATCHES, _IN_FLIGHT, _CONNECT_S = 8, 1000, 20


def configure(cache: PathLike | None = None, scheduler: str | None = None) -> None:
    """Choose how images are measured and shown to networks, for all later calls. With no arguments it is undone.

    Parameters
    ----------
    cache
        A folder in which results are kept. Interrupted work then resumes, and unchanged images are not read again.
    scheduler
        The address of a Dask scheduler, such as "tcp://node1:8786", to do the work on. It needs the `dask` extra, and
        workers that have this version of pybiomass and see the images at the same paths.
    """
    _settings.update(cache=None if cache is None else as_path(cache, "cache").absolute(), scheduler=scheduler)


@contextmanager
def configured(cache: PathLike | None, scheduler: str | None, usual_cache: Path | None = None) -> Iterator[None]:
    """`configure` for one call. What is not given stays as it was."""
    before = dict(_settings)
    configure(cache or before["cache"] or usual_cache, scheduler or before["scheduler"])
    try:
        yield
    finally:
        _settings.update(before)


def elsewhere() -> bool:
    return bool(_settings["scheduler"])


def for_each(
    work: Work,
    items: Sequence[Any],
    paths_of: Callable[[Any], tuple[Any, ...]],
    settings: str,
    *,
    label: str,
    batch: int,
    workers: int | None,
) -> list[bytes | None]:
    """The result of each item. It may depend only on `settings`, the item, and the files that `paths_of` names."""
    with ExitStack() as stack:
        found: list[bytes | None] = [None] * len(items)
        if kept := _settings["cache"] and stack.enter_context(kept_results(_settings["cache"])):
            keys = [result_key(f"{settings} {item}", paths_of(item)) for item in items]
            found = kept.get(keys)
        new = [index for index, result in enumerate(found) if result is None]
        step = batch * (_DASK_BATCHES if elsewhere() else 1)
        batches = ([items[index] for index in new[start : start + step]] for start in range(0, len(new), step))
        if elsewhere() and new:
            files = (path for index in new for path in paths_of(items[index]) if isinstance(path, str))
            client = stack.enter_context(_cluster(next(filter(lambda path: Path(path).is_file(), files), None)))
            shared = client.submit(partial, _in_batches, work, batch, pure=False)  # sent once, and made again if lost
            done = in_order(lambda some: client.submit(_call, shared, some, pure=False), batches, _IN_FLIGHT)
        else:
            done = map_threads(work, batches, workers)
        bar, places = stack.enter_context(progress_bar(label, len(new), "frames")), iter(new)
        for results in stack.enter_context(closing(done)):
            for result, index in zip(results, places, strict=False):
                found[index] = result
                if kept and result is not None and (key := keys[index]):
                    kept.put(key, result)
            bar.update(len(results))
        return found


def _in_batches(work: Work, size: int, items: list[Any]) -> list[bytes | None]:
    return [result for start in range(0, len(items), size) for result in work(items[start : start + size])]


def _call(work: Work, items: list[Any]) -> list[bytes | None]:
    return work(items)


def _what_a_worker_sees(path: str | None) -> tuple[str, bool]:
    return __version__, path is None or Path(path).is_file()


@contextmanager
def _cluster(image: str | None) -> Iterator[Any]:
    """A client, once the workers are known to have this version and to see the images."""
    dask, address = optional("distributed", "dask"), _settings["scheduler"]
    try:
        client = dask.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise BiomassError(f"The Dask scheduler at '{address}' cannot be reached: {error}") from error
    with client:
        try:
            version, sees = client.submit(_what_a_worker_sees, image, pure=False).result()
        except Exception as error:
            raise BiomassError(f"The Dask workers cannot run pybiomass: {error}") from error
        if version != __version__:
            raise BiomassError(f"The Dask workers have pybiomass {version}, and this is {__version__}.")
        if not sees:
            raise BiomassError(f"The Dask workers cannot see '{image}'. Give full paths on a drive that they share.")
        try:
            yield client
        except (dask.KilledWorker, dask.client.FutureCancelledError) as error:
            raise BiomassError(f"The Dask cluster did not finish the work: {error}") from error
