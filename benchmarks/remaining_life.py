"""``hpolab tune --until-failure`` on C-MAPSS."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import hpolab
from hpolab.analysis import statistics
from hpolab.datasets.cmapss import open_cmapss

HORIZON = 125


def rmse(errors):
    return statistics.paired(lambda errors, axis: np.sqrt(np.mean(errors**2, axis)), errors)


def scores(predicted, truth):
    return {
        "RMSE (95% interval)": f"{rmse(predicted['prediction'] - truth):.4g}",
        "coverage": np.mean((predicted["lower_90"] <= truth) & (truth <= predicted["upper_90"])),
        "warned": np.mean(predicted["warning"] != ""),
    }


def turbofans(minutes=1):
    """The command, on files whose columns are shuffled and whose channels' names say nothing."""
    rows = {}
    for name, fleet in open_cmapss().load().items():
        order = list(np.random.default_rng(0).permutation(fleet.training.columns))
        names = {column: f"c{place}" for place, column in enumerate(order) if column not in ("unit", "cycle")}
        with TemporaryDirectory() as folder:
            fleet.training[order].rename(columns=names).to_csv(file := Path(folder, "training.csv"), index=False)
            command = [
                sys.executable,
                "-m",
                "hpolab",
                "tune",
                file,
                "--run",
                "unit",
                "--time",
                "cycle",
                "--out",
                folder,
            ]
            began = time.monotonic()
            subprocess.run([*command, "--until-failure", f"--horizon={HORIZON}", f"--minutes={minutes}"], check=True)
            seconds = time.monotonic() - began
            predicted = hpolab.Model.load(folder).predict(fleet.test.rename(columns=names)).sort_values("unit")
        rows[name] = scores(predicted, np.minimum(fleet.life_left, HORIZON))
        rows[name] |= {"uncapped": rmse(predicted["prediction"] - fleet.life_left).value, "seconds": seconds}
    return pd.DataFrame(rows).T
