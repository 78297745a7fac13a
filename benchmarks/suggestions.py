"""200 suggestions on the forests' space, by hpolab and by the libraries at their defaults.

The objective is Hartmann's six-dimensional function, whose minimum is −3.32, and which costs nothing.
"""

import logging
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd

from benchmarks.spaces import space_of
from hpolab import search
from hpolab.analysis import statistics
from hpolab.optimizers.space import Space

BUDGET, SEEDS = 200, range(10)
DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
WIDTHS = np.array(
    [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]
)
CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def hartmann(space, vector):
    unit = vector / [dimension.size - 1 if dimension.choices else 1 for dimension in space.dimensions]
    return float(-DEPTHS @ np.exp(-(WIDTHS * (unit - CENTRES) ** 2).sum(axis=1)))


def plain_smac(space, seed):
    from smac import HyperparameterOptimizationFacade, Scenario
    from smac.runhistory.dataclasses import TrialValue

    logging.getLogger("smac").setLevel(logging.ERROR)
    with TemporaryDirectory() as scratch:
        scenario = Scenario(
            space.configspace, output_directory=Path(scratch), deterministic=True, n_trials=BUDGET, seed=seed
        )
        facade = HyperparameterOptimizationFacade(scenario, None, overwrite=True, logging_level=False)
        start, values = time.process_time(), []
        for _ in range(BUDGET):
            trial = facade.ask()
            values.append(hartmann(space, trial.config.get_array()))
            facade.tell(trial, TrialValue(values[-1]), save=False)
    return min(values), time.process_time() - start


def one_search(optimizer, defaults, seed):
    space = Space(space_of("forest"))
    if optimizer == "smac" and defaults:
        return plain_smac(space, seed)
    study = search(
        lambda config: hartmann(space, space.vector(config)),
        space.configspace,
        optimizer,
        BUDGET,
        seed,
        options={"library_defaults": True} if defaults else None,
    )
    return study.best_value, study.trials["suggest_seconds"].sum()


def compare():
    """In CPU seconds. That flatters SMAC's defaults, which spend most of their time waiting for threads."""
    rows = {}
    for optimizer in ("gp-lcb", "smac"):
        jobs = [joblib.delayed(one_search)(optimizer, defaults, seed) for defaults in (True, False) for seed in SEEDS]
        results = joblib.Parallel(len(SEEDS) if optimizer == "smac" else -1)(jobs)
        (their_best, their_time), (our_best, our_time) = np.reshape(results, (2, -1, 2)).transpose(0, 2, 1)
        rows[optimizer] = {
            "seconds at the defaults": their_time.mean(),
            "seconds in hpolab": our_time.mean(),
            "ratio": f"{statistics.ratio(their_time, our_time):.1f}",
            "best at the defaults": their_best.mean(),
            "best in hpolab": our_best.mean(),
            "difference": f"{statistics.difference(our_best, their_best):+.2f}",
        }
    return pd.DataFrame(rows)
