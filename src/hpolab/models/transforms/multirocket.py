"""Tan, Dempster, Bergmeir and Webb, "MultiRocket: Multiple Pooling Operators and Transformations for Fast and
Effective Time Series Classification" (2022).

MiniRocket's convolutions are applied to a series and to its differences. The outputs above a bias give four features:
their share, their mean excess over the bias, their mean position (−1 if there is none), and their longest streak.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from hpolab.models.transforms.convolutions import Bank, fit_banks, pooled
from hpolab.models.transforms.series import Array, checked

N_STATISTICS = 4


@dataclass(frozen=True)
class MultiRocket:
    n_channels: int
    n_steps: int
    banks: list[Bank]
    difference_banks: list[Bank]

    @classmethod
    def fit(cls, series: Array, seed: int = 0, n_features: int = 50_000) -> Self:
        """``n_features`` is rounded down to a multiple of 672: four statistics of 84 kernels, on two series."""
        series, rng = checked(series), np.random.default_rng(seed)
        banks = [fit_banks(part, n_features // (2 * N_STATISTICS), rng) for part in (series, _differences(series))]
        return cls(series.shape[1], series.shape[2], *banks)

    @property
    def n_features(self) -> int:
        return N_STATISTICS * sum(bank.biases.size for bank in self.banks + self.difference_banks)

    def transform(self, series: Array) -> Array:
        """An array of runs × features."""
        series = checked(series, (self.n_channels, self.n_steps))
        features = np.empty((len(series), 2, N_STATISTICS, self.n_features // (2 * N_STATISTICS)), np.float32)
        pooled(self.banks, series, _statistics, features[:, 0])
        pooled(self.difference_banks, _differences(series), _statistics, features[:, 1])
        return features.reshape(len(series), self.n_features)


def _differences(series: Array) -> Array:
    return np.diff(series) if series.shape[-1] > 1 else np.zeros_like(series)


def _statistics(blocks: Iterator[Array], biases: Array, n_outputs: int) -> list[Array]:
    """One pass over the steps, in place and in the narrowest integers that suffice, since that decides the speed."""
    counts, streaks, longest, above = np.zeros((4, *biases.shape), np.min_scalar_type(n_outputs))
    summed_counts = np.zeros(biases.shape, np.min_scalar_type(n_outputs * (n_outputs + 1) // 2))
    excess, excesses = np.zeros((2, *biases.shape), np.float32)
    zeros = np.zeros_like(excess)
    for block in blocks:
        for outputs in block:
            np.subtract(outputs, biases, out=excess)
            np.greater(excess, 0, out=above)
            excesses += np.maximum(excess, zeros, out=excess)
            counts += above
            summed_counts += counts
            streaks += above
            streaks *= above
            np.maximum(longest, streaks, out=longest)
    # An output at position p is in the running count for the last (n_outputs − p) steps.
    divisors = np.maximum(counts, 1).astype(np.float32)
    positions = np.where(counts > 0, n_outputs - summed_counts / divisors, -1)
    return [counts / np.float32(n_outputs), excesses / divisors, positions, longest]
