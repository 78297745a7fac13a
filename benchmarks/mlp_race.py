"""How soon ``frugal``, stepping by epoch, reaches the final value of notebook 02's recorded GP searches."""

import time

import numpy as np
import pandas as pd

from benchmarks.spaces import space_of
from hpolab import paths, search
from hpolab.datasets.phm import open_phm
from hpolab.experiments.cheung import scoring


def by_epoch(phm, **changes):
    """The notebook's objective as a generator, timed in CPU seconds as its records are."""

    def objective(config):
        from hpolab.models.mlp import BlockMLP

        validation, start = phm.split("validation"), time.process_time()
        model = BlockMLP(**config | changes, random_state=0)
        for predicted in model.fit_by_epoch(*scoring.training_runs(phm), validation.runs):
            now = time.process_time()
            yield {"value": np.mean((predicted - validation.labels) ** 2), "train_seconds": now - start}
            start = now

    return objective


def seconds_to(level, trials):
    clock = (trials["train_seconds"] + trials["suggest_seconds"]).cumsum()
    return min(clock[trials["status"].eq("ok") & trials["value"].le(level)], default=np.inf)


def compare():
    """One search, for half of the GP's time. Its journal lets it go on after an interruption."""
    recorded = pd.read_csv(paths.home() / "reports" / "paper" / "02_phm_mlp" / "trials.csv")
    searches = recorded.query("optimizer == 'gp-lcb'").groupby("seed")
    level = searches["value"].min().median()
    theirs = np.median([seconds_to(level, trials) for _, trials in searches])
    journal = paths.home() / "runs" / "benchmarks" / "mlp-race.jsonl"
    objective = by_epoch(open_phm().load())
    # A time limit puts the trials in a process of one thread, as in the notebook.
    study = search(objective, space_of("mlp"), "frugal", seconds=theirs / 2, journal=journal, time_limit=3600)
    ours = seconds_to(level, study.trials)
    return pd.DataFrame({"best value": [level, study.best_value], "CPU seconds": [theirs, ours]}, ["gp-lcb", "frugal"])
