"""The table of labelled specimens."""

import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.identification.labels import labelled_specimens, labels_of


def test_words_for_not_known_are_no_labels():
    table = pd.DataFrame({"taxon": ["Baetis", " Unknown", "unidentified", "UNLABELED", " ", None]})
    assert labels_of(table, "taxon").notna().tolist() == [True, False, False, False, False, False]
    assert labels_of(table, "family").isna().all()


def test_units_are_numbered_by_name():
    frames = pd.DataFrame({"specimen": list("ccab"), "taxon": list("xxyy"), "site": ["up", "up", "down", "up"]})
    assert labelled_specimens(frames, "taxon", None).unit.tolist() == [2, 0, 1]
    assert labelled_specimens(frames, "taxon", "site").unit.tolist() == [1, 0, 1]


def test_a_specimen_in_no_group_does_not_join_a_group_of_the_same_name():
    frames = pd.DataFrame({"specimen": ["1", "2"], "taxon": "x", "individual": [None, "1"]})
    assert labelled_specimens(frames, "taxon", "individual").unit.is_unique


def test_a_specimen_cannot_be_in_two_groups():
    frames = pd.DataFrame({"specimen": "a", "taxon": "x", "site": ["up", "down"]})
    with pytest.raises(pb.InputError, match="The frames of 'a' differ in 'taxon' or 'site'"):
        labelled_specimens(frames, "taxon", "site")
