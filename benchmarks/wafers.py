"""``hpolab tune`` on the training files of PHM 2016, and on ten copies of them, one after another in time."""

import io
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import hpolab
from hpolab.analysis import statistics
from hpolab.datasets import phm_files

TARGET = "AVG_REMOVAL_RATE"


def tables(files, split):
    """The readings and the labels."""
    found = {name: pd.read_csv(io.BytesIO(content)) for name, content in sorted(files.items()) if split in name}
    labels = found.pop(f"CMP-{split}-removalrate.csv")
    return pd.concat(table for table in found.values() if len(table)), labels


def write_copies(folder, readings, labels, copies):
    """The first keeps its ids and times, and the others go before it."""
    span, all_labels = np.ptp(readings["TIMESTAMP"]) + 1e4, []
    for copy in range(copies):
        moved = readings.assign(WAFER_ID=readings["WAFER_ID"] + copy * 10**10)
        moved["TIMESTAMP"] -= copy * span
        csv.write_csv(pa.Table.from_pandas(moved, preserve_index=False), folder / f"readings{copy}.csv")
        all_labels.append(labels.assign(WAFER_ID=labels["WAFER_ID"] + copy * 10**10))
    pd.concat(all_labels).to_csv(folder / "labels.csv", index=False)


def measure(copies, minutes):
    files = phm_files.read_verified(phm_files.locate())
    with TemporaryDirectory() as scratch:
        folder, out = Path(scratch), Path(scratch, "model")
        write_copies(folder, *tables(files, "training"), copies)
        command = [sys.executable, "-m", "hpolab", "tune", *folder.glob("readings*"), "--labels", folder / "labels.csv"]
        command += ["--run", "WAFER_ID", "--run", "STAGE", "--time", "TIMESTAMP", "--target", TARGET]
        began = time.monotonic()
        subprocess.run([*command, f"--minutes={minutes}", "--out", out], check=True)
        found = {"seconds": time.monotonic() - began, "model (MB)": (out / "model.npz").stat().st_size / 1e6}
        found["memory (GB)"] = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
        if copies == 1:  # Copies teach a model nothing more, so they are measured only for time and memory.
            readings, labels = tables(files, "test")
            scored = hpolab.Model.load(out).predict(readings).merge(labels, validate="1:1")
            error = statistics.paired(np.mean, np.square(scored["prediction"] - scored[TARGET]))
            inside = scored[TARGET].between(scored["lower_90"], scored["upper_90"])
            found |= {"test MSE (95% interval)": f"{error:.2f}", "coverage": inside.mean()}
    return pd.DataFrame(found, index=[f"{copies} × PHM 2016, {minutes} minutes"])
