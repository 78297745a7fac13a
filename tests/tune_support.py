"""Small tables of runs whose labels follow a known rule."""

import numpy as np
import pandas as pd

import hpolab
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.tuning import problem

COLUMNS = {"run": "batch", "time": "t"}


def readings(first=0, steps=5, noise=0.2, shared_clock=True, **channels):
    """A channel is a level for each run, to which noise is added if it is a float; or an array of runs × steps."""
    count, rng = len(next(iter(channels.values()))), np.random.default_rng(first)
    batch, step = np.repeat(np.arange(first, first + count), steps), np.tile(np.arange(steps), count)
    table = pd.DataFrame({"batch": batch, "t": 100 * batch + step if shared_clock else step})
    for name, levels in channels.items():
        values = np.ravel(levels) if np.ndim(levels) == 2 else np.repeat(levels, steps)
        noisy = np.ndim(levels) == 1 and values.dtype.kind == "f"
        table[name] = values + rng.normal(0, noise, len(table)) if noisy else values
    return table


def labels(values, **columns):
    return pd.DataFrame({"batch": range(len(values)), "y": values, **columns})


def read(table, values, **options):
    return problem.read(problem.Source(table, labels(values), Layout(**COLUMNS), "y", **options))


def tune(table, values, budget=3, **options):
    return hpolab.tune(table, labels(values), **COLUMNS, target="y", budget=budget, **options)


def coverage(predicted, truth):
    return np.mean((predicted["lower_90"] <= truth) & (truth <= predicted["upper_90"]))


def rmse(predicted, truth):
    return np.sqrt(np.mean((np.asarray(predicted) - truth) ** 2))
