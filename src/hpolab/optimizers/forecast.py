"""Where a learning curve will end, judging by the trials that ran to their end."""

import numpy as np
from scipy import special
from scipy.spatial.distance import cdist

from hpolab.optimizers.curves import last_columns
from hpolab.optimizers.space import Vector

FARTHEST = 3.0
"""A level counts as at most so far behind the best trial's, so that a diverged trial is merely a poor one."""
MOST_TRIALS = 60
NOISE, SLOPE, LINEAR = 0.05, 0.5, 3.0
PRIOR_ERROR = 0.4
"""Before the trials say otherwise, a forecast is off by this share of the change that it forecasts."""
LAGS = FARTHEST * np.sinh(np.linspace(0, 7, 141)) / np.sinh(7)
"""The distances behind the best trial that are tried as cutoffs. They lie closest where they are small."""


class Forecast:
    """For each checkpoint, a Gaussian process of the change from there to the end, given the settings and the level.

    So it can learn that some settings start slowly and end well, or that an early value says nothing at all.
    A *level* is a value's distance from the best final value, on a scale that is linear nearby and logarithmic far off.

    ``values`` has a row per trial, a column per checkpoint and a last one for the end; ``lengths`` scale the inputs.
    """

    def __init__(self, inputs: Vector, values: Vector, lengths: Vector) -> None:
        ended = np.flatnonzero(np.isfinite(values[:, -1]))
        ended = ended[np.argsort(values[ended, -1], kind="stable")]
        self._best = values[ended[0], -1]
        gaps = np.abs(values[np.isfinite(values)] - self._best)
        self._unit = np.median(gaps[gaps > 0]) / 2 if gaps.any() else 1.0
        levels = np.arcsinh((values - self._best) / self._unit)
        self._leader = levels[ended[0]]
        self._levels = np.minimum(levels, self._leader + FARTHEST)
        self._inputs, self._lengths = inputs, lengths
        places = np.round((len(ended) - 1) * np.linspace(0, 1, MOST_TRIALS) ** 2)  # Of many, mostly the better ones.
        self._fit(ended[np.unique(places.astype(int))])

    def _fit(self, rows: np.ndarray) -> None:
        """Each array's first axis is the checkpoint."""
        self._seen, early = self._inputs[rows], self._levels[rows, :-1].T
        changes = self._levels[rows, -1] - early
        self._centre, self._mean_change = early.mean(axis=1), changes.mean(axis=1)
        self._centred, residuals = early - self._centre[:, None], changes - self._mean_change[:, None]
        prior_variance = PRIOR_ERROR**2 * (changes**2).mean(axis=1) + 1e-6
        self._slope_variance = SLOPE**2 / (changes.var(axis=1) + prior_variance)
        by_level = np.einsum("c,ci,cj->cij", self._slope_variance, self._centred, self._centred)
        self._inverse = np.linalg.inv(self._by_settings(self._seen) + by_level + NOISE * np.eye(len(rows)))
        self._weights = np.einsum("cij,cj->ci", self._inverse, residuals)
        self._variance = ((self._weights * residuals).sum(axis=1) + 2 * prior_variance) / (len(rows) + 1)

    def _by_settings(self, points: Vector) -> Vector:
        """A constant, a linear trend and Matérn's 3/2 kernel."""
        distance = np.sqrt(3) * cdist(points / self._lengths, self._seen / self._lengths)
        return np.asarray(1 + LINEAR * points @ self._seen.T + (1 + distance) * np.exp(-distance))

    def _predict(self, column: int, points: Vector, levels: Vector) -> tuple[Vector, Vector]:
        """The mean and the deviation of the final level."""
        centred, slope_variance = levels - self._centre[column], self._slope_variance[column]
        cross = self._by_settings(points) + slope_variance * np.outer(centred, self._centred[column])
        prior = 2 + NOISE + LINEAR * (points**2).sum(axis=1) + slope_variance * centred**2
        unexplained = np.maximum(prior - ((cross @ self._inverse[column]) * cross).sum(axis=1), NOISE)
        mean = levels + self._mean_change[column] + cross @ self._weights[column]
        return mean, np.sqrt(self._variance[column] * unexplained)

    def ends(self) -> tuple[Vector, Vector]:
        """Each trial's final level, and its standard error, which is zero unless the trial was stopped."""
        ends, errors = self._levels[:, -1].copy(), np.zeros(len(self._levels))
        columns = last_columns(self._levels)
        for column in np.unique(columns[np.isnan(ends)]):
            rows = columns == column
            ends[rows], errors[rows] = self._predict(column, self._inputs[rows], self._levels[rows, column])
        return ends, errors

    def cutoff(self, point: Vector, column: int, chance: float) -> float:
        """The value at a checkpoint beyond which a trial has less than ``chance`` of ending as the best.

        It is never below the best trial's own value there, and infinite if no value would be so telling.
        """
        levels = self._leader[column] + LAGS
        mean, deviation = self._predict(column, point, levels)
        hopeless = special.stdtr(len(self._seen) + 1, -mean / deviation) < chance
        return float(self._best + self._unit * np.sinh(levels[hopeless][0] + 1e-9)) if hopeless.any() else np.inf
