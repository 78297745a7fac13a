"""The learning curves of a search, as tables."""

import numpy as np

from hpolab.optimizers.backend import Curve
from hpolab.optimizers.space import Vector

CHECKPOINTS = np.array([1, 2, 3, 4, 5, *np.round(6 * 1.5 ** np.arange(29))], dtype=int)
"""The steps after which a trial can be stopped: 1 to 6, 9, 14, 20 and so on."""


class Curves:
    """Each table has a row per trial, and a column for each of ``steps``. NaN lies past where a trial was stopped."""

    def __init__(self) -> None:
        self._values, self._elapsed = np.empty((2, 0, len(CHECKPOINTS) + 1))
        self._longest = 1

    def add(self, curve: Curve) -> None:
        """A trial that has ended keeps its last value at all later checkpoints, so curves may differ in length."""
        steps, length = np.append(CHECKPOINTS, np.inf), len(curve.values)
        places = np.minimum(steps, length).astype(int) - 1
        unknown = curve.stopped & (steps > length)
        elapsed = np.cumsum(np.maximum(curve.seconds, 1e-6))  # Steps that take no time count as equal.
        self._values = np.vstack([self._values, np.where(unknown, np.nan, np.take(curve.values, places))])
        self._elapsed = np.vstack([self._elapsed, np.where(unknown, np.nan, elapsed[places])])
        if not curve.stopped and np.isfinite(curve.values[-1]):
            self._longest = max(self._longest, length)

    @property
    def steps(self) -> list[int]:
        """The checkpoints that come before the end of the longest curve, and then that end."""
        return [*CHECKPOINTS[self._longest > CHECKPOINTS].tolist(), self._longest]

    @property
    def values(self) -> Vector:
        return self._at_steps(self._values)

    def shares(self) -> Vector:
        """How much of its time a trial has used at each of the steps, on average."""
        elapsed = self._at_steps(self._elapsed)[np.isfinite(self._values[:, -1])]
        return np.asarray((elapsed / elapsed[:, -1:]).mean(axis=0))

    def whole_seconds(self) -> Vector:
        """What each trial took, or would have taken had it not been stopped."""
        estimates = self._at_steps(self._elapsed) / self.shares()
        return np.asarray(estimates[np.arange(len(estimates)), last_columns(estimates)])

    def _at_steps(self, table: Vector) -> Vector:
        return table[:, [*range(len(self.steps) - 1), -1]]


def last_columns(table: Vector) -> np.ndarray:
    """Where each row has its last number."""
    return np.asarray((~np.isnan(table)).sum(axis=1) - 1)
