"""The lives of units: times within them, and snapshots of them to learn from."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpolab.datasets.runs import Runs

Array = NDArray[Any]

MAX_SNAPSHOTS, MAX_SNAPSHOTS_PER_UNIT = 8000, 100
SAME_START = 0.1
"""As a share of the median life: records that start no further apart than this start together."""


class Snapshots(NamedTuple):
    """Records as they stood at earlier moments. They share the rows of the lives that they are taken from."""

    runs: Runs
    units: Array
    life_left: Array


def snapshots(lives: Runs, horizon: float | None = None, total: int = MAX_SNAPSHOTS) -> Snapshots:
    """At moments spread evenly over each life, the last of which is its failure.

    Where most of a life lies beyond the horizon, half of the moments are spread over its last part.
    """
    durations = lives.end_times - lives.start_times
    per_unit = np.clip(total / len(lives), 4, MAX_SNAPSHOTS_PER_UNIT)
    lengths = []
    for start, length, duration in zip(lives.starts, lives.lengths, durations, strict=True):
        times = lives.times[start : start + length]
        count = max(3, round(per_unit * min(duration / durations.mean(), 3)))
        # The first moment differs between units, so that together they cover every life left.
        shares = np.append(0, (np.arange(count - 1) + length * 0.618 % 1) / (count - 1))
        left = np.interp(shares, [0, 0.5, 1], [0, min(1.5 * (horizon or np.inf), duration / 2), duration])
        lengths.append(np.unique(np.searchsorted(times, times[-1] - left, side="right").clip(1)))
    units = np.repeat(np.arange(len(lives)), [len(part) for part in lengths])
    runs = replace(lives[units], lengths=np.concatenate(lengths))
    return Snapshots(runs, units, lives.end_times[units] - runs.end_times)


def whole_lives(runs: Runs) -> tuple[Runs, Array]:
    """Undo :func:`snapshots`: the longest run from each start, and for each run the number of that life."""
    starts, units = np.unique(runs.starts, return_inverse=True)
    by_length = np.lexsort((runs.lengths, units))
    return runs[by_length[np.cumsum(np.bincount(units, minlength=len(starts))) - 1]], units


def birth_time(lives: Runs) -> float | None:
    """The time at which units are new, if most records start together, as they do on a count of cycles or hours."""
    life, usual = np.median(lives.end_times - lives.start_times), np.median(lives.start_times)
    together = np.mean(np.abs(lives.start_times - usual) <= SAME_START * life) > 0.75
    # Units on one test rig start together too, but on a calendar, where the next batch starts later.
    return float(usual) if together and abs(usual) <= life else None


def elapsed(runs: Runs) -> Array:
    """For each of ``runs.rows()``, the time since the unit's first reading."""
    return np.asarray(runs.times[runs.rows()] - np.repeat(runs.start_times, runs.lengths))


def life_left(runs: Runs, horizon: float | None = None) -> Array:
    """The time until the unit's last reading, which in training is its failure, and at most ``horizon``."""
    left = np.repeat(runs.end_times, runs.lengths) - runs.times[runs.rows()]
    return np.asarray(left if horizon is None else np.minimum(left, horizon))


def life_used(runs: Runs) -> Array:
    """From 0 at the unit's first reading to 1 at its last."""
    before = elapsed(runs)
    return np.asarray(before / np.maximum(before + life_left(runs), np.finfo(float).tiny))


def group_means(values: Array, groups: Array) -> Array:
    """For each row of ``values``, the mean of the rows in its group."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(groups, column) / sizes for column in values.reshape(len(values), -1).T])
    return np.asarray(means[groups].reshape(values.shape))
