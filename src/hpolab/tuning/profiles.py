"""A few plain statistics of each run, by which runs are screened and compared."""

import numpy as np
import pandas as pd

from hpolab.datasets.runs import Runs
from hpolab.tuning.shape import Array

STATISTICS = ["first reading", "last reading", "mean", "least reading", "greatest reading", "deviation"]
FIRST, LAST, MEAN, LEAST, GREATEST, DEVIATION = range(len(STATISTICS))
BATCH_VALUES = 4e6


def profile(runs: Runs) -> Array:
    """An array of runs × channels × ``STATISTICS``."""
    batch = np.cumsum(runs.lengths) * len(runs.channels) // BATCH_VALUES
    return np.concatenate([_profile(runs[batch == number]) for number in np.unique(batch)])


def _profile(runs: Runs) -> Array:
    readings, starts = runs.values[runs.rows()].T.astype(float, order="C"), np.cumsum(runs.lengths) - runs.lengths
    means = np.add.reduceat(readings, starts, axis=1) / runs.lengths
    squares = np.square(readings - np.repeat(means, runs.lengths, axis=1))
    deviations = np.sqrt(np.add.reduceat(squares, starts, axis=1) / runs.lengths)
    extremes = [extreme.reduceat(readings, starts, axis=1) for extreme in (np.minimum, np.maximum)]
    ends = readings[:, starts], readings[:, starts + runs.lengths - 1]
    return np.array([*ends, means, *extremes, deviations]).T


def is_steady(profiles: Array) -> Array:
    """For each channel, whether it keeps one value through nearly every run."""
    return np.asarray((profiles[..., LEAST] == profiles[..., GREATEST]).mean(axis=0) > 0.95)


def share_explained(answers: Array, levels: Array) -> float:
    """The share of the answers' variance that lies between the levels, less what chance would give."""
    count = len(np.unique(levels))
    means = pd.DataFrame(answers).groupby(levels).transform("mean").to_numpy()
    within = np.square(answers - means).sum() / max(len(answers) - count, 1)
    return float(1 - within / max(answers.var(axis=0, ddof=1).sum(), 1e-300)) if count < len(answers) else 0.0


def correlations(table: Array, values: Array) -> Array:
    """Pearson's, of each column with ``values``. That of a constant is 0."""
    table, values = table - table.mean(axis=0), values - values.mean()
    sizes = np.linalg.norm(table, axis=0) * np.linalg.norm(values)
    return np.asarray(values @ table / np.where(sizes > 0, sizes, np.inf))
