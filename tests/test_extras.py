"""A library that is missing is told apart from one that cannot load."""

import sys

import pytest

import pybiomass as pb
from pybiomass import extras, installation
from pybiomass.cli import main
from pybiomass.deep.runtime import cuda_problem
from pybiomass.r.reticulate import call

NO_DLL = "DLL load failed while importing onnxruntime_pybind11_state: The specified module could not be found."


@pytest.fixture
def break_library(tmp_path, monkeypatch):
    """Put in a library's place a module with the given code."""

    def replace(name, code):
        (tmp_path / f"{name}.py").write_text(code, "utf-8")
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, name, raising=False)

    return replace


@pytest.fixture
def computer(monkeypatch):
    def pretend(system, processor):
        monkeypatch.setattr("platform.system", lambda: system)
        monkeypatch.setattr("platform.machine", lambda: processor)

    return pretend


def test_a_missing_library_names_its_extra():
    with pytest.raises(extras.NotInstalled, match=r'needs absent, .*"\.\[dask\]".*bm_use\(dask = TRUE\)'):
        extras.optional("absent.part", "dask")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import its_dependency", "No module named 'its_dependency'"),
        ("raise ImportError('libgomp.so.1: cannot open shared object file')", "libgomp.so.1"),
        ("raise RuntimeError('operator nms does not exist')", "RuntimeError: operator nms"),
    ],
)
def test_a_broken_library_gives_its_cause(code, cause, break_library):
    break_library("broken", code)
    with pytest.raises(extras.CannotLoad, match=f"broken is installed, but cannot be loaded .*{cause}") as raised:
        extras.optional("broken", "cpu")
    assert "Visual C++" not in str(raised.value)


@pytest.mark.parametrize("error", [f"ImportError('{NO_DLL}')", "OSError('[WinError 126] Error loading c10.dll')"])
def test_a_missing_dll_names_the_visual_cpp_runtime(error, break_library, computer):
    break_library("broken", f"raise {error}")
    computer("Windows", "AMD64")
    with pytest.raises(extras.CannotLoad, match=r"Visual C\+\+ runtime"):
        extras.optional("broken", "cpu")


@pytest.mark.parametrize(("processor", "advice"), [("x86_64", "on an Intel Mac"), ("arm64", "pip install")])
def test_training_on_a_mac(processor, advice, computer):
    computer("Darwin", processor)
    with pytest.raises(extras.NotInstalled, match=advice):
        extras.optional("absent", "train")


def test_doctor_reports_a_library_that_cannot_load(break_library, monkeypatch):
    break_library("onnxruntime", f"raise ImportError('{NO_DLL}')")
    monkeypatch.setattr(installation, "cuda_problem", cuda_problem.__wrapped__)  # not its remembered answer
    report = pb.doctor().set_index("item")
    runtimes = report.loc[["onnxruntime", "onnxruntime-gpu"]].query("value != 'not installed'")
    assert NO_DLL in runtimes["note"].item()
    assert NO_DLL in report.loc["device", "note"]
    assert report.loc["numpy", "note"] == ""


def test_a_needed_library_that_cannot_load_is_a_message(monkeypatch, capsys):
    def fail():
        raise ImportError(NO_DLL)

    monkeypatch.setattr(pb, "doctor", fail)
    assert main(["doctor"]) == 1
    assert NO_DLL in capsys.readouterr().err
    error = call("doctor", {}, progress=False)["error"]
    assert error["kind"] == "setup"
    assert NO_DLL in error["message"]
