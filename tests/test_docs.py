"""The examples of the docs, and the vignettes, run as a user would run them."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pybiomass as pb
from pybiomass.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL))


@pytest.fixture
def folder(export, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(export, "export")
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")], ids=lambda page: page.name)
def test_python_examples(page, folder, rscript):
    done = subprocess.run([sys.executable, "-c", examples(page, "python")], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_r_examples(folder, rscript):
    (folder / "example.R").write_text(examples(ROOT / "docs" / "interface.md", "r"), "utf-8")
    assert "biomass_mg" in rscript(folder / "example.R")


def test_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in filter(None, examples(ROOT / "docs" / "interface.md", "sh").splitlines()):
        assert main(shlex.split(line)[1:]) == 0
    assert (tmp_path / "applied" / "report.html").exists()


def test_links_and_names():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in pb.__all__ if not re.search(rf"\b{name}\b", text)] == []
    for page in PAGES:
        links = re.findall(r"\]\(([^#):]+)[#)]", page.read_text("utf-8"))
        assert [link for link in links if not (page.parent / link).exists()] == []
    source = "".join(path.read_text("utf-8") for path in (ROOT / "pybiomass").rglob("*.py"))
    assert {flag for flag in re.findall(r'"(flag_[a-z_]+)"', source) if flag not in text} == set()


@pytest.mark.parametrize(
    ("vignette", "result"),
    [
        ("rbridge/vignettes/pybiomass.Rmd", "biomass_mg_m2"),
        ("vignettes/choosing-a-model.Rmd", "log_lik"),
        ("vignettes/deep-estimates.Rmd", "CPUExecutionProvider|CUDAExecutionProvider"),
    ],
)
def test_r_vignettes(vignette, result, rscript, tmp_path):
    copy = Path(shutil.copy(ROOT / vignette, tmp_path))
    rscript("rmarkdown::render(commandArgs(TRUE), quiet = TRUE)", copy)
    page = copy.with_suffix(".html").read_text("utf-8")
    assert re.search(f"#&gt;.*({result})", page)
    assert "data:image/png" in page


def test_the_python_vignette_on_own_data(folder):
    subprocess.run(
        [sys.executable, ROOT / "vignettes" / "first_analysis.py", "export", "export/weights.csv"], check=True
    )
    assert "How far to trust it" in (folder / "first-analysis" / "report.html").read_text("utf-8")
