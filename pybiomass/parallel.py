"""Work spread over threads, with a progress bar.

Threads, unlike process pools, work from R, from notebooks and from scripts with no `__main__` guard. The heavy
calls (decoding, OpenCV, NumPy) release the interpreter's lock.
"""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache

from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from pybiomass.errors import whole_number

# None shows bars on a terminal only. The R bridge sets it, because R's console does not look like one.
SHOW_PROGRESS: ContextVar[bool | None] = ContextVar("show_progress", default=None)
_PROGRESS_DELAY_S = 1
_ITEMS_AHEAD_PER_THREAD = 2


class _Bar(tqdm):
    """With a lock for threads. tqdm's own is for processes too, and Python warns that it leaked when R quits."""


_Bar.set_lock(threading.RLock())


def worker_count(workers: int | None) -> int:
    """`workers`, checked, or else the number of cores that this process may use."""
    if workers is not None:
        return whole_number("workers", workers, 1)
    if hasattr(os, "sched_getaffinity"):  # on Linux, where a cluster's job may be given only some of the cores
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def progress_bar(label: str, total: int, unit: str) -> tqdm:
    """A bar that appears once the work has taken a second."""
    show = SHOW_PROGRESS.get()
    disable = None if show is None else not show  # to tqdm too, None means on a terminal only
    return _Bar(desc=label, total=total, unit=f" {unit}", delay=_PROGRESS_DELAY_S, disable=disable)


def map_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Generator[Result]:
    """Yield `work(item)` in order. Few items are in flight at once, so memory is bounded and an interrupt is quick."""
    n_threads = worker_count(workers)
    pool = ThreadPoolExecutor(n_threads)
    try:
        futures = (pool.submit(work, item) for item in items)
        yield from results_in_order(futures, ahead=_ITEMS_AHEAD_PER_THREAD * n_threads)
    finally:
        pool.shutdown(cancel_futures=True)


def results_in_order[Result](futures: Iterable[Future[Result]], ahead: int) -> Generator[Result]:
    """Yield each future's result. If `futures` submits them as it is read, at most `ahead` others are in flight."""
    pending: deque[Future[Result]] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def single_threaded_blas() -> AbstractContextManager[object]:
    """A context for work that is spread over the cores already, so that BLAS's own threads do not contend with it."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    """Made once, because it searches every library that is loaded."""
    return ThreadpoolController()
