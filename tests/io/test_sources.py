"""What else lies in an export's folder: backups, results, photographs and zip files; and names as macOS stores them."""

import shutil
import unicodedata
import warnings

import pandas as pd
import pytest
from conftest import one_in

import pybiomass as pb


@pytest.fixture(params=["2021", "2024"])
def folder(request, seasons, tmp_path):
    return shutil.copytree(seasons[request.param] / "may", tmp_path / "export")


def first(folder, pattern):
    return min(folder.rglob(pattern))


@pytest.mark.parametrize(
    ("pattern", "name"),
    one_in(
        2,
        [
            ("images", "images - Copy"),
            ("images", "aside"),
            ("Expo_*", "Expo_2000_Ap_8 (1)"),
            ("Araneae", "Araneae copy"),
            ("sim0001", "Copy of sim0001"),
            ("sim0001_1", "sim0001_1_old"),
            ("*Image data.csv", "Image data - Copy.csv"),
            ("*Image data.csv", "Image data (1).csv"),
            ("*Image data.csv", "Copy of Image data.csv"),
        ],
    ),
)
def test_a_copy_beside_its_original_changes_nothing(folder, pattern, name):
    clean = pb.read_frames(folder)
    original = first(folder, pattern)
    (shutil.copytree if original.is_dir() else shutil.copy)(original, original.with_name(name))
    with pytest.warns(pb.DataWarning, match="copies of other frames or tables") as caught:
        pd.testing.assert_frame_equal(pb.read_frames(folder), clean)
    assert len(caught) == 1
    assert f"{name}'" in str(caught[0].message)


@pytest.mark.parametrize("name", one_in(2, ["2024-10-30", "backup", "images/Backup"]))
@pytest.mark.parametrize("has_tables", [True, False])
def test_a_copy_of_the_whole_export_changes_nothing(folder, tmp_path, name, has_tables):
    if not has_tables:
        for table in list(folder.rglob("*data.csv")):
            table.unlink()
    clean = pb.measure(folder)
    shutil.move(shutil.copytree(folder, tmp_path / "aside"), folder / name)
    with pytest.warns(pb.DataWarning, match=f"left out: '{name}'"):
        pd.testing.assert_frame_equal(pb.measure(folder), clean)


def test_what_was_deleted_or_corrected_since_the_backup_stays_so(folder, tmp_path):
    backup = shutil.copytree(folder, tmp_path / "aside")
    first(folder, "1_sim0001*[0-9].PNG").unlink()
    shutil.rmtree(first(folder, "sim0002"))
    for table in folder.rglob("*Image data.csv"):
        lines = table.read_bytes().replace(b";Araneae;", b";Lycosidae;").splitlines(keepends=True)
        table.write_bytes(b"".join(line for line in lines if b"sim0002" not in line))
    clean = pb.read_frames(folder)
    shutil.move(backup, folder / "backup")
    with pytest.warns(pb.DataWarning, match="frames that only those backups have"):
        pd.testing.assert_frame_equal(pb.read_frames(folder), clean)


def test_a_folder_that_mostly_holds_other_animals_is_no_backup(folder, seasons):
    shutil.copytree(seasons["2021"] / "june", folder / "old" / "june")
    shutil.copytree(first(folder / "images", "sim0001"), folder / "old" / "sim0001")
    assert pb.read_frames(folder).specimen.nunique() == 6


def test_a_second_table_of_other_animals_is_no_copy(seasons, tmp_path):
    for export, name in (("may", "Image data.csv"), ("june", "Image data (1).csv")):
        shutil.copy(seasons["2021"] / export / "images" / "Image data.csv", tmp_path / name)
    assert pb.read_frames(tmp_path).specimen.nunique() == 6


def test_copies_of_photographs(tmp_path, photograph):
    for name, side in {"a": 20, "a - Copy": 20, "b": 30, "b (1)": 40, "backup/b": 30}.items():
        photograph(tmp_path / f"{name}.png", side)
    with pytest.warns(pb.DataWarning, match="'a - Copy.png', 'backup'"):
        assert sorted(pb.measure(tmp_path).specimen) == ["a", "b", "b (1)"]


def test_our_results_and_the_litter_of_macos_are_passed_over(folder):
    clean = pb.measure(folder, overlays=folder / "results" / "overlays")
    pb.write_table(clean, folder / "results" / "frames.csv")
    shutil.copytree(folder / "images", folder / "__MACOSX" / "images")
    (folder / "images" / "._Image data.csv").write_bytes(b"\0\5")
    with warnings.catch_warnings():
        warnings.simplefilter("error", pb.DataWarning)
        pd.testing.assert_frame_equal(pb.measure(folder), clean)


def test_photographs_beside_an_export_are_named(folder, photograph):
    photograph(folder / "large" / "beetle.png", 50)
    with pytest.warns(pb.DataWarning, match="not the device's frames, and are left out: 'large/beetle.png'"):
        assert pb.measure(folder).specimen.nunique() == 3


def test_a_zip_file_is_to_be_unzipped(folder, tmp_path):
    archive = tmp_path / "download" / "export.zip"
    shutil.make_archive(archive.with_suffix(""), "zip", folder)
    for source in (archive, archive.parent, archive / "images"):
        with pytest.raises(pb.InputError, match=r"export\.zip' is a compressed archive\. Unzip it"):
            pb.measure(source)
    shutil.move(archive, folder)
    with pytest.warns(pb.DataWarning, match="archives are not read: 'export.zip'"):
        pb.read_frames(folder)


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("in_files", "in_tables"), one_in(2, [(decomposed, str), (str, decomposed), (decomposed, None)])
)
def test_decomposed_names_are_the_same_names(folder, in_files, in_tables):
    clean = pb.summarize(pb.measure(folder))
    for table in list(folder.rglob("*data.csv")):
        if in_tables is None:
            table.unlink()
        else:
            table.write_text(in_tables(table.read_text("latin-1").replace("sim0", "Åsö")), "utf-8")
    for path in sorted(folder.rglob("*sim0*"), reverse=True):
        path.rename(path.with_name(in_files(path.name.replace("sim0", "Åsö"))))
    specimens = pb.summarize(pb.measure(folder))
    assert list(specimens.specimen) == ["Åsö001", "Åsö002", "Åsö003"]
    columns = ["taxon", "n_frames", "area_px"]
    pd.testing.assert_frame_equal(specimens[columns], clean[columns])


def test_a_tables_path_finds_a_decomposed_file(tmp_path, photograph):
    photograph(tmp_path / "Århus" / decomposed("å.png"), 20)
    (tmp_path / "list.csv").write_text(f"specimen,path\n{decomposed('å')},{decomposed('Århus')}\\å.png", "utf-8")
    assert pb.measure(tmp_path / "list.csv")[["specimen", "area_px"]].to_numpy().tolist() == [["å", 400]]


@pytest.mark.parametrize("line", ["End of data", "\x1a", "sim0003_1;Diptera;1_sim0003_1_20", "Mean" + ";" * 13 + "950"])
def test_a_stray_last_line_is_no_animal(seasons, tmp_path, line):
    table = shutil.copy(seasons["2021"] / "may" / "images" / "Image data.csv", tmp_path)
    clean = pb.read_frames(table)
    with (tmp_path / "Image data.csv").open("a", encoding="latin-1") as file:
        file.write(line)
    with pytest.warns(pb.DataWarning):
        pd.testing.assert_frame_equal(pb.read_frames(table), clean)


def test_a_table_takes_no_images_from_another_export_beside_it(seasons, tmp_path):
    shutil.copytree(seasons["2021"] / "may", tmp_path / "may")
    table = shutil.copy(seasons["2021"] / "june" / "images" / "Image data.csv", tmp_path / "june.csv")
    frames = pb.read_frames(table)
    assert list(frames["area_px"]) == list(pb.read_frames(seasons["2021"] / "june")["area_px"])
    assert frames["path"].isna().all()
