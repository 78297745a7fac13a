"""What a unit's record says about its wear at its last reading.

Every span of time is a share of the median life in training, so neither the unit of time nor the rate of readings
matters, and the readings may be unevenly spaced.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from hpolab.datasets.runs import Runs
from hpolab.errors import InputError
from hpolab.models.life.lives import Array, birth_time
from hpolab.models.life.signals import N_INDICES, Signals, first_of_each_step

YOUTH = 0.15
"""The first part of a usual life, over which a unit's signals give its baseline."""
SHORTEST_MEMORY, LONGEST_MEMORY, N_MEMORIES = 0.02, 0.3, 4
STEPS_PER_MEMORY = 8
BATCH_WEIGHTS = 2**18


class _Summary(NamedTuple):
    """Each has a row per run. Levels and slopes are runs × memories × signals."""

    baselines: Array
    means: Array
    levels: Array
    slopes: Array
    circumstances: Array


@dataclass(frozen=True)
class LifeFeatures:
    usual_life: float
    birth: float | None
    """The time of a new unit, if the clock starts afresh for each. Otherwise a unit is new at its first reading."""
    memories: Array
    """In each recent mean or trend, a reading's weight falls by a factor of e over one of these spans."""
    signals: Signals
    at_failure: Array
    """The health indices of the median unit when it fails: their levels, and their rises above their baselines."""

    @classmethod
    def fit(cls, lives: Runs, horizon: float | None = None) -> Self:
        """Each run of ``lives`` ends in its unit's failure."""
        life = float(np.median(lives.end_times - lives.start_times))
        if not life > 0:
            raise InputError("Most units have readings at only one time, so they show no life to learn from.")
        reach = min(horizon or life, life)
        shortest = np.clip(reach / 10, SHORTEST_MEMORY * life / 10, SHORTEST_MEMORY * life)
        memories = np.geomspace(shortest, LONGEST_MEMORY * life, N_MEMORIES)
        signals = Signals.fit(lives, shortest / STEPS_PER_MEMORY, reach, YOUTH * life)
        unfinished = cls(life, birth_time(lives), memories, signals, np.empty(0))
        ends = unfinished._summary(lives)
        at_failure = np.median([ends.levels[:, 0], ends.levels[:, 0] - ends.baselines], axis=1)
        return replace(unfinished, at_failure=at_failure[:, :N_INDICES])

    def ages(self, runs: Runs) -> Array:
        """At each run's last reading."""
        births = runs.start_times if self.birth is None else np.minimum(runs.start_times, self.birth)
        return np.asarray(runs.end_times - births)

    def transform(self, runs: Runs) -> Array:
        """A row per run. Runs that start on the same row, as a unit's snapshots do, share their work."""
        summary = self._summary(runs)
        ages = self.ages(runs)[:, None] / self.usual_life
        unrecorded = ages - (runs.end_times - runs.start_times)[:, None] / self.usual_life
        rises = summary.levels - summary.baselines[:, None]
        slopes = summary.slopes[:, 1:] * self.usual_life

        # Three guesses at the life left: at the present rate, to the usual level or rise at failure; at the mean rate.
        rates, risen = (np.maximum(values[..., :N_INDICES], 1e-3) for values in (slopes, rises[:, 1]))
        guesses = [
            (self.at_failure[0] - summary.levels[:, 1:, :N_INDICES]) / rates,
            (self.at_failure[1] - rises[:, 1:, :N_INDICES]) / rates,
            (self.at_failure[1] - rises[:, 1, :N_INDICES]) / risen * (ages - unrecorded),
        ]
        parts = [ages, unrecorded, summary.circumstances, summary.baselines, summary.means - summary.baselines]
        parts += [summary.levels, rises, slopes, *(np.arcsinh(np.clip(guess, -1, 10)) for guess in guesses)]
        return np.column_stack([part.reshape(len(runs), -1) for part in parts]).astype(np.float32)

    def _summary(self, runs: Runs) -> _Summary:
        order = np.argsort(runs.starts, kind="stable")
        parts = []
        for alike in np.split(order, np.flatnonzero(np.diff(runs.starts[order])) + 1):
            start, lengths = runs.starts[alike[0]], runs.lengths[alike]
            rows = slice(start, start + lengths.max())
            parts += self._summarise_record(runs.values[rows], runs.times[rows] - runs.times[start], lengths)
        return _Summary(*(np.concatenate(field)[np.argsort(order)] for field in zip(*parts, strict=True)))

    def _summarise_record(self, readings: Array, elapsed: Array, lengths: Array) -> list[_Summary]:
        """As it stood after each of ``lengths`` readings. Readings that lie close in time are first averaged."""
        steps = first_of_each_step(elapsed, self.memories[0] / STEPS_PER_MEMORY)
        firsts = np.union1d(steps, lengths[lengths < len(elapsed)])
        sizes = np.diff(firsts, append=len(elapsed))
        times = np.add.reduceat(elapsed, firsts) / sizes
        columns = self.signals.columns(readings, firsts)
        wear, circumstances = columns @ self.signals.wear, columns[:, self.signals.circumstances]
        young = elapsed[firsts] <= YOUTH * self.usual_life * (1 + 1e-9)
        summaries = []
        for batch in np.array_split(lengths, min(len(lengths), 1 + len(lengths) * len(times) // BATCH_WEIGHTS)):
            counts = np.where(firsts < batch[:, None], sizes, 0)
            ago = np.maximum(elapsed[batch - 1, None] - times, 0)[:, None]
            recent = _shares(counts[:, None] * np.exp(-ago / self.memories[:, None]))
            offsets = (recent * ago).sum(axis=-1, keepdims=True) - ago
            # A least-squares slope, which is drawn to zero while the record is short.
            spread = (recent * offsets**2).sum(axis=-1, keepdims=True) + 2 * self.memories[0] ** 2
            baselines, overall = _shares(np.where(young, counts, 0)) @ wear, _shares(counts)
            slopes = (recent * offsets) @ wear / spread
            summaries.append(_Summary(baselines, overall @ wear, recent @ wear, slopes, overall @ circumstances))
        return summaries


def _shares(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
