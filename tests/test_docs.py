"""The manual's examples run, and its links lead somewhere."""

import re

import pytest
from support import ROOT, bowl, mixed_space

from hpolab import optimizers, search

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def example(page):
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1], namespace := {})
    return namespace


def test_the_search_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert example("search.md")["study"].best_config["rate"] == pytest.approx(0.03, abs=0.02)


def test_the_drift_example():
    assert (example("drift.md")["deviation"] > 0).all()


def test_the_example_of_an_optimizer(monkeypatch):
    backend, threads = example("extending.md")["Nudge"], optimizers._load("random")[1]
    monkeypatch.setitem(optimizers.BACKENDS, "nudge", "")
    monkeypatch.setattr(optimizers, "_load", lambda name: (backend, threads))
    assert search(bowl, mixed_space(), "nudge", 12).trials["origin"].iloc[-1] == "model"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
