"""Estimates with 95% intervals."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

RESAMPLES = 5000
MIN_SAMPLES = 3
BOOTSTRAP_FROM = 20
"""Fewer pairs than this get Student's interval: a bootstrap cannot see a tail that they happen to miss."""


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
    """The mean of ``first`` less the mean of ``second``, which come in pairs."""
    differences = np.subtract(np.asarray(first, dtype=float), np.asarray(second, dtype=float))
    return mean(differences) if len(differences) < BOOTSTRAP_FROM else paired(np.mean, differences)


def ratio(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The mean of ``first`` over the mean of ``second``. For few pairs, Student's interval by the delta method."""
    above, below = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    if len(above) >= BOOTSTRAP_FROM:
        return paired(lambda a, b, axis: np.mean(a, axis=axis) / np.mean(b, axis=axis), above, below)
    with np.errstate(invalid="ignore", divide="ignore"):
        value = above.mean() / below.mean()
        return mean(value + (above - value * below) / below.mean())


def crossed_difference(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The difference of two mean losses, each given as a row per repeat and a column per held-out run.

    Both have the same runs. Welch's interval adds the noise of drawing those runs to that of each side's repeats.
    """
    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    sources = [a.mean(axis=0) - b.mean(axis=0), a.mean(axis=1), b.mean(axis=1)]
    value, sizes = float(sources[0].mean()), np.array([len(source) for source in sources])
    if sizes.min() < MIN_SAMPLES:
        return Estimate(value)
    variances = np.array([source.var(ddof=1) for source in sources]) / sizes
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum() if variances.any() else 1
    half = float(stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum()))
    return Estimate(value, value - half, value + half)


def share(count: int, total: int) -> Estimate:
    """With Clopper and Pearson's exact interval."""
    test = stats.binomtest(count, total)
    return Estimate(float(test.statistic), *map(float, test.proportion_ci()))


def rank_correlation(first: ArrayLike, second: ArrayLike, groups: ArrayLike) -> Estimate:
    """Spearman's, with whole ``groups`` resampled. A resample without variation counts as no correlation."""
    pairs, labels = np.column_stack([np.asarray(first), np.asarray(second)]), np.asarray(groups)
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]

    def spearman(chosen: Any) -> float:
        ranks = stats.rankdata(pairs[np.concatenate([members[int(group)] for group in chosen])], axis=0)
        return float(np.corrcoef(ranks.T)[0, 1]) if np.ptp(ranks, axis=0).all() else 0.0

    return paired(lambda chosen, axis: np.apply_along_axis(spearman, axis, chosen), np.arange(len(members)))
