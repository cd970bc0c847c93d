"""Work spread over threads."""

import itertools
import threading

from pybiomass.parallel import map_threads, progress_bar


def test_results_come_in_the_order_of_the_items():
    assert list(map_threads(str.upper, "abcdefg", workers=3)) == list("ABCDEFG")


def test_only_a_few_items_are_taken_ahead_of_the_results():
    items = itertools.count()
    results = map_threads(str, items, workers=2)
    assert next(results) == "0"
    results.close()
    assert next(items) == 5  # the one that was asked for, and two for each thread, were taken


def test_a_progress_bar_holds_no_semaphore_that_r_would_leak():
    with progress_bar("Measuring", 1, "frames") as bar:
        assert isinstance(bar.get_lock(), type(threading.RLock()))
