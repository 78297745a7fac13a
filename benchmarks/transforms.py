"""MiniRocket, MultiRocket and QUANT beside aeon's, on the sets of ``benchmarks/machines.py``.

Each side is a new process on one thread, and its time is that whole process's CPU time. aeon cannot be installed beside
our libraries, so it gets an environment of its own. It compiles its code on first use, and that is not counted.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.transform_sides import N_COMPARED
from hpolab import paths
from hpolab.analysis import statistics
from hpolab.datasets.dataset import digest_of
from hpolab.datasets.sensor_files import reader
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.errors import DataUnavailableError
from hpolab.models.transforms.convolutions import KERNELS, Bank
from hpolab.models.transforms.minirocket import MiniRocket
from hpolab.models.transforms.stretch import Stretch

TRANSFORMS = ("MiniRocket", "MultiRocket", "Quant")
AEON = ["aeon==1.6.0", "numpy<2.4", "numba==0.63.1", "torch==2.13.0"]
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")
ALLOWANCE = 0.02
"""It is added to both balanced errors before their ratio is taken."""


def aeon_python():
    folder = paths.cache() / "aeon"
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *AEON], check=True)
        (folder / "installed").touch()
    return python


def run(side, transform, **arrays):
    python = aeon_python() if side == "aeon" else sys.executable
    with TemporaryDirectory() as scratch:
        data, out = Path(scratch, "data.npz"), Path(scratch, "out.npz")
        np.savez(data, **arrays)
        command = [python, Path(__file__).with_name("transform_sides.py"), side, transform, data, out]
        subprocess.run(command, check=True, env=os.environ | ONE_THREAD | {"PYTHONDONTWRITEBYTECODE": ""})
        with np.load(out) as found:
            return dict(found)


def warm_up():
    """So that aeon's compiled code, and both sides' bytecode, are on disk."""
    for n_channels in (1, 2):
        series = np.random.default_rng(0).normal(size=(40, n_channels, 20)).astype(np.float32)
        for side in ("aeon", "family"):
            for transform in TRANSFORMS:
                run(side, transform, training=series, labels=np.arange(40.0), test=series)


def series_of(folder, classes):
    """Standardised and stretched once, for both sides."""
    labels = folder / "train_labels.csv"
    read = reader.read_training(folder / "train.parquet", Layout("run", "time"), labels, "label", classes=classes)
    test, _ = reader.read_new(folder / "test.parquet", read.schema)
    truth = pd.read_csv(folder / "test_labels.csv", dtype=str).set_index("run").loc[test.keys["run"], "label"]
    stretch = Stretch.fit(read.runs)
    arrays = {"training": stretch.transform(read.runs), "labels": read.labels, "test": stretch.transform(test)}
    return arrays, truth.to_numpy(str if classes else float)


def error_of(predictions, truth):
    if truth.dtype.kind == "f":
        return np.sqrt(np.mean((predictions - truth) ** 2))
    return pd.Series(predictions != truth).groupby(truth).mean().mean()


def minirocket_with(drawn, series):
    """Our convolutions with the dilations, channels and biases that aeon drew, in the order of aeon's features."""
    channels = iter(np.split(drawn["channels"], np.cumsum(drawn["sizes"])))
    biases = iter(np.split(drawn["biases"], np.cumsum(drawn["counts"].repeat(len(KERNELS)))))
    banks = []
    for number, dilation in enumerate(drawn["dilations"]):
        for kernel in range(len(KERNELS)):
            reads = np.isin(np.arange(series.shape[1]), next(channels))[None]
            banks.append(Bank(dilation, (number + kernel) % 2 == 0, np.array([kernel]), reads, next(biases)[:, None]))
    return MiniRocket(*series.shape[1:], banks).transform(series)


def agreement(transform, ours, theirs, test):
    """The share of features that equal aeon's. MultiRocket is compared by its errors alone."""
    if transform == "MiniRocket":
        return np.isclose(minirocket_with(theirs, test[:N_COMPARED]), theirs["features"], atol=1e-4).mean()
    if transform == "Quant" and ours["features"].shape == theirs["features"].shape:
        return np.isclose(np.sort(ours["features"]), np.sort(theirs["features"]), rtol=1e-4, atol=1e-4).mean()
    return np.nan


def run_aeon_once(transform, arrays):
    """Its results are kept, since they take most of the time and do not change with our code."""
    kept = paths.home() / "runs" / "benchmarks" / "transforms" / f"{transform}-{digest_of(arrays)[:12]}.npz"
    if not kept.exists():
        found = run("aeon", transform, **arrays)
        with paths.replacing(kept) as scratch:
            np.savez(scratch, **found)
    with np.load(kept) as found:
        return dict(found)


def row(transform, arrays, truth):
    theirs = run_aeon_once(transform, arrays)
    ours, model = (run(side, transform, **arrays) for side in ("features", "family"))
    our_error, their_error = (error_of(side["predictions"], truth) for side in (model, theirs))
    added = 0 if truth.dtype.kind == "f" else ALLOWANCE
    return {
        "features (s)": ours["seconds"].item(),
        "aeon's features (s)": theirs["features_seconds"].item(),
        "features ratio": ours["seconds"] / theirs["features_seconds"],
        "fit and predict (s)": model["seconds"].item(),
        "aeon's fit and predict (s)": theirs["seconds"].item(),
        "fit and predict ratio": model["seconds"] / theirs["seconds"],
        "error": our_error,
        "aeon's error": their_error,
        "error ratio": (our_error + added) / (their_error + added),
        "equal features": agreement(transform, ours, theirs, arrays["test"]),
    }


def compare():
    """Each ratio is ours over aeon's. The rows for all sets hold geometric means, with 95% intervals over the sets."""
    root = paths.raw_data() / "machines"
    if not (root / "peers.csv").is_file():
        raise DataUnavailableError(f"This benchmark needs the sets and peers.csv in {root}. See docs/speed.md.")
    warm_up()
    rows = {transform: {} for transform in TRANSFORMS}
    for name, metric in pd.read_csv(root / "peers.csv").groupby("set")["metric"].first().items():
        arrays, truth = series_of(root / name, metric != "rmse")
        for transform in TRANSFORMS:
            rows[transform][name] = found = row(transform, arrays, truth)
            print(name, transform, *(f"{value:.3g}" for value in found.values()), flush=True)
    for sets in rows.values():
        logarithms = np.log(pd.DataFrame(sets).T.filter(like="ratio"))
        means = {name: statistics.Estimate(*np.exp(statistics.mean(column))) for name, column in logarithms.items()}
        sets["all sets"] = {name: f"{mean:.2f}" for name, mean in means.items()}
    return pd.concat({transform: pd.DataFrame(sets).T for transform, sets in rows.items()}, names=["transform", "set"])
