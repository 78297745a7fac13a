"""What is published agrees with the committed records, which are read here as plain JSON."""

import json
import lzma
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import ROOT, output_of, start

from hpolab.experiments import cheung
from hpolab.experiments.landscape.search import TABULATED
from hpolab.experiments.landscape.table import open_landscape
from hpolab.lab import pages
from hpolab.lab.profile import Profile

PAGES = ROOT / "reports" / "paper"
NOTEBOOKS = sorted(page.stem for page in PAGES.glob("0*.html"))
README = (ROOT / "README.md").read_text()


def recorded(notebook, stage):
    files = (ROOT / "data" / "records" / notebook).glob(f"{stage}-{'?' * 16}.jsonl.xz")
    lines = [json.loads(line) for file in files for line in lzma.decompress(file.read_bytes()).splitlines()]
    return [line for line in lines if "trial" in line]


@pytest.mark.parametrize(("parameter", "stage"), [("design", "search"), ("streaming_design", "streaming-search")])
def test_the_quick_profile_refits_the_winners_of_the_full_searches(parameter, stage):
    winner = min(recorded("06_phm_record", stage), key=lambda trial: trial["value"])
    assert Profile.load("quick").section("06_phm_record").parameters[parameter] == winner["config"]


def test_the_drift_models_predictions_and_headline_are_the_records():
    (final,), (stream,) = (recorded("06_phm_record", stage) for stage in ("final", "streaming"))
    predictions = pd.read_csv(PAGES / "06_phm_record" / "predictions.csv")
    assert list(predictions) == ["WAFER_ID", "STAGE", "split", "prediction"]
    for split, rows in predictions.groupby("split"):
        assert rows["prediction"].tolist() == final["metrics"][f"{split}_predictions"]
    for errors in [final["metrics"]["test_errors"], stream["metrics"]["no_delay"], stream["metrics"]["one_hour"]]:
        assert f" {np.mean(np.square(errors)):.2f}" in README


@pytest.mark.parametrize("notebook", NOTEBOOKS)
def test_the_records_redraw_what_is_published(notebook, home):
    """Without raw data. This also fails if a change of the code has cut an objective off from its records."""
    redrawn = home / "reports" / "paper" / notebook
    assert "trained here" not in output_of(start("-m", "hpolab", "reports", "--notebook", notebook))
    for name in ("claims.csv", "trials.csv", "summary.json"):
        assert (redrawn / name).read_text() == (PAGES / notebook / name).read_text()
    for name in re.findall(rf"\(reports/paper/{notebook}/(\w+\.png)\)", README):
        assert np.array_equal(*(Image.open(folder / name).convert("RGB") for folder in (redrawn, PAGES / notebook)))


def test_the_index_and_the_readmes_table_are_made_from_the_published_claims(home):
    copy = shutil.copytree(PAGES, home / "reports" / "paper")
    (home / "README.md").write_text(README.replace("**supported**", "**refuted**"))
    assert (home / "README.md").read_text() != README and re.search(r"!\[.*\]\(reports/paper/", README)
    pages.write_index(copy)
    assert (home / "README.md").read_text() == README
    for name in ("index.html", "claims.csv"):
        assert (copy / name).read_text() == (PAGES / name).read_text()


@pytest.mark.parametrize(("notebook", "table"), [("01_phm_random_forest", cheung.FORESTS), ("02_phm_mlp", cheung.MLPS)])
def test_the_published_scores_are_means_of_the_records(notebook, table):
    ours = pd.read_csv(PAGES / "claims.csv", index_col="id", dtype=str)["ours"]
    for label, config in table.configs.items():
        scores = [
            trial["metrics"]["test_mse"] for trial in recorded(notebook, "published") if trial["config"] == config
        ]
        assert len(scores) == 3 and ours[f"table{table.table}.{label}.test_mse"] == f"{np.mean(scores):.3f}"


def test_the_landscape_holds_what_the_forests_searches_trained():
    """Forests without limits are the very same in both, and the others differ as seeds do."""
    assert (ROOT / "data" / "records" / "01_phm_random_forest" / f"search-{TABULATED}.jsonl.xz").exists()
    landscape, trials = open_landscape().load(), recorded("01_phm_random_forest", "search")
    ratios = np.array([landscape.look_up(trial["config"])["value"] / trial["value"] for trial in trials])
    free = np.array([(trial["config"]["max_depth"], trial["config"]["min_split"]) == (None, 2) for trial in trials])
    assert free.sum() > 10 and ratios[free] == pytest.approx(1, abs=1e-4)
    assert np.median(ratios[~free]) == pytest.approx(1, abs=0.01)


def test_the_pages_are_small_enough_to_commit():
    assert sum(file.stat().st_size for file in PAGES.rglob("*")) < 15e6


def test_nothing_published_names_a_local_path():
    for file in [*PAGES.rglob("*"), *(ROOT / "data" / "records").rglob("*")]:
        if file.suffix in (".html", ".csv", ".json", ".xz"):
            text = lzma.decompress(file.read_bytes()).decode() if file.suffix == ".xz" else file.read_text()
            text = re.sub(r"base64,[^\"]*", "", text)
            assert not [path for path in (str(ROOT), "/tmp/", "/home/", "site-packages") if path in text]
