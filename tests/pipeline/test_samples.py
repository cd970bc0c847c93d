"""`run` with samples from the export, and with tables of sizes that were measured by hand."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

import pybiomass as pb
from pybiomass.cli import main
from pybiomass.pipeline import running, writing


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr(writing, "write_report", lambda *arguments: None)


@pytest.fixture(scope="module")
def photographs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photographs")
    for number, place in enumerate(["S1/coarse", "S1/fine", "S1/fine", "S2/coarse", "S2/fine"]):
        image = Image.new("RGB", (80, 80), "white")
        ImageDraw.Draw(image).ellipse((20, 25, 50 + number, 45), "brown")
        (folder / place).mkdir(parents=True, exist_ok=True)
        image.save(folder / place / f"{'abcde'[number]}.png")
    return folder


PARTS = pd.DataFrame({"sample": ["S1", "S1", "S2", "S2"], "part": ["coarse", "fine"] * 2, "fraction": [1, 0.25] * 2})


def test_the_source_of_the_samples_is_suggested_before_any_image_is_measured(photographs, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "measured_frames", None)
    with pytest.raises(pb.InputError, match=r'none has one.*sample_from="\{sample\}/\{part\}/\*"'):
        pb.run(photographs, tmp_path, samples=PARTS, specimen_from="file")
    with pytest.raises(pb.InputError, match='sample_from="folder 2"'):
        pb.run(photographs, tmp_path, samples=PARTS[::2].drop(columns="part"), specimen_from="file")
    sheet = pd.DataFrame({"specimen": list("abcd"), "sample": "S1", "part": "fine"})
    with pytest.raises(pb.InputError, match=r"missing for specimens? 'e'"):
        pb.run(photographs, tmp_path, samples=PARTS, specimen_from="file", sample_from=sheet)


def test_the_command_line_takes_samples_and_parts_from_folders(photographs, tmp_path, no_report):
    PARTS.assign(area_m2=0.5).to_csv(tmp_path / "samples.csv", index=False)
    options = ["--samples", tmp_path / "samples.csv", "--specimen-from", "file", "--sample-from", "{sample}/{part}/*"]
    assert main(list(map(str, ["run", photographs, "--out", tmp_path / "out", *options]))) == 0
    assert pb.read_table(tmp_path / "out/totals.csv").n_per_m2.tolist() == [18, 10]


@pytest.fixture(scope="module")
def ruler():
    """Simulated: mass is 0.005 × length³, with a little scatter. Every other animal is weighed."""
    rng = np.random.default_rng(0)
    length = rng.uniform(2, 12, 24).round(1)
    table = pd.DataFrame({"Sample ID": ["A", "B", "C"] * 8, "Species": ["Baetis"] * 12 + ["Perla"] * 12})
    mass = 0.005 * length**3 * rng.lognormal(0, 0.05, 24)
    mass[1::2] = np.nan
    return table.assign(**{"Length (cm)": length / 10, "Dry mass (µg)": (1000 * mass).round()})


def test_a_table_of_lengths_needs_no_names_and_no_size(ruler, tmp_path):
    ruler.assign(Count=[1, 3] * 12, Sieve=["coarse", "fine"] * 12).to_excel(tmp_path / "lengths.xlsx", index=False)
    sheet = pd.DataFrame({"sample": list("AABBCC"), "sieve": ["coarse", "fine"] * 3, "fraction": [1, 0.5] * 3})
    estimates = pb.run(tmp_path / "lengths.xlsx", tmp_path / "out", samples=sheet.assign(area_m2=0.1, site="Up"))
    true_mass = 5 * ruler["Length (cm)"] ** 3
    np.testing.assert_allclose(estimates.pred_median, true_mass, rtol=0.15)
    assert estimates.specimen[:2].tolist() == ["row 1", "row 2"]
    totals = pb.read_table(tmp_path / "out/totals.csv")
    assert totals.columns[:2].tolist() == ["sample", "Species"]
    assert [totals.n.sum(), totals.n_weighed.sum()] == [48, 12]
    assert totals.biomass_mg.sum() == pytest.approx((true_mass * ([1, 3] * 12)).sum(), rel=0.05)
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "Of the 48 animals, 12 were weighed" in page
    assert "The 3 samples have" in page
    assert "from 280 to 280 individuals per m²" in page  # (4 + 12 × 2) / 0.1
    assert "the parts were added" in page
    assert not (tmp_path / "out/frames.csv").exists()


def test_weights_may_be_on_a_sheet_of_their_own_or_on_both(ruler, tmp_path, no_report):
    named = ruler.assign(ID=[f"{number:03}" for number in range(24)])
    expected = pb.run(named, tmp_path / "own", weigh=0, size="Length (cm)")
    weights = named[["ID", "Dry mass (µg)"]].dropna()
    apart = pb.run(named.drop(columns="Dry mass (µg)"), tmp_path / "apart", weigh=0, masses=weights)
    half_weighed = named.assign(**{"Dry mass (µg)": named["Dry mass (µg)"][:12]})
    both = pb.run(half_weighed, tmp_path / "both", weigh=0, masses=weights[6:])
    for estimates in (apart, both):
        np.testing.assert_allclose(estimates[["mass_mg", "pred_mean"]], expected[["mass_mg", "pred_mean"]], rtol=0.01)


def test_tallies_get_a_provisional_biomass_and_a_plan_that_can_be_given_back(ruler, tmp_path, no_report):
    ruler.drop(columns="Dry mass (µg)").assign(n=[2, 5, 1, 3] * 6).to_csv(tmp_path / "lengths.csv", index=False)
    assert pb.run(tmp_path / "lengths.csv", tmp_path / "out", weigh=12).provisional.all()
    plan = pb.read_table(tmp_path / "out/weighing_plan.csv")
    plan["mass_mg"] = 0.005 * plan.plan_size**3 * np.tile([0.95, 1.05], 6)
    estimates = pb.run(tmp_path / "lengths.csv", tmp_path / "out", masses=plan, weigh=0)
    total = pb.read_table(tmp_path / "out/totals.csv")[["n", "n_weighed", "biomass_mg"]].sum()
    assert total.tolist() == [66, 12, pytest.approx(estimates.n @ (5 * ruler["Length (cm)"] ** 3), rel=0.05)]


def specimens_of(tmp_path, text, **arguments):
    (tmp_path / "lengths.csv").write_text(text, encoding="utf-8")
    pb.run(tmp_path / "lengths.csv", tmp_path / "out", weigh=0, **arguments)
    return pb.read_table(tmp_path / "out/specimens.csv")


@pytest.mark.parametrize(
    "text",
    [
        "Length (mm)\n4.5\n12\n",
        "Stream survey\n\nTaxon;Körperlänge [mm]\nBaetis;4,5\nPerla;12\n",
        "taxon,BL\n,µm\nBaetis,4500\nPerla,12000\n",
        "sample,taxon,length_mm\nA,Baetis,4.5\nEmpty,,\nB,Perla,12\n",
        "taxon,length\nBaetis,4.5 mm\nPerla,1.2 cm\n",
        "taxon,Length (mm),Mesh (mm),exclude\nBaetis,4.5,0.5,\nleaf,30,0.5,yes\nPerla,12,0.5,\n",
    ],
)
def test_lengths_become_millimetres(tmp_path, no_report, text):
    assert specimens_of(tmp_path, text).length_mm.tolist() == [4.5, 12]


def test_an_animal_with_no_size_is_named_and_counted(tmp_path, no_report):
    with pytest.warns(pb.DataWarning, match="'row 2' have no size"):
        specimens_of(tmp_path, "taxon,length_mm,n\nBaetis,4,3\nBaetis,damaged,2\nBaetis,5,0\n")
    assert pb.read_table(tmp_path / "out/totals.csv").n.tolist() == [5]


def test_names_and_samples_that_recur_are_kept_apart_and_can_be_corrected(tmp_path, no_report):
    text = "specimen,sample,date,length_mm\n1,A,2024-05-01,4\n1,B,2024-05-01,5\n1,A,2024-06-01,60\n2,B,,9\n"
    corrections = pd.DataFrame({"specimen": ["A_2024-06-01/1", "2"], "length_mm": [6, None], "exclude": [False, True]})
    specimens = specimens_of(tmp_path, text, corrections=corrections)
    assert specimens["sample"].tolist() == ["A_2024-05-01", "B", "A_2024-06-01"]
    assert specimens.length_mm.tolist() == [4, 5, 6]


def test_several_tables_are_several_exports(tmp_path, no_report):
    for month in ("may", "june"):
        (tmp_path / f"{month}.csv").write_text("sample,Length (mm)\nS1,4\n")
    estimates = pb.run([tmp_path / "may.csv", tmp_path / "june.csv"], tmp_path / "out")
    assert estimates[["specimen", "sample"]].to_numpy().tolist() == [["may/row 1", "may/S1"], ["june/row 1", "june/S1"]]


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("taxon,length_mm\nBaetis,2-4\nBaetis,5\n", {}, "size class"),
        ("specimen,length_mm\na,4\na,5\n", {}, "'a' each have several rows"),
        ("length_mm,n,mass_mg\n4,3,1.5\n5,1,0.9\n", {}, "not clear whose their weight is"),
        ("length_mm\n4\n", {"px_per_mm": 50}, "`px_per_mm` does not apply"),
        ("length_mm\n4\n", {"unit": "mg"}, "`unit` does not apply"),
    ],
)
def test_a_table_that_is_unclear_is_refused(tmp_path, text, arguments, message):
    with pytest.raises(pb.InputError, match=message):
        specimens_of(tmp_path, text, **arguments)


def test_fit_takes_the_only_measure_of_size(ruler):
    table = ruler.assign(mass_mg=ruler["Dry mass (µg)"] / 1000, area_m2=0.1, depth_cm=range(24))
    assert pb.fit(table).size == "Length (cm)"
    assert pb.fit(table.assign(length_mm=table["Length (cm)"] * 10)).size == "length_mm"
    with pytest.raises(pb.InputError, match=r"any of 'Length \(cm\)', 'head width'"):
        pb.fit(table.assign(**{"head width": np.sqrt(table["Length (cm)"])}))
