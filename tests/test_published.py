"""What is published agrees with the committed records, which are read here as plain JSON."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from support import ROOT

from hpolab.lab.settings import Profile

PAGES = ROOT / "reports" / "paper"


def recorded(notebook, stage):
    files = (ROOT / "data" / "records" / notebook).glob(f"{stage}-{'?' * 16}/*.jsonl")
    return [json.loads(line) for file in files for line in file.read_text().splitlines()[1:]]


@pytest.mark.parametrize(("parameter", "stage"), [("design", "search"), ("streaming_design", "streaming-search")])
def test_the_quick_profile_refits_the_winners_of_the_full_searches(parameter, stage):
    winner = min(recorded("06_phm_record", stage), key=lambda trial: trial["value"])
    assert Profile.load("quick").parameters("06_phm_record")[parameter] == winner["config"]


def test_the_drift_models_predictions_and_headline_are_the_records():
    (final,), (stream,) = (recorded("06_phm_record", stage) for stage in ("final", "streaming"))
    predictions = pd.read_csv(PAGES / "06_phm_record" / "predictions.csv")
    assert list(predictions) == ["WAFER_ID", "STAGE", "split", "prediction"]
    for split, own in predictions.groupby("split"):
        assert own["prediction"].tolist() == final["metrics"][f"{split}_predictions"]
    for errors in [final["metrics"]["test_errors"], stream["metrics"]["no_delay"], stream["metrics"]["one_hour"]]:
        assert f" {np.mean(np.square(errors)):.2f}" in (ROOT / "README.md").read_text()


def test_nothing_published_names_a_local_path():
    for file in [*PAGES.rglob("*"), *(ROOT / "data" / "records").rglob("*")]:
        if file.suffix in (".html", ".csv", ".json", ".jsonl"):
            text = re.sub(r"base64,[^\"]*", "", file.read_text())
            assert not [path for path in (str(ROOT), "/tmp/", "/home/", "site-packages") if path in text]
