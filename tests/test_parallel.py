"""Work spread over threads."""

import itertools

from pybiomass.parallel import map_threads


def test_results_come_in_the_order_of_the_items():
    assert list(map_threads(str.upper, "abcdefg", workers=3)) == list("ABCDEFG")


def test_only_a_few_items_are_taken_ahead_of_the_results():
    items = itertools.count()
    results = map_threads(str, items, workers=2)
    assert next(results) == "0"
    results.close()
    assert next(items) == 5  # the one that was asked for, and two for each thread, were taken
