"""Dempster, Schmidt and Webb, "QUANT: A Minimalist Interval Method for Time Series Classification" (2024).

A channel is seen in four *views*: its readings, their smoothed differences, their second differences and their
spectrum. Each view is cut into halves, quarters and so on, and the features are quantiles of those intervals.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from hpolab.models.transforms.series import Array, batches, checked, varying_channels

DEPTH = 6
STEPS_PER_QUANTILE = 4
SMOOTHING_STEPS = 5
BATCH_VALUES = 2**19


@dataclass(frozen=True)
class Quant:
    n_channels: int
    n_steps: int
    channels: Array
    """Those that varied in training."""
    depth: int
    """The number of sizes of interval."""
    steps_per_quantile: int

    @classmethod
    def fit(cls, series: Array, seed: int = 0, n_features: int = 50_000) -> Self:
        """``n_features`` is a ceiling. Nothing is random: ``seed`` is taken so that all transforms are fitted alike.

        Where the paper's settings would pass the ceiling, intervals get fewer quantiles, and then the shortest
        intervals are left out. Each view of each channel keeps at least its median.
        """
        series = checked(series)
        _, n_channels, n_steps = series.shape
        channels, depth, steps_per_quantile = varying_channels(series), DEPTH, STEPS_PER_QUANTILE
        while (quant := cls(n_channels, n_steps, channels, depth, steps_per_quantile)).n_features > n_features:
            if steps_per_quantile < n_steps / 2 ** (depth - 1):
                steps_per_quantile *= 2
            elif depth > 1:
                depth -= 1
            else:
                break
        return quant

    @property
    def n_features(self) -> int:
        lengths = [view.shape[-1] for view in _views(np.zeros((1, 1, self.n_steps), np.float32))]
        widths = [end - start for length in lengths for start, end in intervals(length, self.depth)]
        return len(self.channels) * sum(map(self._n_quantiles, widths))

    def transform(self, series: Array) -> Array:
        """An array of runs × features."""
        series = checked(series, (self.n_channels, self.n_steps))
        features = np.empty((len(series), self.n_features), np.float32)
        for runs in batches(len(series), len(self.channels) * self.n_steps, BATCH_VALUES):
            parts = [
                self._quantiles(view[..., start:end])
                for view in _views(series[runs, self.channels])
                for start, end in intervals(view.shape[-1], self.depth)
            ]
            features[runs] = np.concatenate(parts, axis=-1).reshape(runs.stop - runs.start, -1)
        return features

    def _n_quantiles(self, width: int) -> int:
        return 1 + (width - 1) // self.steps_per_quantile

    def _quantiles(self, interval: Array) -> Array:
        """From the minimum to the maximum, with the mean taken from every second one. A lone quantile is the median."""
        width = interval.shape[-1]
        count = self._n_quantiles(width)
        ranks = np.linspace(0, width - 1, count) if count > 1 else np.array([(width - 1) / 2])
        ordered = np.sort(interval, axis=-1)
        below, above = ordered[..., np.floor(ranks).astype(int)], ordered[..., np.ceil(ranks).astype(int)]
        quantiles: Array = below + (above - below) * (ranks % 1).astype(np.float32)
        quantiles[..., 1::2] -= ordered.mean(axis=-1, keepdims=True)
        return quantiles


def intervals(length: int, depth: int) -> Iterator[tuple[int, int]]:
    """The start and end of the whole, its halves, its quarters and so on, and of each shifted by half its width."""
    for level in range(min(depth, length.bit_length())):
        n_parts = 2**level
        edges = [part * length // n_parts for part in range(n_parts + 1)]
        yield from pairwise(edges)
        if 2 * length > 3 * n_parts:  # Most parts are wider than one step.
            shift = -(-length // (2 * n_parts))
            yield from pairwise(edge + shift for edge in edges[:-1])


def _views(series: Array) -> Iterator[Array]:
    """Those that a series of this length has."""
    yield series
    if n_differences := series.shape[-1] - 1:
        margin = SMOOTHING_STEPS // 2
        extended = np.pad(np.diff(series), [(0, 0), (0, 0), (margin, margin)], mode="edge")
        shifted = [extended[..., shift : shift + n_differences] for shift in range(SMOOTHING_STEPS)]
        yield np.mean(shifted, axis=0)
    if n_differences > 1:
        yield np.diff(series, 2)
    yield np.abs(np.fft.rfft(series))
