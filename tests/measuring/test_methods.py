"""The Methods sentences are true of how the specimens were imaged and measured."""

import cv2
import numpy as np
import pandas as pd
import pytest
import skimage
from PIL import Image

import pybiomass as pb
from pybiomass.measuring.methods import measuring_steps
from pybiomass.steps import BIODISCOVER, SCIKIT_IMAGE

IMAGED = "The animals were imaged as they sank through ethanol in a BIODISCOVER device (Ärje et al. 2020)."
SEGMENTED = (
    "Each image was segmented by its colour difference from a fitted background, "
    f"with OpenCV {cv2.__version__}; scikit-image {skimage.__version__} (van der Walt et al. 2014) "
    "labelled the objects, and measured their area."
)
TIMED = "Sinking speed was the slope of position against time, after removing stray points."


def sentences(specimens, *predictors):
    return [step.sentence for step in measuring_steps(specimens, predictors)]


def paragraph(specimens, *predictors):
    return " ".join(sentences(specimens, *predictors))


@pytest.fixture(scope="module")
def from_device(frames):
    return pb.summarize(frames)


@pytest.fixture(scope="module")
def photographs(tmp_path_factory):
    """The frames of three photographs, each of another animal."""
    folder = tmp_path_factory.mktemp("photographs")
    for name, side in (("a", 30), ("b", 31), ("c", 32)):
        image = np.zeros((100, 100, 3), np.uint8)
        image[20 : 20 + side, 20 : 20 + side] = 255
        Image.fromarray(image).save(folder / f"{name}.png")
    return pb.measure(folder)


def test_an_export_that_we_measured(from_device):
    one_drop = from_device[from_device.n_runs == 1]
    assert sentences(one_drop, "area_px", "speed_px_s") == [
        IMAGED,
        SEGMENTED,
        "Each animal's area was the mean, over its cameras, of the 10% trimmed mean of their usable frames.",
        TIMED,
    ]
    assert "over its runs and cameras" in paragraph(one_drop.assign(n_runs=2), "area_px")
    works = [work for step in measuring_steps(one_drop, ["area_px"]) for work in step.works]
    assert works == [BIODISCOVER, SCIKIT_IMAGE]


def test_the_devices_own_areas_credit_no_library(export):
    said = sentences(pb.summarize(pb.read_frames(export)), "area_px")
    assert said[:2] == [IMAGED, "The values of area were those recorded by the device."]
    assert "scikit-image" not in " ".join(said)


def test_the_devices_summary_of_a_run_has_no_trimmed_mean(tmp_path):
    (tmp_path / "Setup data.csv").write_text(
        "Sample Name/Number;Date (DD/MM/YYYY HH:MM);Area (mean)\na_1;01/02/2021 10:00:00;900\n"
    )
    assert sentences(pb.summarize(pb.read_frames(tmp_path / "Setup data.csv")), "area_px") == [
        IMAGED,
        "The values of area were those recorded by the device.",
        "Each animal's area was taken from the device's mean for each run.",
    ]


def test_the_devices_file_names_are_known_without_its_table(frames):
    bare = pb.measure(frames[["path", "specimen"]].dropna()[:2])
    assert set(bare.image_source) == {"BIODISCOVER"}


def test_one_photograph_of_each_animal_has_no_average(photographs):
    assert sentences(pb.summarize(photographs), "area_px") == ["The animals were photographed.", SEGMENTED]


def test_several_photographs_have_no_runs_or_cameras(photographs):
    specimens = pb.summarize(pb.measure(photographs[["path"]].assign(specimen="a")))
    assert sentences(specimens, "area_px")[2:] == [
        "Each animal's area was the 10% trimmed mean of its usable photographs."
    ]


def test_a_speed_from_another_device_is_not_biodiscovers(track):
    specimens = pb.summarize(pb.read_frames(track(np.arange(8) * 10.0)))
    assert sentences(specimens, "area_px", "speed_px_s") == [
        "The values of area were read from a table, not measured by pybiomass.",
        "Each animal's area was the 10% trimmed mean of its usable images.",
        TIMED,
    ]


def test_a_file_with_only_names_and_areas_is_not_biodiscovers(tmp_path):
    (tmp_path / "particles.csv").write_text("Name,Area\na,900\nb,700\n")
    specimens = pb.summarize(pb.read_frames(tmp_path / "particles.csv"))
    assert sentences(specimens, "area_px") == ["The values of area were read from a table, not measured by pybiomass."]


def test_rendered_images_are_not_photographs(photographs):
    rendered = photographs[["specimen", "path", "area_px"]].assign(area_source="rendered")
    assert sentences(pb.summarize(rendered), "area_px") == [
        "The animals were rendered from three-dimensional meshes.",
        "The values of area were those of the rendered silhouettes.",
    ]
    assert sentences(pb.summarize(pb.measure(rendered)), "area_px") == [
        "The animals were rendered from three-dimensional meshes.",
        SEGMENTED,
    ]


def test_a_mixture_is_counted(export, photographs):
    specimens = pb.summarize(pd.concat([pb.read_frames(export), photographs]))
    imaged, photographed, segmented, recorded, averaged = sentences(specimens, "area_px")
    assert imaged.startswith("Of the 43 animals, 40 were imaged as they sank")
    assert photographed == "Of the 43 animals, 3 were photographed."
    assert segmented.startswith("For 3 of the 43 animals, each image was segmented")
    assert recorded == "For 40 of the 43 animals, the values of area were those recorded by the device."
    assert averaged.startswith("For 40 of the 43 animals, each animal's area was the mean, over its")


def test_the_versions_are_those_that_measured_and_not_those_installed(photographs):
    specimens = pb.summarize(photographs)
    specimens.loc[0, "measured_with"] = "scikit-image 0.1.2 and OpenCV 3.4.5"
    said = sentences(specimens, "area_px")
    assert said[1].startswith("For 1 of the 3 animals")
    assert "with OpenCV 3.4.5; scikit-image 0.1.2 (" in said[1]
    assert said[2].startswith("For 2 of the 3 animals")


def test_only_the_models_measures_are_mentioned(from_device):
    assert "speed" not in paragraph(from_device, "area_px")
    assert sentences(from_device, "speed_px_s") == [IMAGED, TIMED]
    assert "measured their area and perimeter" in paragraph(from_device, "perimeter_px", "area_px")
    assert "equation 6" in paragraph(from_device, "speed_px_frame")
    feret = paragraph(from_device, "feret_px")
    assert "their maximum Feret diameter was the longest distance across OpenCV's convex hull" in feret
    assert "area" not in feret


def test_millimetres_bring_the_scale(photographs):
    specimens = pb.summarize(photographs, px_per_mm=12.5)
    assert sentences(specimens, "area_mm2")[1:] == [SEGMENTED, "The scale was 12.5 pixels per mm."]
    assert "scale" not in paragraph(specimens, "area_px")


@pytest.mark.parametrize("own", ["length_mm", "area_mm2", "speed_px_s"])
def test_nothing_is_claimed_of_a_column_from_the_users_sheet(photographs, own):
    sheet = pd.DataFrame({"specimen": list("abc"), "mass_mg": [1.0, 2.0, 3.0], own: [4.0, 5.0, 6.0]})
    specimens = pb.summarize(photographs, sheet)
    assert list(specimens[own]) == [4, 5, 6]
    assert sentences(specimens, own) == ["The animals were photographed."]


def test_nothing_is_said_of_a_users_own_table(specimens):
    assert sentences(specimens, "area_px", "speed_px_s") == []
    assert sentences(specimens.assign(area_mm2=1.0, px_per_mm=50), "area_mm2") == []


def test_a_table_that_recorded_less_says_less(from_device):
    released = from_device.drop(columns=["image_source", "measured_with", "n_cameras"])
    assert sentences(released, "area_px", "speed_px_s") == [
        "Each image was segmented by its colour difference from a fitted background, "
        "and the silhouette gave the animal's area.",
        "Each animal's area was averaged over its usable images.",
        TIMED,
    ]


def test_the_sentences_survive_a_csv(frames, from_device, tmp_path):
    expected = sentences(from_device, "area_px", "speed_px_s")
    pb.write_table(from_device, tmp_path / "specimens.csv")
    assert sentences(pb.read_table(tmp_path / "specimens.csv"), "area_px", "speed_px_s") == expected
    pb.write_table(frames, tmp_path / "frames.csv")
    assert sentences(pb.summarize(pb.read_frames(tmp_path / "frames.csv")), "area_px", "speed_px_s") == expected
