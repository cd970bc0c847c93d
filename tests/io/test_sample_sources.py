"""`sample_from`: which sample each animal is from."""

from pathlib import PurePosixPath

import pandas as pd
import pytest

import pybiomass as pb


def frames_at(*paths, **columns):
    """A frame for each path, whose file is named after its animal."""
    names = [PurePosixPath(path).stem for path in paths]
    return pd.DataFrame({"specimen": names, "path": [f"/lab/{path}" for path in paths], "area_px": 900.0, **columns})


def samples(frames, sample_from, **arguments):
    return pb.summarize(frames, sample_from=sample_from, **arguments)["sample"].fillna("-").tolist()


TWO_EXPORTS = frames_at("may/S1_1.png", "may/S2_1.png", "june/S1_1.png", export=["/lab/may", "/lab/may", "/lab/june"])


@pytest.mark.parametrize(
    ("name", "pattern", "sample"),
    [
        ("Up_1_003", "{sample}_*", "Up"),
        ("Up_1_003", "{sample}_#", "Up_1"),
        ("Up_1_003", "{site}_{replicate}_*", "Up_1"),
        ("Up_1_003", "*_{sample}_*", "1"),
        ("a-b-c-d", "*-{sample}", "d"),
        ("S1003", "{sample:2}*", "S1"),
        ("S1 (a.7)", "{Sample} (a.#)", "S1"),
        ("#07_3", "#{sample}_*", "07"),
    ],
)
def test_a_piece_of_the_name(name, pattern, sample):
    assert samples(frames_at(f"{name}.png"), pattern) == [sample]


def test_a_level_of_folders():
    frames = frames_at("S1/Baetis/a.png", "S1/Perla/b.png", "S2/Perla/c.png", "S2/d.png")
    assert samples(frames, "folder 2") == ["S1", "S1", "S2", "S2"]
    assert samples(frames, "{sample}/{taxon}/*") == ["S1", "S1", "S2", "S2"]
    assert samples(frames_at("1/1.png", "2/2.png"), "folder") == ["1", "2"]


def test_the_devices_own_folders_are_no_level():
    paths = [f"/lab/{sample}/images/Expo_2000_Ap_8/Baetis/{sample}x/{sample}x_1/1.png" for sample in ("S1", "S2")]
    frames = pd.DataFrame({"specimen": ["S1x", "S2x"], "path": paths, "area_px": 900.0})
    assert samples(frames, "folder 2") == ["S1", "S2"]


def test_a_folder_that_is_a_sample_or_a_part_is_no_taxon():
    frames = frames_at("S1/coarse/a.png", "S1/fine/b.png", taxon=["coarse", "fine"])
    weights = pd.DataFrame({"specimen": ["a"], "mass_mg": 1.0, "taxon": "Perla"})
    specimens = pb.summarize(frames, weights, sample_from="{sample}/{part}/*")
    assert specimens[["sample", "part", "taxon"]].fillna("-").to_numpy().tolist() == [
        ["S1", "coarse", "Perla"],
        ["S1", "fine", "-"],
    ]


def test_the_export_and_the_devices_station_and_date():
    assert samples(TWO_EXPORTS, "export") == ["may", "may", "june"]
    assert samples(TWO_EXPORTS[:1], "export") == ["may"]
    frames = TWO_EXPORTS.assign(station=["Up", "Down", "Up"], collection_date=["14/05/2024"] * 2 + ["02/06/2024"])
    assert samples(frames, "station + date") == ["Up_2024-05-14", "Down_2024-05-14", "Up_2024-06-02"]
    assert samples(frames, ["station", "date"]) == samples(frames, "station + date")


@pytest.mark.parametrize(
    ("frames", "source", "expected"),
    [
        (TWO_EXPORTS, "{sample}_*", ["may/S1", "S2", "june/S1"]),
        (
            frames_at("a.png", "b.png", station="U", collection_date=["1/5/2024", "1/6/2024"]),
            "station",
            ["U_2024-05-01", "U_2024-06-01"],
        ),
        (frames_at("Up/S1/a.png", "Down/S1/b.png"), "folder", ["Up/S1", "Down/S1"]),
        (frames_at("Up_1_a.png", "Down_1_a.png"), "{site}_{sample}_*", ["Up_1", "Down_1"]),
    ],
)
def test_samples_of_one_name_are_kept_apart(frames, source, expected):
    with pytest.warns(pb.DataWarning, match="taken to be different ones"):
        assert samples(frames, source) == expected


def test_one_sample_may_be_in_several_exports():
    assert samples(TWO_EXPORTS, ["{sample}_*", "any export"]) == ["S1", "S2", "S1"]
    assert samples(TWO_EXPORTS.assign(part=["coarse", None, "fine"]), "{sample}_*") == ["S1", "S2", "S1"]
    with pytest.warns(pb.DataWarning, match="since their date is the same"):
        assert samples(TWO_EXPORTS.assign(collection_date="14/05/2024"), "{sample}_*") == ["S1", "S2", "S1"]


def test_a_sample_that_is_resumed_weeks_later_is_named():
    frames = frames_at("S1_1.png", "S1_2.png", time=pd.to_datetime(["2024-05-01", "2024-09-01"]))
    with pytest.warns(pb.DataWarning, match="'S1' were imaged more than 14 days apart"):
        samples(frames, "{sample}_*")


def test_a_sample_sheet_finds_namesakes_by_its_export_and_never_merges_them():
    specimens = pb.summarize(TWO_EXPORTS.assign(site="Up"), sample_from="{sample}_*").assign(mass_mg=[1.0, 2, 4])
    model = pb.fit(specimens.assign(area_px=[1, 2, 3]), "log(mass_mg) ~ log(area_px)")
    specimens["insist"] = True
    sheet = pd.DataFrame({"sample": ["S1", "S2", "S1"], "export": ["may", "may", "june"], "fraction": [1, 1, 0.5]})
    assert pb.totals(model, specimens, "sample", samples=sheet).biomass_whole_mg.tolist() == [1, 2, 8]
    with pytest.raises(pb.InputError, match="lacks the samples 'may/S1', 'june/S1'"):
        pb.totals(model, specimens, samples=pd.DataFrame({"sample": ["S1", "S2"], "site": "Up"}))


def test_a_sheet_of_its_own_is_matched_as_weights_are(tmp_path):
    path = tmp_path / "where.csv"
    path.write_text('Field notes\n\nSample ID;Animal;Sieve\nS1;7;coarse\n S2;"B.png, c";fine\nS3;lost;fine\n')
    frames = frames_at("007.png", "b.png", "c.png", "d.png")
    with pytest.warns(pb.DataWarning) as caught:
        specimens = pb.summarize(frames, sample_from=path)
    assert specimens["sample"].fillna("-").tolist() == ["S1", "S2", "S2", "-"]
    assert specimens["Sieve"][:2].tolist() == ["coarse", "fine"]
    assert [str(each.message).split(": ")[-1] for each in caught] == [
        "the names 'lost' match no one imaged specimen.",
        "'d'.",
    ]


def test_a_sheet_names_the_export_of_a_name_that_recurs():
    sheet = pd.DataFrame(
        {"specimen": ["S1_1", "S2_1", "S1_1"], "sample": list("ABC"), "export": ["may", "may", "june"]}
    )
    assert samples(TWO_EXPORTS, sheet) == list("ABC")
    with pytest.raises(pb.InputError, match="used in several exports"):
        samples(TWO_EXPORTS, sheet.drop(columns="export"))


def test_a_correction_wins_and_the_weights_sheet_fills_gaps():
    frames = frames_at("S1_1.png", "S1_2.png", "S1_3.png", "stray.png")
    weights = pd.DataFrame({"specimen": ["S1_1", "stray"], "mass_mg": 1.0, "sample": ["S9", "S4"]})
    corrections = pd.DataFrame({"specimen": ["S1_2"], "sample": "S2", "reason": "wrong jar"})
    with pytest.warns(pb.DataWarning, match="another `sample` for 'S1_1'"):
        assert samples(frames, "{sample}_*", masses=weights, corrections=corrections) == ["S1", "S2", "S1", "S4"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{sample}*", "where each piece ends"),
        ("{sample_*", "pair of braces"),
        ("{sample}-*", "No animal gets a sample.*'lab/may/S1_1'"),
        ("station", "no such column"),
        (2, "must be text or a sheet"),
        (pd.DataFrame({"specimen": "S2_1", "sample": ["A", "B"]}), "more than one 'sample'"),
        (pd.DataFrame({"sample": ["S1"], "fraction": 1, "area_m2": 1}), "goes in `samples`"),
    ],
)
def test_a_source_that_is_unclear_is_refused(source, message):
    with pytest.raises(pb.InputError, match=message):
        samples(TWO_EXPORTS, source)
