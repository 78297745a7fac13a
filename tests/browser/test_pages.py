"""Every page in Chromium, on phones and on a desktop, in light and in dark. `make browser-test` runs this."""

import os
import re
import shutil
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from support import ROOT, bowl, mixed_space, output_of, start

import hpolab
from hpolab.datasets import furnace
from hpolab.experiments.landscape.table import open_landscape

FOLDERS = [ROOT / folder for folder in (os.environ.get("HPOLAB_PAGES") or "reports/paper").split()]
REPORTS = [path for folder in FOLDERS for path in sorted(folder.rglob("*.html"))]
WIDTHS = (320, 390, 1280)
expect.set_options(timeout=60_000)

SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("figure svg :is(text, tspan)")]
    .filter(text => text.getClientRects().length)
    .map(text => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a), 99)"""
TEXT_OUTSIDE = """() => [...document.querySelectorAll("figure svg text")].filter(text => {
    const inner = text.getBoundingClientRect(), outer = text.ownerSVGElement.getBoundingClientRect();
    return inner.width && (inner.left < outer.left - 8 || inner.right > outer.right + 8);
}).map(text => text.textContent)"""
LIGHTNESS = "() => Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"


@pytest.fixture(scope="session")
def browser():
    assert shutil.which("chromium"), "These tests need the chromium command: apt install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Fails the test after an error in the console, or a request to the network, which is stopped."""
    page, faults = browser.new_page(offline=True), []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    yield page
    page.context.close()
    assert faults == []


@cache
def anchors(path):
    return set(re.findall(r'\sid="([^"]+)"', path.read_text("utf-8")))


def is_dead(link):
    parts = urlsplit(link)
    path = Path(unquote(parts.path))
    return parts.scheme == "file" and not (
        path.is_file() and (not parts.fragment or unquote(parts.fragment) in anchors(path))
    )


def check(page, path):
    page.goto(path.as_uri())
    if page.locator("#landscape-explorer").count():
        expect(page.locator("output[name=best]")).to_contain_text("The best is")
    links = page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")
    assert list(filter(is_dead, links)) == []
    ids = page.eval_on_selector_all("[id]", "elements => elements.map(element => element.id)")
    assert len(ids) == len(set(ids))
    assert page.locator("figure img").count() == 0, "The text of a bitmap cannot be measured, or read on a phone."
    page.eval_on_selector_all("details", "folds => folds.forEach(fold => fold.open = true)")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert (page.evaluate(LIGHTNESS) > 128) == (scheme == "light")
        for width in WIDTHS:
            page.set_viewport_size({"width": width, "height": 800})
            page.wait_for_function(f"document.documentElement.scrollWidth <= {width}", timeout=30_000)
            assert page.evaluate(SMALLEST_TEXT) >= 9.995, width
            assert page.evaluate(TEXT_OUTSIDE) == [], width
            rules = {"color-contrast": {"enabled": width == WIDTHS[-1]}}  # Slow, and the same at any width.
            options = {"resultTypes": ["violations"], "rules": rules}
            found = Axe().run(page, {"exclude": ["figure svg"]}, options).response["violations"]
            serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
            assert [(fault["id"], fault["nodes"][0]["html"][:200]) for fault in serious] == [], (scheme, width)


def test_there_are_pages():
    assert all((folder / "index.html").exists() for folder in FOLDERS)


@pytest.mark.parametrize("path", REPORTS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_page_of_the_reports(page, path):
    check(page, path)


@pytest.mark.parametrize("classes", [False, True], ids=["numbers", "classes"])
def test_the_report_of_tune(page, tmp_path, classes):
    readings, labels = furnace.simulate(120)
    if classes:
        labels["hardness"] = (labels["hardness"] > labels["hardness"].median()).map({True: "hard", False: "soft"})
    readings.rename(columns={"temperature": "TEMPERATURE_OF_THE_UPPER_HEATING_ZONE_IN_CELSIUS"}).to_csv(
        tmp_path / "readings.csv", index=False
    )
    labels.to_csv(tmp_path / "labels.csv", index=False)
    options = "--run", "batch", "--time", "logged", "--target", "hardness", "--budget", 8, "--out", tmp_path / "model"
    output_of(start("-m", "hpolab", "tune", tmp_path / "readings.csv", "--labels", tmp_path / "labels.csv", *options))
    check(page, tmp_path / "model" / "report.html")


def test_the_reports_of_a_study_and_a_comparison(page, tmp_path):
    check(page, hpolab.search(bowl, mixed_space(), "random", 30).report(tmp_path / "study.html"))
    check(page, hpolab.compare(bowl, mixed_space(), ["random", "tpe"], 15, 6).report(tmp_path / "comparison.html"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_each_verdict_leads_to_evidence_under_the_same_words(page, folder):
    page.goto((folder / "index.html").as_uri())
    verdicts = page.eval_on_selector_all(
        ".headline .verdict",
        "all => all.map(one => [one.href, one.textContent, one.closest('.headline').querySelector('b').textContent])",
    )
    assert verdicts
    for link, verdict, claim in sorted(verdicts):
        page.goto(link)
        expect(page.locator("figure:target + .evidence")).to_contain_text(f"{verdict} {claim.rstrip('.')}")


def test_on_a_phone_a_tap_enlarges_a_figure_and_a_table_keeps_its_row_names(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((FOLDERS[0] / "01_phm_random_forest.html").as_uri())
    picture = page.locator("#published .picture")
    picture.click()
    assert picture.locator("svg.wide").bounding_box()["width"] >= 780
    picture.click()
    expect(picture.locator("svg.wide")).to_be_hidden()
    table = page.locator("#trials .scroll")
    assert table.evaluate("table => parseFloat(getComputedStyle(table, '::before').height)") > 10
    table.evaluate("table => table.scrollLeft = 300")
    assert table.locator("td").first.bounding_box()["x"] == table.bounding_box()["x"]


def test_the_explorer_answers_as_the_table_does(page):
    scores = open_landscape().load().scores
    page.goto((FOLDERS[0] / "05_forest_landscape.html").as_uri())
    best, progress = page.locator("output[name=best]"), page.locator("output[name=progress]")
    expect(best).to_contain_text(f"from {scores['validation_mse'].min():.2f} ")
    page.select_option("[name=x]", label="Depth limit")
    page.select_option("[name=score]", label="Test MSE")
    page.select_option("[name=fixed3]", label="12")
    cells = scores["test_mse"][:, :, :, 2].min(axis=(1, 2, 4))
    expect(best).to_contain_text(f"from {cells.min():.2f} (the strongest blue) to {cells.max():.2f}")
    plot = page.locator("#explorer-plot")
    plot.hover(position={"x": plot.bounding_box()["width"] - 30, "y": 30})
    expect(page.locator(".bk-tooltip-content").first).to_contain_text(f"MSE {cells[-1, -1]:.2f}")
    page.click("[name=play]")
    expect(progress).to_contain_text(re.compile(r"Trial ([3-9]|\d\d+) of"))
    page.click("[name=play]")
    page.select_option("[name=optimizer]", label="Random")
    page.fill("[name=trial]", "20")
    trials = pd.read_csv(FOLDERS[0] / "05_forest_landscape" / "trials.csv")
    lowest = trials.query("optimizer == 'random' and seed == 0 and trial < 20")["value"].min()
    expect(progress).to_contain_text(f"(the star) has {lowest:.2f}")
