"""How unlike the training runs a new run is: the warning in its row, and how much wider its interval must be."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from hpolab.datasets.runs import Runs
from hpolab.tuning.features import evenly
from hpolab.tuning.profiles import (
    DEVIATION,
    GREATEST,
    LEAST,
    STATISTICS,
    correlations,
    is_steady,
    profile,
    share_explained,
)
from hpolab.tuning.shape import Array
from hpolab.tuning.targets.number import NORMAL_HALF_WIDTH
from hpolab.tuning.targets.target import Widening

TOLERANCE = 0.25, 1.0
"""The least and the most by which a statistic may lie outside its range in training, in widths of that range."""
FAR_NEIGHBOUR, MAX_REFERENCES, MAX_REFERENCE_VALUES = 1.5, 1000, 500_000
OLD, OLDEST = 0.5, 10.0
"""Ages, in spans of the training runs: from which a run gets a warning, and at which its interval stops widening."""
AGEING_VARIANCE = 0.3
"""What the error's variance is taken to grow by in one span, even where training showed no drift."""
LARGEST_EXCESS = 1000.0


@dataclass(frozen=True)
class Ranges:
    """Of each statistic of each channel, and last of the logarithm of a run's length."""

    low: Array
    high: Array
    widths: Array
    tolerance: float
    slopes: Array
    """By how much the answers change with each, on a straight line through the training runs."""

    @classmethod
    def fit(cls, table: Array, answers: Array, least_widths: Array, sources: Array) -> Self:
        """The tolerance is how far rows lie beyond those of all other sources. A unit's snapshots have one source."""
        ordered, by_source = np.sort(table, axis=0), pd.DataFrame(table).groupby(sources)
        second_least, second_greatest = np.sort(by_source.min(), axis=0)[1], np.sort(by_source.max(), axis=0)[-2]
        widths = np.maximum(ordered[-1] - ordered[0], least_widths)
        beyond_others = (np.maximum(table - second_greatest, second_least - table) / widths).max(axis=1)
        tolerance = float(np.clip(np.quantile(beyond_others, 0.95), *TOLERANCE))
        chance = 2 / np.sqrt(len(table))
        related = np.maximum(np.abs(correlations(table, answers[:, 0])) - chance, 0) / (1 - chance)
        slopes = related * answers[:, 0].std() / np.maximum(table.std(axis=0), widths / 10)
        return cls(ordered[0], ordered[-1], widths, tolerance, slopes)

    def outside(self, table: Array) -> Array:
        return np.asarray(np.clip(np.maximum(table - self.high, self.low - table), 0, LARGEST_EXCESS * self.widths))


@dataclass(frozen=True)
class Neighbours:
    """A run can be new though each of its statistics is in range, if they never came together like that."""

    references: Array
    furthest: float
    """The distance to the nearest other run that nearly all training runs keep within."""

    @classmethod
    def fit(cls, points: Array, sources: Array) -> Self:
        """Points of one source, as the snapshots of a unit are, do not count as each other's neighbours."""
        chosen = evenly(np.arange(len(points)), min(MAX_REFERENCES, MAX_REFERENCE_VALUES // points.shape[1]))
        distances = _distances(points[chosen], points[chosen])
        distances[sources[chosen, None] == sources[chosen]] = np.inf
        return cls(points[chosen].astype(np.float32), max(float(np.quantile(distances.min(axis=1), 0.98)), 0.15))

    def remoteness(self, points: Array) -> Array:
        return np.asarray(_distances(points, self.references).min(axis=1) / self.furthest)


def _distances(points: Array, others: Array) -> Array:
    squares = np.square(points).sum(axis=1)[:, None] + np.square(others).sum(axis=1) - 2 * points @ others.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


@dataclass(frozen=True)
class Levels:
    """Of a text channel, or of one whose numbers name lots."""

    channel: str
    known: Array
    effect: float
    """The deviation of the answers between its levels."""


@dataclass(frozen=True)
class Period:
    start: float
    end: float
    drift: float
    """By how much the answers move away from an ageing model in a unit of time."""


@dataclass(frozen=True)
class Familiarity:
    ranges: Ranges
    neighbours: Neighbours
    levels: list[Levels]
    period: Period | None

    @classmethod
    def fit(cls, runs: Runs, answers: Array, lots: list[str], period: Period | None) -> Self:
        levels, profiles = [], profile(runs)
        for number, (name, steady) in enumerate(zip(runs.channels, is_steady(profiles), strict=True)):
            if name in runs.text_channels or name in lots:
                share = max(share_explained(answers, runs.first(name)), 0) if steady else 0.0
                known = np.unique(runs.values[runs.rows(), number])
                levels.append(Levels(name, known, float(np.sqrt(share * answers.var()))))
        table = _table(runs, profiles, levels)
        # A statistic that hardly varied in training is measured against its channel's whole range.
        whole = profiles[..., GREATEST].max(axis=0) - profiles[..., LEAST].min(axis=0)
        least_widths = np.append(np.repeat(0.05 * whole + 1e-30, len(STATISTICS)), np.log(2))
        ranges = Ranges.fit(table, answers, least_widths, runs.starts)
        return cls(ranges, Neighbours.fit((table - ranges.low) / ranges.widths, runs.starts), levels, period)

    def judge(self, runs: Runs) -> tuple[Widening, list[str]]:
        """With a warning for each run, which is empty for a run like those of training."""
        table, warnings = _table(runs, profile(runs), self.levels), [list[str]() for _ in range(len(runs))]
        outside = self.ranges.outside(table)
        excesses = outside / self.ranges.widths
        excess, extrapolation = excesses.max(axis=1), (outside * self.ranges.slopes).max(axis=1)
        for run in np.flatnonzero(excess > self.ranges.tolerance):
            warnings[run].append(self._outside(runs, table[run], excesses[run]))

        points = np.clip((table - self.ranges.low) / self.ranges.widths, -LARGEST_EXCESS, LARGEST_EXCESS)
        remoteness = self.neighbours.remoteness(points)
        for run in np.flatnonzero((remoteness > FAR_NEIGHBOUR) & (excess <= self.ranges.tolerance)):
            warnings[run].append("Its readings, taken together, are unlike those of any training run.")
        variance = np.maximum(1 + np.maximum(excess - TOLERANCE[0], 0), remoteness)

        further = np.square(extrapolation)
        for levels in self.levels:
            is_new = ~np.isin(runs.values[runs.rows(), runs.channels.index(levels.channel)], levels.known)
            for run in np.unique(runs.run_of_rows()[is_new]):
                warnings[run].append(f"It has a value of {levels.channel} that no training run had.")
                further[run] += (NORMAL_HALF_WIDTH * levels.effect) ** 2
                variance[run] += 1

        if self.period:
            span = self.period.end - self.period.start
            ages = np.maximum(runs.start_times - self.period.end, self.period.start - runs.start_times).clip(0) / span
            for run in np.flatnonzero(ages > OLD):
                side = "after" if runs.start_times[run] > self.period.end else "before"
                warnings[run].append(f"It ran long {side} the training runs: by {ages[run]:,.1f} times their span.")
            variance += AGEING_VARIANCE * np.minimum(ages, OLDEST)
            further += np.square(self.period.drift * span * np.minimum(ages, OLDEST))
        return Widening(np.sqrt(variance), np.sqrt(further)), [" ".join(parts) for parts in warnings]

    def _outside(self, runs: Runs, statistics: Array, excesses: Array) -> str:
        """Names the statistic that lies furthest out. It gives no reading, as a counter's may have been shifted."""
        column = int(excesses.argmax())
        side = "above" if statistics[column] > self.ranges.high[column] else "below"
        channel, statistic = divmod(column, len(STATISTICS))
        if channel == len(runs.channels):
            low, high = np.exp([self.ranges.low[-1], self.ranges.high[-1]])
            return f"It has {np.exp(statistics[-1]):,.0f} rows, where the training runs had {low:,.0f} to {high:,.0f}."
        what = "variation" if statistic == DEVIATION else STATISTICS[statistic]
        return (
            f"The {what} of {runs.channels[channel]} lies {side} its range in training, by {excesses[column]:,.1f} "
            "times that range."
        )


def _table(runs: Runs, profiles: Array, levels: list[Levels]) -> Array:
    """The numbers of words and lots mean nothing, so they count as 0."""
    named = np.isin(runs.channels, [one.channel for one in levels])
    return np.column_stack([np.where(named[:, None], 0, profiles).reshape(len(runs), -1), np.log(runs.lengths)])
