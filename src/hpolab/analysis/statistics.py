"""Estimates with 95% intervals."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

RESAMPLES = 5000
MIN_SAMPLES = 3


class Estimate(NamedTuple):
    """The bounds are NaN where there are too few samples for an interval."""

    value: float
    low: float = math.nan
    high: float = math.nan

    def interval(self, spec: str = ".2f") -> str:
        return "" if math.isnan(self.low) else f"{self.low:{spec}} to {self.high:{spec}}"

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}}" + (f" ({interval})" if (interval := self.interval(spec)) else "")


def mean(samples: ArrayLike) -> Estimate:
    """With Student's interval: for scores over seeds."""
    values = np.asarray(samples, dtype=float)
    if len(values) < MIN_SAMPLES:
        return Estimate(float(values.mean()))
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return Estimate(float(values.mean()), float(values.mean() - half), float(values.mean() + half))


def median(samples: ArrayLike) -> Estimate:
    """With the interval between two order statistics, which takes six samples."""
    values = np.sort(samples)
    outside = int(stats.binom.ppf(0.025, len(values), 0.5)) - 1
    return Estimate(float(np.median(values)), *map(float, values[[outside, -1 - outside]] if outside >= 0 else ()))


def paired(statistic: Callable[..., Any], *samples: ArrayLike) -> Estimate:
    """A paired bootstrap. Its percentiles are widened as Student's t says, or few pairs would seem too sure."""
    arrays = [np.asarray(sample, dtype=float) for sample in samples]
    value, count = float(statistic(*arrays, axis=-1)), len(arrays[0])
    if count < MIN_SAMPLES:
        return Estimate(value)
    level = 1 - 2 * stats.norm.cdf(-math.sqrt(count / (count - 1)) * stats.t.ppf(0.975, count - 1))
    with np.errstate(all="ignore"):
        resampled = stats.bootstrap(
            arrays,
            statistic,
            paired=True,
            n_resamples=RESAMPLES,
            confidence_level=level,
            method="percentile",
            rng=0,
        )
    return Estimate(value, *map(float, resampled.confidence_interval))


def difference(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The mean of ``first`` less the mean of ``second``."""
    return paired(lambda a, b, axis: np.mean(a - b, axis=axis), first, second)


def ratio(first: ArrayLike, second: ArrayLike) -> Estimate:
    return paired(lambda a, b, axis: np.mean(a, axis=axis) / np.mean(b, axis=axis), first, second)


def rank_correlation(first: ArrayLike, second: ArrayLike) -> Estimate:
    """Spearman's. A resample without variation counts as no correlation."""

    def spearman(a: Any, b: Any, axis: int) -> Any:
        x, y = (stats.rankdata(sample, axis=axis) - (sample.shape[axis] + 1) / 2 for sample in (a, b))
        return (x * y).sum(axis) / np.maximum(np.sqrt((x * x).sum(axis) * (y * y).sum(axis)), 1e-300)

    return paired(spearman, first, second)
