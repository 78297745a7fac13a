"""Statistics of each channel over a whole run, over its quarters, and over each phase if the runs have phases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hpolab.datasets.runs import Runs
from hpolab.models.drift.roles import Roles
from hpolab.models.drift.summaries import summarise
from hpolab.tuning.features.kind import Kind
from hpolab.tuning.shape import Array, Shape

QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
N_STATISTICS, QUANTILE_READINGS, MAX_WORDS, MAX_PHASE_FEATURES = 21, 512, 30, 600
PER_PHASE = ["moments", "totals"]


@dataclass(frozen=True)
class Summaries:
    words: dict[str, list[float]]
    """The commonest words of each text channel. Each gives the share of a run's rows that have it."""
    roles: Roles | None

    @classmethod
    def fit(cls, runs: Runs, shape: Shape, seed: int) -> Self:
        words, rows = {}, runs.rows()
        for name in (name for name in runs.channels if name in runs.text_channels):
            levels, counts = np.unique(runs.values[rows, runs.channels.index(name)], return_counts=True)
            words[name] = levels[np.argsort(-counts, kind="stable")[:MAX_WORDS]].tolist()
        roles = Roles.infer(runs[:: len(rows) // 200_000 + 1])
        has_phases = 0 < 4 * len(roles.stations) * len(roles.sensors) <= MAX_PHASE_FEATURES
        return cls(words, roles if has_phases else None)

    def transform(self, runs: Runs) -> Array:
        statistics = _Statistics(runs)
        columns = [runs.lengths, runs.end_times - runs.start_times]
        for name, readings in zip(runs.channels, runs.values[runs.rows()].T, strict=True):
            if name in self.words:
                columns += [statistics.mean(readings == word) for word in self.words[name]]
            else:
                columns += statistics.of(readings.astype(float))
        if self.roles:
            columns += list(summarise(runs, self.roles, PER_PHASE).fillna(0).to_numpy().T)
        return np.column_stack(columns)

    def groups(self, channels: Sequence[str], width: int) -> tuple[Array, Array]:
        """Each feature's channel and statistic. Lengths, words and phases each count as one more statistic."""
        pairs = [(0, N_STATISTICS)] * 2
        for number, name in enumerate(channels, 1):
            statistics = [N_STATISTICS + 1] * len(self.words[name]) if name in self.words else range(N_STATISTICS)
            pairs += [(number, statistic) for statistic in statistics]
        pairs += [(len(channels) + 1, N_STATISTICS + 2)] * (width - len(pairs))
        channel, statistic = np.transpose(pairs)
        return channel, statistic


class _Statistics:
    """Of one channel's readings at a time, laid out run after run."""

    def __init__(self, runs: Runs) -> None:
        self._lengths, self._run = runs.lengths, runs.run_of_rows()
        self._starts = np.cumsum(runs.lengths) - runs.lengths
        places = np.arange(len(self._run)) - self._starts[self._run]
        self._progress = (places + 0.5) / runs.lengths[self._run] - 0.5
        self._follows = places > 0
        self._time_steps = np.diff(runs.times[runs.rows()], prepend=0) * self._follows
        quarter = runs.lengths[:, None] * np.arange(4) // 4
        self._quarters = (self._starts[:, None] + quarter).ravel()
        self._quarter_lengths = np.maximum(np.diff(self._quarters, append=len(places)), 1)
        self._counts = np.minimum(runs.lengths, QUANTILE_READINGS)[:, None]
        drawn = np.arange(self._counts.max())
        self._is_drawn = drawn < self._counts
        self._drawn = self._starts[:, None] + drawn * self._is_drawn * runs.lengths[:, None] // self._counts

    def mean(self, values: Array) -> Array:
        return np.asarray(np.add.reduceat(values, self._starts, dtype=float) / self._lengths)

    def of(self, readings: Array) -> Iterator[Array]:
        mean = self.mean(readings)
        centred = readings - mean[self._run]
        squares = centred * centred
        variance = self.mean(squares)
        steps = np.diff(readings, prepend=0) * self._follows
        least, greatest = (extreme.reduceat(readings, self._starts) for extreme in (np.minimum, np.maximum))
        yield from (mean, least, greatest, readings[self._starts], readings[self._starts + self._lengths - 1])
        yield from (np.sqrt(variance), self.mean(centred * self._progress), self.mean(np.abs(steps)))
        divisor = np.where(least < greatest, variance, np.inf)  # A flat run has no shape.
        yield self.mean(squares * centred) / divisor**1.5
        yield np.log1p(self.mean(squares * squares) / divisor**2)
        yield np.sqrt(self.mean(steps * steps) / divisor)
        yield from (np.add.reduceat(readings, self._quarters) / self._quarter_lengths).reshape(-1, 4).T
        ordered = np.sort(np.where(self._is_drawn, readings[self._drawn], np.inf), axis=1)
        yield from np.take_along_axis(ordered, np.round(QUANTILES * (self._counts - 1)).astype(int), axis=1).T
        yield np.add.reduceat((readings - steps / 2) * self._time_steps, self._starts)  # The integral over time.


SUMMARIES = Kind(
    "summaries",
    Summaries.fit,
    width=lambda shape: N_STATISTICS * shape.n_channels + 2,
    seconds_per_run=lambda shape: 6e-8 * shape.n_channels * (shape.mean_length + 20),
)
