"""Work spread over threads, with a progress bar.

Threads, unlike process pools, work from R, from notebooks and from scripts with no `__main__` guard. The heavy
calls (decoding, OpenCV, NumPy) release the interpreter's lock.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from tqdm import tqdm

from pybiomass.errors import whole_number

Item = TypeVar("Item")
Result = TypeVar("Result")

# None shows bars on a terminal only. The R bridge sets it, because R's console does not look like one.
SHOW_PROGRESS: ContextVar[bool | None] = ContextVar("show_progress", default=None)


def worker_count(workers: int | None) -> int:
    """`workers`, or every core that this process may use."""
    if workers is not None:
        return whole_number("workers", workers, 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def progress_bar(label: str, total: int, unit: str) -> Any:
    """A bar that appears once the work has taken a second."""
    show = SHOW_PROGRESS.get()
    return tqdm(desc=label, total=total, unit=f" {unit}", delay=1, disable=None if show is None else not show)


def map_threads(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Generator[Result, None, None]:
    """Yield `work(item)` in order. Few items are in flight at once, so memory is bounded and an interrupt is quick."""
    pool = ThreadPoolExecutor(count := worker_count(workers))
    try:
        yield from in_order(lambda item: pool.submit(work, item), items, 2 * count)
    finally:
        pool.shutdown(cancel_futures=True)


def in_order(submit: Callable[[Item], Any], items: Iterable[Item], ahead: int) -> Generator[Any, None, None]:
    """Yield the result of each item's future, with at most `ahead` others submitted."""
    pending: deque[Any] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def single_threaded_blas() -> Any:
    """A context for work that is spread over the cores already, so that BLAS's own threads do not contend with it."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
