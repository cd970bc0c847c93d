"""No command changes a file that is not its own earlier result."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from conftest import one_in
from file_system import changes_to_open_files, open_in_excel, snapshot

import pybiomass as pb
from pybiomass.cli.commands import COMMANDS
from pybiomass.cli.definitions import InputFile
from pybiomass.cli.outputs import MODEL_OUTPUT
from pybiomass.pipeline import demonstration, writing
from pybiomass.reporting import page

MODELS = Path(__file__).parents[1] / "models" / "format-2"
DEVICE_TABLE = "export/images/Image data.csv"

# The commands that do some writing of their own. {file} and {folder} are the outputs.
LINES = {
    "demo": ["--specimens 15 --out {folder}"],
    "run": [
        "export --masses export/weights.csv --no-identify --out {folder}",
        "export --model mine/model.pbm --classifier mine/classifier.pbm --overlays --out {folder}",
    ],
    "report": ["mine/model.pbm mine/specimens.csv --out {file}"],
    "measure": ["export --out {file}", "export --overlays {folder}", "mine/frames.csv --overlays --out {file}"],
    "read-frames": ["export --out {file}"],
    "tidy": ["mine/model.pbm --out {file}"],
    "diagnose": ["mine/model.pbm --out {file}"],
    "predict": ["mine/model.pbm mine/specimens.csv --out {file}"],
    "classify": ["mine/classifier.pbm mine/frames.csv --out {file}"],
    "embed-domains": ["mine/classifier.pbm mine/frames.csv mine/frames.csv --figure {file}"],
    "grad-cam": ["mine/classifier.pbm mine/frames.csv --most 1 --folder {folder}"],
    "predict-pasture": ["mine/pasture.pbm mine/quadrats.csv --submission {file} --out {file}"],
    "report-pasture": ["mine/pasture.pbm mine/quadrats.csv --out {file}"],
    "simulate": ["{folder} --specimens 2 --no-images"],
    "render": ["mine/mesh.obj {folder} --views 1 --side 32"],
    "doctor": [""],
}
INPUTS = {"classifier": "classifier.pbm", "model": "model.pbm", "quadrats": "quadrats.csv", "table": "specimens.csv"}
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
LOOKALIKES = [
    "kept/specimens.csv",
    "kept/report.html",
    "kept/overlays/overlays-0001.jpg",
    "kept/attention-0001.jpg",
    "kept/figure.svg",
    "aside/classifier.pbm",
    "aside/.writing/notes.txt",
    "aside/.lock",
    "aside/overlays-0009.jpg",
    "aside/overlays/overlays-0009.jpg",
]
FOLDERS = ["new", "new/deeper", "kept", "kept/overlays", "aside", "mine", "export", "export/results", "shortcut", "."]
FOLDERS += ["nowhere/../kept", "mine/model.pbm"]
NEW_FILES = ["new.csv", "new.svg", "new/totals.csv", "export/results/frames.csv"]


@pytest.fixture(scope="session")
def laboratory(tmp_path_factory, quadrats):
    """An export, the user's own tables and models, files named as our results are, and links."""
    root = tmp_path_factory.mktemp("laboratory")
    pb.simulate(root / "export", 15, frame_gap_s=0.9, weighed=1, faults=False)
    frames = pb.measure(root / "export")
    specimens = pb.summarize(frames, root / "export" / "weights.csv")
    mine = root / "mine"
    relative = [os.path.relpath(path, mine) for path in frames.path[:2]]
    pb.write_table(frames[:2].assign(path=relative), mine / "frames.csv")
    pb.write_table(specimens, mine / "specimens.csv")
    pb.write_table(quadrats, mine / "quadrats.csv")
    pb.fit(specimens, method="ols").save(mine / "model.pbm")
    pb.fit_pasture(quadrats, post_process=False).save(mine / "pasture.pbm")
    shutil.copy(MODELS / "classifier.pbm", mine)
    (mine / "mesh.obj").write_text(TETRAHEDRON)
    for name in LOOKALIKES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"the user's {name}")
    return root


@pytest.fixture
def files(laboratory, tmp_path, monkeypatch):
    """A copy of the laboratory, in the folder of `cli`. Reports are left empty, since their figures are slow."""
    shutil.copytree(laboratory, tmp_path, dirs_exist_ok=True)
    (tmp_path / "shortcut").symlink_to("export/images")
    (tmp_path / "linked.csv").symlink_to(DEVICE_TABLE)
    (tmp_path / "dangling.csv").symlink_to("gone.csv")
    (tmp_path / "twin.csv").hardlink_to(tmp_path / DEVICE_TABLE)
    monkeypatch.setattr(page, "mass_sections", lambda *_: [])
    monkeypatch.setattr(writing, "mass_sections", lambda *_: [])
    monkeypatch.setattr(page, "pasture_sections", lambda *_: [])
    monkeypatch.setattr(demonstration, "simulate", simulate_few_frames)


def simulate_few_frames(folder, specimens, **options):
    return pb.simulate(folder, specimens, **options | {"frame_gap_s": 0.9})


def lines_of(command, monkeypatch):
    """Its lines. Where a function only returns its result, a quick one stands in for it."""
    table = pd.DataFrame({"domain": ["source", "target"], "taxon": "a", "x": [0.0, 1.0], "y": [1.0, 0.0]})
    monkeypatch.setattr(pb, "embed_domains", lambda **_: table)
    if command.name in LINES:
        return LINES[command.name]
    result = pb.load(MODELS / "formula.pbm") if command.output is MODEL_OUTPUT else table
    monkeypatch.setattr(pb, command.function, lambda **_: result)
    words = []
    for argument in command.arguments:
        if isinstance(argument, InputFile) and argument.required:
            words.append(f"{argument.flag} export/samples.csv")
        elif not argument.flag.startswith("--"):
            words.append(f"mine/{INPUTS.get(argument.flag, 'frames.csv')}")
    return [" ".join([*words, "--out {file}"])]


def with_outputs(line, choose_file, choose_folder):
    while "{file}" in line:
        line = line.replace("{file}", f'"{choose_file()}"', 1)
    return line.replace("{folder}", f'"{choose_folder()}"')


def changed(before):
    after = snapshot(Path())
    return [name for name in before if after.get(name) != before[name]]


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("trials", [3, pytest.param(16, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", [*LINES, *one_in(4, [name for name in COMMANDS if name not in LINES])])
def test_whatever_the_output_only_our_own_unedited_results_change(cli, monkeypatch, name, trials):
    rng = random.Random(name)
    lines = lines_of(COMMANDS[name], monkeypatch)
    users = snapshot(Path())
    frame = next(file for file in users if file.endswith(".PNG") and "Calibration" not in file)
    old_files = [DEVICE_TABLE, frame, "shortcut/Image data.csv", "absent/../mine/specimens.csv"]
    old_files += [file for file in users if not file.startswith("export/images")]
    can_overwrite = "--overwrite" in [argument.flag for argument in COMMANDS[name].all_arguments]

    for _ in range(trials):
        template = rng.choice(lines)
        line = with_outputs(
            template, lambda: rng.choice(rng.choice([old_files, NEW_FILES])), lambda: rng.choice(FOLDERS)
        )
        overwrite = can_overwrite and rng.random() < 0.3
        cli(f"{name} {line} {'--overwrite' * overwrite}")

        lost = changed(users)
        if overwrite:
            inputs = template.split()
            assert [file for file in lost if file in inputs or file.startswith("export/images")] == [], line
            assert "export" not in inputs or not any(file.startswith("export/") for file in lost), line
            users = {file: contents for file, contents in users.items() if file not in lost}
        else:
            assert lost == [], line

        ours = sorted(snapshot(Path()).keys() - users.keys() - {"linked.csv", "dangling.csv"})
        if ours and rng.random() < 0.3:
            edited = Path(rng.choice(ours))
            edited.write_bytes(edited.read_bytes() + b"\n")
            users[edited.as_posix()] = edited.read_bytes()


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_can_be_repeated_and_moves_no_file_that_it_has_open(succeed, monkeypatch, name):
    lines = lines_of(COMMANDS[name], monkeypatch)
    held_open = changes_to_open_files(monkeypatch) if sys.platform == "linux" else []
    before = snapshot(Path())
    for number, template in enumerate(lines):
        names = iter([f"out{number}/first.svg", f"out{number}/second.csv"])
        line = with_outputs(template, names.__next__, f"out{number}".format)
        succeed(f"{name} {line}")
        succeed(f"{name} {line}")
    assert changed(before) == []
    assert held_open == []


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f'measure export --out "{DEVICE_TABLE}" --overwrite', "in a folder that this command reads"),
        ("measure export --out export/weights.csv --overwrite", "in a folder that this command reads"),
        ('measure export --out "shortcut/Image data.csv" --overwrite', "in a folder that this command reads"),
        ("measure export --out linked.csv --overwrite", "in a folder that this command reads"),
        ('measure export --out "export/my image data.csv"', "would be taken for one of the device's tables"),
        (f'tidy mine/model.pbm --out "{DEVICE_TABLE}" --overwrite', "named as one of the device's tables"),
        (f'read-frames "{DEVICE_TABLE}" --out twin.csv --overwrite', "is an input"),
        ("tidy mine/model.pbm --out absent/../mine/model.pbm --overwrite", "is an input"),
        ("tidy mine/model.pbm --out dangling.csv", "is a link"),
        ("tidy mine/model.pbm --out export/weights.csv", "was written by another command"),
        ("tidy mine/model.pbm --out kept/specimens.csv", "give `overwrite` (--overwrite)"),
        ("tidy mine/model.pbm --out kept/specimens.csv/table.csv", "is not a folder"),
        ("tidy mine/model.pbm --out table.ods", "Cannot write 'table.ods': tables are written as"),
        ("measure export --overlays kept/overlays", "overlays-0001.jpg' is not on record"),
    ],
)
def test_refusals_name_their_cause(cli, line, cause):
    before = snapshot(Path())
    finished = cli(line)
    assert finished.status == 1
    assert cause in finished.err
    assert snapshot(Path()) == before


def test_an_edited_result_is_the_users_until_they_say_overwrite(cli, succeed):
    succeed("tidy STORED/specimens.pbm --out table.csv")
    Path("table.csv").write_text("edited")
    assert "has been changed since" in cli("tidy STORED/specimens.pbm --out table.csv").err
    succeed("tidy STORED/specimens.pbm --out table.csv --overwrite")
    succeed("tidy STORED/formula.pbm --out table.csv")
    assert "estimate" in pb.read_table("table.csv")


def test_an_empty_file_is_replaced_and_the_record_travels_with_the_folder(succeed):
    Path("first").mkdir()
    Path("first/table.csv").touch()
    succeed("tidy STORED/specimens.pbm --out first/table.csv")
    shutil.copytree("first", "second", copy_function=shutil.copyfile)
    succeed("tidy STORED/formula.pbm --out second/table.csv")
    assert Path("first/table.csv").read_text() != Path("second/table.csv").read_text()


def test_a_file_that_is_open_is_named_before_the_work(cli, succeed, monkeypatch):
    succeed("tidy STORED/specimens.pbm --out frames.csv")
    open_in_excel(monkeypatch, Path("frames.csv"))
    monkeypatch.setattr(pb, "measure", lambda **_: pytest.fail("measured"))
    error = cli("measure EXPORT --out frames.csv").err
    assert "'frames.csv'" in error
    assert "such as Excel, close it" in error


def test_a_file_that_is_opened_during_the_work_loses_neither_result(cli, succeed, monkeypatch):
    def measure_while_it_is_opened(**_):
        open_in_excel(monkeypatch, Path("frames.csv"))
        return pd.DataFrame({"area_px": [7]})

    succeed("tidy STORED/specimens.pbm --out frames.csv")
    old = Path("frames.csv").read_bytes()
    monkeypatch.setattr(pb, "measure", measure_while_it_is_opened)
    assert "The new result is in 'frames-new1.csv'" in cli("measure EXPORT --out frames.csv").err
    assert snapshot(Path()) == {"frames.csv": old, "frames-new1.csv": b"area_px\n7\n"}


def test_a_pipe_gets_utf_8_whatever_the_code_page(tmp_path):
    pb.write_table(pd.DataFrame({"specimen": ["Łódź μ 蜉"], "area_px": [900]}), tmp_path / "frames.csv")
    command = [sys.executable, "-m", "pybiomass", "read-frames", tmp_path / "frames.csv"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Łódź μ 蜉" in printed.decode("utf-8")
