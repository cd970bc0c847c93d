"""The manual names what the package has, and its examples and the vignettes run as a user would run them."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import one_in, simulate_uncompressed

import pybiomass as pb
from pybiomass.cli import main

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "pybiomass"
DOCS = ROOT / "docs"
MANUAL = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
CHANGELOG = ROOT / "CHANGELOG.md"

# Each R vignette, and something that it prints only if it has worked.
R_VIGNETTES = {
    "rbridge/vignettes/pybiomass.Rmd": "biomass_mg_m2",
    "rbridge/vignettes/taxa-and-sites.Rmd": "Permutation test for adonis",
    "vignettes/choosing-a-model.Rmd": "log_lik",
    "vignettes/deep-estimates.Rmd": "CPUExecutionProvider|CUDAExecutionProvider",
}
EXPORT = "export='export', masses='export/weights.csv'"
# The parameters that give a vignette a small export in place of its own larger one.
OWN_DATA = {
    "rbridge/vignettes/pybiomass.Rmd": f"list({EXPORT}, samples='export/samples.csv')",
    "vignettes/choosing-a-model.Rmd": "list(specimens='specimens.csv')",
    "vignettes/deep-estimates.Rmd": f"list({EXPORT}, max_frames=1)",
}


def read(*files):
    return "\n".join(file.read_text("utf-8") for file in files)


def page_name(page):
    return page.name


def program(page, language):
    """All of a page's code blocks in one language, in order."""
    blocks = re.findall(rf"^```{language}\n(.*?)^```", read(page), re.MULTILINE | re.DOTALL)
    return "".join(blocks)


def anchors(page):
    """What a link may have after its #: each heading in lower case, with no punctuation, and hyphens for spaces."""
    headings = re.findall(r"^#+ (.+)$", read(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def missing_from(text, names):
    words = set(re.findall(r"\w+", text))
    return sorted(set(names) - words)


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def small_export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    simulate_uncompressed(folder, 30, frame_gap_s=0.7, weighed=0.9, seed=3)
    return folder


@pytest.fixture
def folder_with_export(empty_folder, small_export):
    """A working folder that holds the simulated `export` that the examples read."""
    shutil.copytree(small_export, empty_folder / "export")
    return empty_folder


# What the manual says


def test_every_public_name_is_in_the_manual():
    assert missing_from(read(*MANUAL), pb.__all__) == []


def test_every_flag_is_in_the_manual():
    flags = re.findall(r'"(flag_[a-z_]+)"', read(*PACKAGE.rglob("*.py")))
    assert "flag_edge" in flags
    assert missing_from(read(*MANUAL), flags) == []


@pytest.mark.parametrize("page", [*MANUAL, CHANGELOG], ids=page_name)
def test_links_lead_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\(([^):]+)\)", read(page)):  # an address on the web has a colon
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            assert anchor in anchors(target), link


def test_the_map_of_the_code_names_files_that_exist():
    paths = re.findall(r"`([\w/]+(?:/|\.py|\.pyi|\.R))`", read(DOCS / "code.md"))
    assert "mass/model.py" in paths
    missing = [path for path in paths if not (PACKAGE / path).exists() and not (ROOT / path).exists()]
    assert missing == []


def test_the_map_of_the_code_has_every_folder():
    folders = [f"`{file.parent.name}/`" for file in PACKAGE.glob("*/__init__.py")]
    text = read(DOCS / "code.md")
    assert [folder for folder in folders if folder not in text] == []


def test_the_changelog_has_this_version():
    assert f"## {pb.__version__}\n" in read(CHANGELOG)


# The manual's examples


@pytest.mark.usefixtures("folder_with_export", "rscript")  # one example calls R
@pytest.mark.parametrize("page", [page for page in MANUAL if program(page, "python")], ids=page_name)
def test_python_examples(page):
    done = subprocess.run([sys.executable, "-c", program(page, "python")], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_r_examples(folder_with_export, rscript):
    script = folder_with_export / "example.R"
    script.write_text(program(DOCS / "interface.md", "r"), "utf-8")
    assert "biomass_mg" in rscript(script)


def test_the_examples_for_r_users(empty_folder, rscript):
    script = empty_folder / "example.R"
    script.write_text(program(DOCS / "r.md", "r"), "utf-8")
    assert "satterthwaite" in rscript(script)


def test_command_line_examples(empty_folder):
    for line in program(DOCS / "interface.md", "sh").splitlines():
        if not line:
            continue
        command, *arguments = shlex.split(line)
        assert command == "pybiomass"
        assert main(arguments) == 0, line
    assert (empty_folder / "applied" / "report.html").exists()


# The vignettes


@pytest.mark.parametrize("vignette", R_VIGNETTES)
def test_an_r_vignette_calls_functions_that_exist(vignette):
    called = re.findall(r"\b(bm_\w+)\(", read(ROOT / vignette))
    assert "bm_fit" in called
    assert missing_from(read(ROOT / "rbridge" / "NAMESPACE"), called) == []


def check_vignette(vignette, rscript, params="NULL"):
    """Render a copy in the working folder. It must print its result, and draw."""
    copy = Path(shutil.copy(ROOT / vignette, Path.cwd()))
    rscript(f"rmarkdown::render(commandArgs(TRUE), params = {params}, quiet = TRUE)", copy)
    html = read(copy.with_suffix(".html"))
    printed = "\n".join(re.findall("#&gt;.*", html))  # knitr starts each line of output with #>
    assert re.search(R_VIGNETTES[vignette], printed)
    assert "data:image/png" in html


@pytest.mark.usefixtures("folder_with_export")
@pytest.mark.parametrize("vignette", one_in(4, OWN_DATA))
def test_an_r_vignette_runs_on_a_users_own_data(vignette, rscript, small_export):
    specimens = pb.summarize(pb.read_frames(small_export), small_export / "weights.csv")
    pb.write_table(specimens, "specimens.csv")
    check_vignette(vignette, rscript, OWN_DATA[vignette])


@pytest.mark.slow
@pytest.mark.usefixtures("empty_folder")
@pytest.mark.parametrize("vignette", R_VIGNETTES)
def test_an_r_vignette_runs_on_its_simulated_data(vignette, rscript):
    check_vignette(vignette, rscript)


@pytest.mark.slow
def test_the_python_vignette_runs_on_a_users_own_data(folder_with_export):
    vignette = ROOT / "vignettes" / "first_analysis.py"
    subprocess.run([sys.executable, vignette, "export", "export/weights.csv"], check=True)
    assert "How far to trust it" in read(folder_with_export / "first-analysis" / "report.html")
