"""The corrections sheet in `summarize`, on tables that can be checked by hand."""

import pandas as pd
import pytest
from PIL import Image

import pybiomass as pb
from pybiomass.deep.views import image_table
from pybiomass.io.corrections.fingerprints import fingerprints

TAXA = {"a1": "Diptera", "a2": "Diptera", "a3": "Araneae"}


def export(folder="/lab/may", area=1000):
    """Three animals, each dropped twice. The second drop looks twice as large."""
    rows = [
        {
            "specimen": name,
            "taxon": taxon,
            "run": f"{name}_{drop}",
            "path": f"{folder}/{name}_{drop}/{frame}.png",
            "area_px": area * drop + 10 * frame,
            "export": folder,
        }
        for name, taxon in TAXA.items()
        for drop in (1, 2)
        for frame in (0, 1, 2)
    ]
    return pd.DataFrame(rows)


def sheet(*rows):
    return pd.DataFrame([{"reason": "seen", **row} for row in rows])


def corrected(*rows, frames=None, **arguments):
    frames = export() if frames is None else frames
    return pb.summarize(frames, corrections=sheet(*rows), **arguments).set_index("specimen")


def test_an_animal_a_run_and_a_frame_are_left_out():
    specimens = corrected(
        {"specimen": "a1", "exclude": "yes"},
        {"specimen": "a2", "run": 2, "exclude": "x"},
        {"specimen": "a3", "run": "a3_1", "frame": "0.png", "exclude": "yes"},
    )
    assert specimens.area_px.to_dict() == {"a2": 1010, "a3": (1015 + 2010) / 2}
    assert specimens.n_frames.tolist() == [3, 5]
    assert specimens.flag_drops_disagree.tolist() == [False, True]

    for_networks = image_table(export(), specimens.reset_index())
    hidden = set(export().path) - set(for_networks.path)
    assert hidden == {*(f"/lab/may/a2_2/{frame}.png" for frame in range(3)), "/lab/may/a3_1/0.png"}


def test_a_taxon_wins_over_the_export_and_the_weights_sheet():
    masses = pd.DataFrame({"specimen": list(TAXA), "taxon": list(TAXA.values()), "mass_mg": 1.0})
    masses["family"] = ["Muscidae", "Muscidae", "Lycosidae"]
    specimens = corrected({"specimen": "A1", "taxon": "araneae", "sample": "S2"}, masses=masses)
    assert specimens.loc["a1", ["taxon", "family", "sample"]].tolist() == ["Araneae", "Lycosidae", "S2"]
    assert specimens.flag_taxon_corrected.tolist() == [True, False, False]


def test_the_taxon_goes_to_the_column_that_holds_the_taxa():
    frames = export().rename(columns={"taxon": "species"})
    assert corrected({"specimen": "a1", "taxon": "Araneae"}, frames=frames).species["a1"] == "Araneae"
    with pytest.raises(pb.InputError, match="'a1' a 'taxon' and another 'species'"):
        corrected({"specimen": "a1", "taxon": "Araneae", "species": "Acari"}, frames=frames)


@pytest.mark.parametrize("size", [{"area_px": 400}, {"Area (mm²)": 4}])
def test_a_size_is_changed_in_both_units_and_flagged(size):
    specimens = corrected({"specimen": "a2", **size}, px_per_mm=10)
    assert specimens.area_px.tolist() == [1510, 400, 1510]
    assert specimens.area_mm2.tolist() == [15.1, 4, 15.1]
    assert specimens.flag_size_corrected.tolist() == [False, True, False]


def test_the_weight_of_an_animal_that_is_left_out_is_no_problem():
    masses = pd.DataFrame({"specimen": ["a1", "a2"], "mass_mg": [-1, 2.0]})
    assert pb.check_masses(export(), masses, corrections=sheet({"specimen": "a1", "exclude": True})).empty


def test_a_batch_loses_its_weight_with_a_member():
    masses = pd.DataFrame({"specimen": list(TAXA), "batch": "b", "mass_mg": 3.0})
    with pytest.warns(pb.DataWarning, match="its batch has a member that the corrections leave out: 'a2', 'a3'"):
        specimens = corrected({"specimen": "a1", "exclude": True}, masses=masses, batch_column="batch")
    assert specimens.filter(["mass_mg", "batch_mass_mg"]).isna().all(axis=None)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"specimen": "a9", "exclude": "yes"}, "'a9' are not applied, because no animal has this name"),
        ({"specimen": "a1", "export": "june", "exclude": "yes"}, "no animal of the export 'june'"),
        ({"specimen": "a1", "run": "3", "exclude": "yes"}, "it has no run '3'"),
        ({"specimen": "a1", "frame": "7.png", "exclude": "yes"}, "it has no frame '7.png'"),
        ({"specimen": "a1", "area_mm2": 4}, "needs the scale"),
        ({"specimen": "a1", "insist": "yes"}, "no usable weight"),
        ({"specimen": "a1", "exclude": None}, "the row changes nothing"),
        ({"specimen": "a1", "exclude": "no", "mass_mg": 3}, "'mass_mg' are not used"),
    ],
)
def test_what_has_no_effect_is_named(row, message):
    with pytest.warns(pb.DataWarning, match=message):
        assert corrected(row).area_px.tolist() == [1510] * 3


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"specimen": "a1", "taxon": "A"}, {"specimen": "may/a1", "taxon": "B"}], "contradicts itself"),
        ([{"specimen": "a1", "exclude": "yes"}, {"specimen": "a1", "exclude": "no"}], "contradicts itself"),
        ([{"specimen": "a1", "exclude": "maybe"}], "must say yes or no"),
        ([{"specimen": "a1", "run": "1", "taxon": "A"}], "can only be left out"),
        ([{"specimen": "a1", "frame": "0.png", "exclude": "yes"}], "could be any of"),
        ([{"specimen": "a1", "area": 3}], "give 'area' its unit"),
        ([{"specimen": "a1", "area_px": 0}], "must be above zero"),
        ([{"specimen": "a1", "area_px": 400, "area_mm2": 5}], "disagree at their scale"),
        ([{"specimen": name, "exclude": "yes"} for name in TAXA], "leaves out every animal"),
    ],
)
def test_what_is_unclear_is_refused(rows, message):
    with pytest.raises(pb.InputError, match=message):
        corrected(*rows, px_per_mm=10)


def test_an_export_tells_namesakes_apart_wherever_it_is():
    both = pd.concat([export("/moved/may"), export("/lab/june", area=500)])
    specimens = corrected({"specimen": "a1", "export": "may", "exclude": "yes"}, frames=both)
    assert specimens.index.tolist() == ["may/a2", "may/a3", "june/a1", "june/a2", "june/a3"]
    with pytest.raises(pb.InputError, match="'a1' could be any of 'may/a1', 'june/a1'"):
        corrected({"specimen": "a1", "exclude": "yes"}, frames=both)


def test_an_exports_accents_may_be_stored_in_either_way():
    frames = export("/lab/A\u030arhus")
    assert len(corrected({"specimen": "a1", "export": "århus", "exclude": "yes"}, frames=frames)) == 2


def test_an_equal_area_alone_is_weak_proof_of_a_move():
    fingerprint = fingerprints(pb.read_frames(export().drop(columns="path")))["a1"]
    row = {"specimen": "a1", "export": "may", "exclude": "yes", "fingerprint": str(fingerprint)}
    with pytest.warns(pb.DataWarning, match="applied, but there is no export 'may'"):
        assert len(corrected(row, frames=export("/lab/spring").drop(columns="path"))) == 2


def test_a_sheet_as_excel_saves_it_in_europe(tmp_path):
    path = tmp_path / "corrections.csv"
    lines = ["Corrections, May", "", "Specimen ID;Leave out;New taxon;Area (px);Why", "a1;x;;;blåbær leaf"]
    path.write_bytes("\r\n".join([*lines, "a2;;Araneae;400,5;eight legs", ";;;;"]).encode("cp1252"))
    specimens = pb.summarize(export(), corrections=path)
    assert specimens[["specimen", "taxon", "area_px"]].to_numpy().tolist() == [
        ["a2", "Araneae", 400.5],
        ["a3", "Araneae", 1510],
    ]


def test_measure_says_when_it_replaces_a_tables_sizes(tmp_path):
    image = Image.new("RGB", (100, 100), "white")
    image.paste("black", (30, 30, 60, 60))
    image.save(tmp_path / "a.png")
    with pytest.warns(pb.DataWarning, match="own sizes of 'a' are replaced"):
        pb.measure(pd.DataFrame({"specimen": ["a"], "path": str(tmp_path / "a.png"), "area_px": 5}))
