"""The manual's examples run, and its links lead somewhere."""

import re

import nbformat
import pytest
from nbformat import v4
from support import ROOT, bowl, mixed_space, output_of, start

from hpolab import search

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def example(page):
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1], namespace := {})
    return namespace


def test_the_tour_of_search(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "search.md").read_text(), re.DOTALL)
    exec("\n".join(blocks), tour := {})
    study, longer = tour["study"], tour["longer"]
    assert study.best_config["gamma"] < 0.003 and 0.9 < study.best_value <= longer.best_value
    assert study.importance().index[0] == "gamma" and longer.trials["origin"].eq("reused").sum() == 15
    assert all((tmp_path / name).exists() for name in ("study.png", "study.html", "comparison.html"))


def test_the_tuning_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(example("your-data.md")["predictions"]) == 60 and (tmp_path / "report.html").exists()


def test_the_example_of_remaining_life():
    assert example("remaining-life.md")["predictions"]["prediction"].between(0, 125).sum() == 6


def test_the_example_of_early_stopping():
    study = example("frugal.md")["study"]
    assert study.best_value > 0.94 and study.trials["steps"].min() < 15


def test_the_example_of_search_cv():
    assert example("search-cv.md")["search"].best_score_ > 0.97


def test_the_drift_example():
    assert (example("drift.md")["deviation"] > 0).all()


def test_the_example_of_an_optimizer():
    namespace = example("extending.md")
    assert namespace["study"].best_config["x"] == pytest.approx(0.3, abs=0.02)
    assert search(bowl, mixed_space(), namespace["Nudge"], 12).trials["origin"].iloc[-1] == "model"


def test_the_example_of_an_experiment(tmp_path, home):
    sources = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "extending.md").read_text(), re.DOTALL)[-3:]
    tags = [{"tags": tags} for tags in (["parameters"], [], ["finding"])]
    cells = [v4.new_code_cell(source, metadata=tagged) for source, tagged in zip(sources, tags, strict=True)]
    nbformat.write(v4.new_notebook(cells=[v4.new_markdown_cell("# Ridge"), *cells]), tmp_path / "mine.ipynb")
    output_of(start("-m", "hpolab", "reproduce", "--notebook", tmp_path / "mine.ipynb", "--set", "repeats=1"))
    page = (home / "reports" / "quick-changed" / "mine.html").read_text()
    assert "The best ridge leaves 51% of the variance unexplained." in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
