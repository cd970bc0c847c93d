"""Slow work on many image files: on threads or on a Dask cluster, and remembered in a cache."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pybiomass import __version__
from pybiomass.errors import BiomassError, InputError
from pybiomass.extras import optional
from pybiomass.io.cache import ResultCache, open_cache, result_key
from pybiomass.io.files import PathLike, as_path
from pybiomass.parallel import map_threads, progress_bar, results_in_order

if TYPE_CHECKING:
    from distributed import Client

type Results = list[bytes | None]  # one for each item, or None where its file cannot be read
type Work[Item] = Callable[[list[Item]], Results]  # does a batch of items

_BATCHES_PER_DASK_TASK = 8  # a task costs far more to schedule than a thread's does
_DASK_TASKS_IN_FLIGHT = 1000
_CONNECT_TIMEOUT_S = 20


@dataclass
class _Configuration:
    cache: Path | None = None
    scheduler: str | None = None


_configuration = _Configuration()  # one for the whole process


def configure(cache: PathLike | None = None, scheduler: str | None = None) -> None:
    """Choose where images are measured and shown to networks, and whether the results are kept, for all later calls.

    Each call replaces both settings, so a call with no arguments restores the defaults: this machine, and no cache.

    Parameters
    ----------
    cache
        A folder in which to keep each image's results. Interrupted work then resumes, and unchanged images are not
        read again.
    scheduler
        The address of a Dask scheduler, such as "tcp://node1:8786", to do the work on. It needs the "dask" extra, and
        workers that have this version of pybiomass and see the images at the same paths.

    Notes
    -----
    A result is reused only while the image's path, size and times, the settings and pybiomass's code are unchanged, so
    a folder that was moved or copied is measured again. The cache only grows, and is safe to delete.

    The scheduler is first contacted when there is work to do. It runs any code that it is sent, so keep it on a private
    network. One machine needs no scheduler: all of its cores are used anyway.

    Examples
    --------
    >>> image = pb.read_frames("export").loc[:0, ["specimen", "path"]]
    >>> pb.configure(cache="cache")
    >>> first = pb.measure(image)
    >>> again = pb.measure(image)  # from the cache
    >>> pb.configure()
    >>> again.equals(first)
    True
    """
    folder = None if cache is None else as_path(cache, "cache").absolute()
    if folder is not None and folder.is_file():
        raise InputError(f"'{folder}' is a file; `cache` must be a folder.")
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler):
        raise InputError(f"`scheduler` must be an address such as 'tcp://node1:8786', not {scheduler!r}.")
    _configuration.cache = folder
    _configuration.scheduler = scheduler


@contextmanager
def configured(cache: PathLike | None, scheduler: str | None, usual_cache: Path | None = None) -> Iterator[None]:
    """`configure` for one block. What is not given stays as it was, and `usual_cache` serves if there is no other."""
    earlier_cache = _configuration.cache
    earlier_scheduler = _configuration.scheduler
    if cache is None:
        cache = earlier_cache or usual_cache
    if scheduler is None:
        scheduler = earlier_scheduler
    configure(cache, scheduler)
    try:
        yield
    finally:
        _configuration.cache = earlier_cache
        _configuration.scheduler = earlier_scheduler


def cache_folder() -> Path | None:
    return _configuration.cache


def configured_cache() -> AbstractContextManager[ResultCache | None]:
    """Open the cache, for results that `for_each` cannot give. It is None where there is no cache."""
    if _configuration.cache is None:
        return nullcontext()
    return open_cache(_configuration.cache)


def elsewhere() -> bool:
    """Whether work goes to a Dask cluster, and so must be something that can be sent there."""
    return _configuration.scheduler is not None


def for_each[Item](
    work: Work[Item],
    items: Sequence[Item],
    paths_of: Callable[[Item], Iterable[object]],
    settings: str,
    *,
    label: str,
    batch: int,
    workers: int | None,
) -> Results:
    """The result of each item, from the cache or else from `work`, which is given `batch` items at a time.

    A result may depend only on `settings`, the item, and the files that `paths_of` names, since those are its key in
    the cache. `label` is for the progress bar, and `workers` is the number of threads on this machine.
    """
    compute = partial(_compute, work, paths_of=paths_of, label=label, batch=batch, workers=workers)
    if _configuration.cache is None:
        return list(compute(items))

    with open_cache(_configuration.cache) as cache:
        keys = [result_key(f"{settings} {item}", paths_of(item)) for item in items]
        results = cache.get(keys)
        uncached = [index for index, result in enumerate(results) if result is None]
        with closing(compute([items[index] for index in uncached])) as computed:
            for index, result in zip(uncached, computed, strict=True):
                results[index] = result
                key = keys[index]
                if key is not None and result is not None:  # an unreadable file is tried again next time
                    cache.put(key, result)
        return results


def _compute[Item](
    work: Work[Item],
    items: Sequence[Item],
    paths_of: Callable[[Item], Iterable[object]],
    label: str,
    batch: int,
    workers: int | None,
) -> Generator[bytes | None]:
    """Yield each item's result in order, as soon as its batch is done."""
    scheduler = _configuration.scheduler
    if scheduler is not None and items:
        image = _first_existing(path for item in items for path in paths_of(item))
        batches_done = _map_cluster(work, items, batch, scheduler, image)
    else:
        batches_done = map_threads(work, _batches(items, batch), workers)
    with progress_bar(label, len(items), "frames") as bar, closing(batches_done):
        for results in batches_done:
            yield from results
            bar.update(len(results))


def _batches[Item](items: Sequence[Item], size: int) -> Iterator[list[Item]]:
    for start in range(0, len(items), size):
        yield list(items[start : start + size])


def _first_existing(paths: Iterable[object]) -> str | None:
    for path in paths:
        if isinstance(path, str) and Path(path).is_file():
            return path
    return None


def _map_cluster[Item](
    work: Work[Item], items: Sequence[Item], batch: int, scheduler: str, image: str | None
) -> Generator[Results]:
    """Yield the results of each task in order, from a Dask cluster whose workers must be able to see `image`."""
    dask = optional("distributed", "dask")
    with _connect(scheduler) as client:
        _check_workers(client, image)
        try:
            # `work` may hold a whole network. As the result of a task it is sent only once, and is made again if the
            # worker that holds it dies.
            shared_work = client.submit(_identity, work, pure=False)
            tasks = _batches(items, batch * _BATCHES_PER_DASK_TASK)
            futures = (client.submit(_run_task, shared_work, task, batch, pure=False) for task in tasks)
            yield from results_in_order(futures, ahead=_DASK_TASKS_IN_FLIGHT)
        except (dask.KilledWorker, dask.client.FutureCancelledError) as error:
            raise BiomassError(f"The Dask cluster did not finish the work: {error}") from error


def _connect(scheduler: str) -> Client:
    dask = optional("distributed", "dask")
    try:
        return dask.Client(scheduler, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise BiomassError(f"The Dask scheduler at '{scheduler}' cannot be reached: {error}") from error


def _check_workers(client: Client, image: str | None) -> None:
    """Refuse workers that have another version of pybiomass, or cannot see the images."""
    try:
        version, sees_image = client.submit(_what_a_worker_sees, image, pure=False).result()
    except Exception as error:  # whatever went wrong on the worker is raised again here
        raise BiomassError(f"The Dask workers cannot run pybiomass: {error}") from error
    if version != __version__:
        raise BiomassError(f"The Dask workers have pybiomass {version}, and this is {__version__}.")
    if not sees_image:
        raise BiomassError(f"The Dask workers cannot see '{image}'. Give full paths on a drive that they share.")


# The functions below run on Dask's workers.


def _what_a_worker_sees(image: str | None) -> tuple[str, bool]:
    """Its version of pybiomass, and whether it can see the image."""
    return __version__, image is None or Path(image).is_file()


def _identity[Item](work: Work[Item]) -> Work[Item]:
    return work


def _run_task[Item](work: Work[Item], items: list[Item], batch: int) -> Results:
    results: Results = []
    for some_items in _batches(items, batch):
        results += work(some_items)
    return results
