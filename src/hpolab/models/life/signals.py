"""From many noisy channels to a few signals of wear.

Wear is slow, while noise and changes of load are quick. So the signals are the mixtures of channels that change most
over a life, relative to their change from one reading to the next (Wiskott and Sejnowski's slow feature analysis).
Before them come two *health indices*: mixtures that are fitted to rise as failure nears.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg, stats

from hpolab.datasets.runs import Runs
from hpolab.errors import InputError
from hpolab.models.life.lives import Array, group_means, life_left
from hpolab.models.life.regimes import Regimes

N_INDICES = 2
MAX_SLOW_SIGNALS = 5
MIN_SLOWNESS = 1.3
"""A signal's variance over a life, relative to that of its noise. For pure noise it is 1."""
MAX_CIRCUMSTANCES = 3
NOISE_FLOOR = 0.005
SIGNIFICANCE = 0.01
MIN_CORRELATION = 0.25
MAX_READINGS_PER_STEP = 32
"""Of denser readings, an even sample is taken, which bounds the cost of a long record."""
MAX_VALUES = 4_000_000
"""Of the readings that the signals are fitted to. A larger fleet is represented by some of its units."""


@dataclass(frozen=True)
class Signals:
    regimes: Regimes
    sensors: Array
    """The numbers of the channels that hold numbers rather than words."""
    wear: Array
    """Columns of :meth:`columns` × signals."""
    circumstances: Array
    """Columns of :meth:`columns` whose level in a young unit tells how long it will live, such as its load."""

    @classmethod
    def fit(cls, lives: Runs, step: float, horizon: float, youth: float) -> Self:
        """Readings are averaged over each ``step`` of time, and a unit is young for the time ``youth``."""
        n_steps = np.minimum(lives.lengths, (lives.end_times - lives.start_times) / step + 1).sum()
        lives = lives[:: max(1, min(int(n_steps * len(lives.channels) / MAX_VALUES), len(lives) // 30))]
        sensors = np.flatnonzero([name not in lives.text_channels for name in lives.channels])
        if not len(sensors):
            raise InputError("Remaining life is learnt from sensors, but the readings have no channel of numbers.")
        unfitted = cls(Regimes.fit(lives), sensors, np.empty((0, 0)), np.empty(0, int))
        averaged = unfitted._averaged(lives, step)
        return replace(
            unfitted,
            wear=_wear(averaged, len(sensors), horizon),
            circumstances=_circumstances(averaged, lives.end_times - lives.start_times, youth),
        )

    def columns(self, readings: Array, firsts: Array) -> Array:
        """Of one unit: each sensor, standardised; its change from the reading before; and a flag for each regime.

        Each row is the mean over a span of readings, and the spans start at ``firsts``. The size of the changes shows
        a growing vibration, whose mean stays at zero.
        """
        sizes = np.diff(firsts, append=len(readings))
        counts = np.minimum(sizes, MAX_READINGS_PER_STEP)
        span, starts = np.repeat(np.arange(len(firsts)), counts), np.cumsum(counts) - counts
        sample = readings[firsts[span] + (np.arange(len(span)) - starts[span]) * sizes[span] // counts[span]]
        regimes = self.regimes.of(sample)
        standard = self.regimes.standardised(sample, regimes)[:, self.sensors]
        changes = np.abs(np.diff(standard, axis=0, prepend=standard[:1]))
        columns = np.column_stack([standard, changes, regimes[:, None] == np.arange(len(self.regimes))])
        return np.asarray(np.add.reduceat(columns, starts) / counts[:, None])

    def _averaged(self, lives: Runs, step: float) -> Runs:
        """The columns of each life, with a row per step and with its times counted from its start."""
        values, times = [], []
        for start, length in zip(lives.starts, lives.lengths, strict=True):
            elapsed = lives.times[start : start + length] - lives.times[start]
            firsts = first_of_each_step(elapsed, step)
            values.append(self.columns(lives.values[start : start + length], firsts).astype(np.float32))
            times.append(elapsed[firsts])
        lengths = np.array([len(part) for part in times])
        starts = np.cumsum(lengths) - lengths
        return replace(
            lives, values=np.concatenate(values), times=np.concatenate(times), starts=starts, lengths=lengths
        )


def first_of_each_step(elapsed: Array, step: float) -> Array:
    """The readings at which a new step of time begins. Rounding does not move one that lies on a boundary."""
    return np.flatnonzero(np.diff(np.floor(elapsed / step + 1e-6), prepend=-1))


def _wear(lives: Runs, n_sensors: int, horizon: float) -> Array:
    """Each signal is scaled so that its noise has a variance of 1, and signed so that it rises with wear."""
    units = lives.run_of_rows()
    nearness = -life_left(lives, horizon)
    nearness_within = nearness - group_means(nearness, units)
    changes = np.arange(n_sensors, 2 * n_sensors)
    used = np.concatenate([np.arange(n_sensors), changes[_has_trend(lives.values[:, changes], nearness_within)]])
    values = lives.values[:, used].astype(float)
    values -= values.mean(axis=0)
    within = values - group_means(values, units)
    steps = np.diff(values, axis=0)[np.diff(units) == 0]
    floor = NOISE_FLOOR * np.eye(len(used))
    noise = steps.T @ steps / (2 * max(1, len(steps))) + floor

    slowness, slow = linalg.eigh(within.T @ within / len(values), noise)
    slow = slow[:, slowness > MIN_SLOWNESS][:, ::-1][:, :MAX_SLOW_SIGNALS]
    by_level = linalg.solve(values.T @ values / len(values) + floor, values.T @ nearness)
    by_change = linalg.solve(noise, within.T @ nearness_within)
    mixtures = np.column_stack([by_level, by_change, slow])
    scales = np.sqrt(np.sum(mixtures * (noise @ mixtures), axis=0))
    signs = np.where(nearness_within @ within @ mixtures < 0, -1, 1)
    weights = np.zeros((lives.values.shape[1], mixtures.shape[1]))
    weights[used] = mixtures * signs / np.where(scales > 0, scales, 1)
    return weights


def _has_trend(values: Array, nearness: Array) -> Array:
    """Whether each column clearly rises or falls with ``nearness``, whose mean is zero."""
    covariances = nearness @ values / len(values)
    return np.asarray(np.abs(covariances) > MIN_CORRELATION * nearness.std() * values.std(axis=0))


def _circumstances(lives: Runs, durations: Array, youth: float) -> Array:
    """The columns whose early means rank the units' lives better than chance would, best first."""
    young = np.flatnonzero(lives.times <= youth)
    units = lives.run_of_rows()[young]
    early = group_means(lives.values[young], units)[np.unique(units, return_index=True)[1]]
    ranks = stats.rankdata(np.column_stack([durations, early]), axis=0)
    ranks -= ranks.mean(axis=0)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-9)
    strengths = np.abs(ranks[:, 0] @ ranks[:, 1:])
    best = np.argsort(-strengths, kind="stable")[:MAX_CIRCUMSTANCES]
    return np.asarray(best[strengths[best] * np.sqrt(len(lives) - 1) > stats.norm.isf(SIGNIFICANCE / 2)])
