"""The drawing code and the index, without a browser. tests/browser looks at whole pages."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from nbformat import v4

from hpolab.analysis import verdicts
from hpolab.analysis.verdicts import Claim
from hpolab.lab import headlines, pages
from hpolab.lab.paper import Paper
from hpolab.lab.progress import Tally
from hpolab.reporting import html, layouts, outline, scales, trial_figures
from hpolab.reporting.style import panels


def searches(*values):
    rows = [{"optimizer": "random", "seed": 0, "trial": trial, "value": value} for trial, value in enumerate(values)]
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("values", "marks"), [((3, 2, 1), ""), ((3, np.nan, 1), "×"), ((3, 2, 1, 1e9), "▲"), ((3, 2, 1, 1e9, np.nan), "▲×")]
)
def test_a_caption_tells_only_of_marks_that_are_drawn(values, marks):
    shown = html.figure(trial_figures.every_trial(searches(*values), "Error"), "Trials.")
    assert "".join(re.findall("[▲×]", outline.parse(shown).figcaption.get_text())) == marks
    assert "<title>Trial 3: 1</title>" in shown


@pytest.mark.parametrize("values", [(5.0,), (2.0, 2.0), (0.0, 0.0, 0.0), (-1.0, -3.0, -3.5), (np.nan, 4e-9, 1e-9)])
def test_any_search_can_be_drawn_with_its_best_in_view(values):
    for draw in (trial_figures.best_so_far, trial_figures.every_trial):
        low, high = draw(searches(*values), "Error").axes[0].get_ylim()
        assert low < np.nanmin(values) < high


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e4), st.floats(5, 1e3))
def test_a_stretched_axis_has_ticks_all_along_it(low, length, ratio):
    axes = Figure().subplots()
    assert scales.stretch(axes.yaxis, low, low + length, length / ratio)
    heights = (axes.transData + axes.transAxes.inverted()).transform([(0, y) for y in axes.get_yticks()])[:, 1]
    assert -1e-6 < heights[0] < 0.12 and 0.9 < heights[-1] < 1 + 1e-6 and np.diff(heights).min() > 0.06


def test_on_a_phone_panels_are_stacked_and_each_has_its_labels():
    figure, all_axes = panels(3, sharey=True)
    all_axes[0].set(yscale="log", ylim=(1, 1000), ylabel="Error")
    layouts.widen(figure)
    layouts.narrow(figure)
    figure.draw_without_rendering()
    boxes = [axes.get_position() for axes in all_axes]
    assert boxes[0].y0 > boxes[1].y1 > boxes[1].y0 > boxes[2].y1 and min(box.width for box in boxes) > 0.6
    for axes in all_axes:
        assert axes.get_ylabel().split() == ["Error,", "log", "scale"]
        assert "100" in [label.get_text() for label in axes.get_yticklabels()]


def test_only_links_within_the_pages_become_links():
    shown = html.linked("[a](#b), [c](javascript:alert), [d](https://example.org), <i>`e`</i>", "one.html")
    assert shown == (
        '<a href="one.html#b">a</a>, [c](javascript:alert), [d](https://example.org), &lt;i&gt;<code>e</code>&lt;/i&gt;'
    )


def test_a_term_is_linked_once_and_only_as_a_whole_word():
    page = outline.parse(
        html.page("study.html", title="T", findings=["RMSE and GP-EI.", "The MSE, the MSE."], parts=[])
    )
    assert [link.get_text() for link in page.select("a.term")] == ["RMSE", "GP-EI", "MSE"]
    assert {link["href"] for link in page.select("a.term")} == {f"#{term['id']}" for term in page.select(".terms div")}


def test_the_overview_names_the_condition_that_a_claim_turns_on():
    row = {"headline": "GP wins", "notebook": "a", "evidence": "", "interval": "0 to 1"}
    rows = [
        row | {"verdict": "supported", "condition": "early"},
        row | {"verdict": "inconclusive", "condition": "late"},
    ]
    assert headlines.overview(headlines.gather(rows, {})) == "GP wins early, but we cannot tell late."
    elsewhere = row | {"notebook": "b", "verdict": "inconclusive", "condition": "early"}
    found = headlines.gather([elsewhere, *rows], {"a": "Forests", "b": "Networks"})
    assert headlines.overview(found) == "GP wins early, but we cannot tell late (forests)."
    rows[1]["condition"] = "early"
    assert headlines.overview(headlines.gather(rows, {})).startswith("In some cases we confirm that GP wins,")


def test_a_split_verdict_names_its_methods():
    row = {"headline": "MARS wins", "notebook": "a", "evidence": "", "interval": "0 to 1", "condition": "early"}
    verdict_of = {"GP": "supported", "SMAC": "inconclusive", "TPE": "supported"}
    (headline,) = headlines.gather([row | {"method": name, "verdict": said} for name, said in verdict_of.items()], {})
    assert [case.remark for case in headline.cases] == ["early, for GP and TPE", "early, for SMAC"]


def publish(output, notebook, claims, paper=None):
    (folder := output / notebook).mkdir(parents=True)
    verdicts.table(notebook, claims).to_csv(folder / "claims.csv", index=False)
    words = dict.fromkeys(["profile", "verdicts", "stand_in", "figure"], "") | {"title": notebook, "subject": notebook}
    lists = {"findings": [], "linked_findings": [], "reductions": []}
    summary = pages.Summary(notebook=notebook, paper=paper, tally=Tally(), **words, **lists)
    (folder / "summary.json").write_text(summary.model_dump_json())
    page = pages.notebook_page(SimpleNamespace(cells=[v4.new_markdown_cell("# A title")]), folder)
    (output / f"{notebook}.html").write_text(page, "utf-8")
    return page


def test_the_index_gathers_a_claim_from_any_notebook_and_keeps_its_conditions(home):
    def claim(verdict, headline, condition=""):
        return Claim("id", "", "", "", verdict).under(headline, "proof", condition)

    output, paper = home / "reports" / "paper", Paper(name="Doe", authors="Doe", title="T", headlines=("Cats purr",))
    first = publish(output, "a", [claim("supported", "Dogs bark", "by day"), claim("inconclusive", "Cats purr")], paper)
    later = [claim("supported", "Dogs bark", "at night"), claim("not supported", "Dogs bark", "at night")]
    publish(output, "b", [*later, claim("supported", "Cats purr"), claim("inconclusive", "Owls hoot")])
    (output / "old").mkdir()
    (output / "old" / "summary.json").write_text('{"paper": "of an earlier release"}')
    (output / "old.html").touch()
    (home / "README.md").write_text(f"{headlines.OPENING}{headlines.CLOSING}")
    pages.write_index(output)

    index = outline.parse((output / "index.html").read_text("utf-8"))
    assert "We confirm that cats purr. It depends on the conditions whether dogs bark." in index.get_text()
    assert [(line.a["href"], line.get_text()) for line in index.select(".headline")[1].select("li")] == [
        ("a.html#proof", "supported a, by day"),
        ("b.html#proof", "supported b, at night, in 1 of 2 comparisons"),
        ("b.html#proof", "not supported b, at night, in 1 of 2 comparisons"),
    ]
    readme = (home / "README.md").read_text()
    assert "| Cats purr | **supported**: [b](reports/paper/b.html#proof)<br>**inconclusive**: [a, with too" in readme
    assert "Owls" not in readme
    linked = (output / "a.html").read_text("utf-8")
    assert 'rel="next" href="b.html"' in linked and pages.without_neighbours(linked) == first
    assert all((output / link["href"]).exists() for link in index.select("a[href^='docs/']"))
    assert (output / "docs" / "running.html").exists()
