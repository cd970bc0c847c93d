"""Trays through `run`, the command line and the networks."""

import numpy as np
import pandas as pd
import pytest
from drawn_trays import Tray

import pybiomass as pb
from pybiomass.cli import main
from pybiomass.deep.views import image_table
from pybiomass.errors import DataWarning, notices
from pybiomass.io.images import read_image
from pybiomass.measuring.trays import cutouts


def draw(path, seed):
    tray = Tray(700, 500, seed=seed)
    tray.scatter(12, (20, 20, 680, 480))
    return tray.save(path)


@pytest.fixture
def trays(tmp_path):
    for seed, name in enumerate(["north", "south"]):
        draw(tmp_path / "trays" / f"{name}.jpg", seed)
    return tmp_path / "trays"


def test_run_weighs_and_corrects_animals_by_their_numbers(trays, tmp_path):
    frames = pb.measure(trays, specimen_from="object")
    true_mg = (frames["area_px"] / 1000) ** 1.5 * np.random.default_rng(0).lognormal(0, 0.03, len(frames))
    masses = frames[["specimen"]].assign(mass_mg=true_mg)[::2]
    corrections = pd.DataFrame({"specimen": ["north_2"], "exclude": ["yes"], "reason": ["a seed"]})
    out = tmp_path / "results"
    estimates = pb.run(trays, out, specimen_from="object", masses=masses, corrections=corrections, weigh=0)

    assert estimates["specimen"].tolist() == frames["specimen"].drop(1).tolist()
    assert estimates["pred_median"].to_numpy() == pytest.approx(true_mg.drop(1), rel=0.2)
    assert pb.read_table(out / "totals.csv").set_index("sample")["n"].to_dict() == {"north": 11, "south": 12}
    assert sorted(path.name for path in out.glob("overlays/*.jpg")) == [
        "overlays-of-north.jpg",
        "overlays-of-south.jpg",
    ]


@pytest.mark.slow
def test_run_notices_a_photograph_that_was_taken_again(trays, tmp_path):
    pb.run(trays, tmp_path / "results", specimen_from="object", weigh=0)
    moved = Tray(700, 500)
    moved.scatter(6, (300, 200, 680, 480))
    moved.save(trays / "south.jpg")
    with pytest.warns(DataWarning, match="^'south_1'.* lay elsewhere in the last run"):
        pb.run(trays, tmp_path / "results", specimen_from="object", weigh=0)


@pytest.mark.parametrize("region", [["0,0,350,500"], ["0", "0", "350", "500"], ["0,0,350,300", "0,200,350,500"]])
def test_the_command_line_takes_a_region(trays, tmp_path, region):
    out = tmp_path / "frames.csv"
    assert main(["measure", str(trays), "--specimen-from", "object", "--out", str(out), "--region", *region]) == 0
    every = pb.measure(trays, specimen_from="object")
    assert pb.read_table(out)["specimen"].tolist() == every["specimen"][every["centroid_x_px"] < 350].tolist()


def test_a_folder_is_said_to_be_the_taxon_and_can_be_made_the_site(tmp_path):
    (tmp_path / "pond").mkdir()
    draw(tmp_path / "pond" / "t1.png", seed=1)
    with notices(pass_on=False) as heard:
        frames = pb.measure(tmp_path, specimen_from="object")
    assert "The folders 'pond' are taken to be the taxa" in heard[0]
    assert set(frames.taxon) == {"pond"}

    by_site = pb.summarize(frames, sample_from="{site}/{sample}_#")
    assert by_site[["site", "sample"]].drop_duplicates().to_numpy().tolist() == [["pond", "t1"]]
    assert by_site.taxon.isna().all()


def test_a_photograph_is_decoded_once_for_all_its_cutouts(trays, monkeypatch):
    frames = pb.measure(trays, specimen_from="object").sample(frac=1, random_state=0)
    decoded = []
    monkeypatch.setattr(cutouts, "read_image", lambda path: decoded.append(path) or read_image(path))
    shown = image_table(frames)
    assert image_table(shown)["path"].tolist() == image_table(frames)["path"].tolist() == shown["path"].tolist()
    assert sorted(decoded) == sorted(frames["path"].unique())
    assert cutouts.with_photographs(shown)["path"].tolist() == frames["path"].tolist()


def test_a_cutout_shows_its_own_animal_alone_and_at_its_own_scale(tmp_path):
    tray = Tray(400, 300)
    tray.animal(200, 150, 120, "oval", angle=0)
    tray.animal(200, 190, 30, "oval", angle=0)
    frames = pb.measure(tray.save(tmp_path / "tray.png"), specimen_from="object")
    dark_px = [(read_image(path).max(axis=2) < 150).sum() for path in image_table(frames)["path"]]
    assert dark_px == pytest.approx([area for _, _, area in tray.animals], rel=0.05)
