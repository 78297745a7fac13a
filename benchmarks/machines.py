"""``hpolab tune`` on public sensor sets, against the best of five off-the-shelf methods on each.

The sets lie in ``machines/`` of the raw data; docs/tuning.md describes the folder. Each command is run as a user would
run it. Its predictions are kept until the source changes, so an interrupted benchmark goes on with the next set.
"""

import hashlib
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import hpolab
from hpolab import paths
from hpolab.analysis import statistics
from hpolab.errors import DataUnavailableError

MINUTES = (1, 0.25)
ALLOWANCE = 0.02
"""It is added to both balanced errors, so that a ratio of two errors near zero does not outweigh the other sets."""
SOURCE = ("tuning", "models", "datasets/sensor_files")


def source_digest():
    files = sorted(file for part in SOURCE for file in (Path(hpolab.__file__).parent / part).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def predictions(folder, minutes, classes):
    """Of the test runs, with their labels and the seconds that tuning took."""
    out = paths.home() / "runs" / "benchmarks" / "machines" / source_digest() / f"{folder.name}-{minutes}"
    if not (out / "predictions.json").exists():
        for journal in out.glob("journals/*.jsonl"):  # A resumed search would not be timed as a whole.
            journal.unlink()
        command = [sys.executable, "-m", "hpolab", "tune", folder / "train.parquet", "--minutes", str(minutes)]
        command += ["--labels", folder / "train_labels.csv", "--run", "run", "--time", "time", "--target", "label"]
        began = time.monotonic()
        subprocess.run([*command, *(["--classes"] if classes else []), "--out", out, "--overwrite"], check=True)
        seconds = time.monotonic() - began
        predicted = hpolab.Model.load(out).predict(folder / "test.parquet", say=print)
        predicted.assign(seconds=seconds).to_json(out / "predictions.json")
    labels = pd.read_csv(folder / "test_labels.csv", dtype={"run": str})
    predicted = pd.DataFrame(json.loads((out / "predictions.json").read_text()))
    return labels.merge(predicted, on="run", how="left", validate="1:1")


def number_scores(table):
    inside, warned = table["label"].between(table["lower_90"], table["upper_90"]), table["warning"] != ""
    error = statistics.paired(
        lambda errors, axis: np.sqrt(np.mean(errors**2, axis)), table["prediction"] - table["label"]
    )
    return error, {"coverage": inside.mean(), "coverage of unwarned": inside[~warned].mean()}


def class_scores(table):
    wrong = table["prediction"].astype(str) != table["label"].astype(str)
    weights = 1 / table.groupby("label")["label"].transform("size")
    error = statistics.paired(lambda wrong, weights, axis: np.average(wrong, axis, weights), wrong, weights)
    return error, {"accuracy": 1 - wrong.mean(), "mean probability": table["probability"].mean()}


def row(folder, minutes, peers):
    classes, best = peers["metric"].iloc[0] != "rmse", peers.loc[peers["error"].idxmin()]
    table = predictions(folder, minutes, classes)
    error, others = class_scores(table) if classes else number_scores(table)
    added = ALLOWANCE if classes else 0
    ratio = statistics.Estimate(*((value + added) / (best["error"] + added) for value in error))
    scores = {"error": error.value, "best peer": best["method"], "its error": best["error"], "ratio": ratio.value}
    rest = {"95% interval": ratio.interval(), "warned": (table["warning"] != "").mean(), "seconds": table["seconds"][0]}
    return {"minutes": minutes, "metric": best["metric"], "set": folder.name} | scores | rest | others


def compare(minutes=MINUTES):
    """A set's interval is a bootstrap's over its test runs, with the peer's error fixed; a mean's is over the sets."""
    root = paths.raw_data() / "machines"
    if not (root / "peers.csv").is_file():
        raise DataUnavailableError(f"This benchmark needs the sets and peers.csv in {root}. See docs/tuning.md.")
    peers = pd.read_csv(root / "peers.csv").groupby("set")
    table = pd.DataFrame([row(root / name, limit, errors) for limit in minutes for name, errors in peers])
    rows = []
    for (limit, metric), sets in table.groupby(["minutes", "metric"], sort=False):
        ratio = statistics.Estimate(*np.exp(statistics.mean(np.log(sets["ratio"]))))
        means = {"minutes": limit, "metric": metric, "set": "all sets", "ratio": ratio.value}
        means |= {"95% interval": ratio.interval(), **sets.loc[:, "warned":].mean()}
        rows += [*sets.to_dict("records"), means]
    return pd.DataFrame(rows).set_index(["minutes", "metric", "set"])
