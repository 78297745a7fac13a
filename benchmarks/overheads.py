"""What hpolab itself costs: in many workers, in memory, and to start."""

import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
from distributed import LocalCluster

from benchmarks.spaces import space_of
from benchmarks.training import objective_of
from hpolab import search
from hpolab.datasets.phm import open_phm

WORKERS, ROUNDS, SLEEP = 32, 10, 3.0


def scale():
    """Efficiency is the time slept over workers × the time from the call to its return, start-up included."""
    rows = {}
    threads = {"n_workers": 2, "threads_per_worker": WORKERS // 2}
    with LocalCluster(**threads, host="127.0.0.1", dashboard_address=None) as cluster:
        for optimizer in ("random", "gp-lcb", "smac"):
            for where, scheduler in {"processes": None, "Dask": cluster.scheduler_address}.items():
                start = time.perf_counter()
                search(
                    lambda config: time.sleep(SLEEP) or config["n_trees"] / config["min_split"],
                    space_of("forest"),
                    optimizer,
                    WORKERS * ROUNDS,
                    workers=WORKERS,
                    scheduler=scheduler,
                )
                rows.setdefault(optimizer, {})[f"{where} (%)"] = 100 * ROUNDS * SLEEP / (time.perf_counter() - start)
    return pd.DataFrame(rows).T


def memory():
    """One worker's memory over 200 random MLPs, each on all rows for one epoch."""
    train = objective_of("mlp", open_phm().load(), epochs=1)

    def objective(config):
        return train(config, 0) | {"gigabytes": psutil.Process().memory_info().rss / 1e9}

    trials = search(objective, space_of("mlp"), "random", 200, time_limit=600).trials
    return trials.groupby(trials.index // 50 * 50)["gigabytes"].agg(["median", "max"]).rename_axis("from trial")


def startup():
    def seconds(*arguments):
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return time.perf_counter() - start

    commands = {"import hpolab": ["-c", "import hpolab"], "hpolab --help": ["-m", "hpolab", "--help"]}
    return pd.DataFrame(
        {"seconds": {name: np.median([seconds(*own) for _ in range(5)]) for name, own in commands.items()}}
    )
