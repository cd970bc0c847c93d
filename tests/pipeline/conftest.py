import pytest

from pybiomass.pipeline import running, writing


@pytest.fixture
def no_report(monkeypatch):
    """`run` makes no report and no plan, which take most of a small run's time."""
    monkeypatch.setattr(writing, "write_report", lambda *_: None)
    monkeypatch.setattr(running, "next_weighings", lambda *_: None)
