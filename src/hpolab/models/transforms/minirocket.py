"""Dempster, Schmidt and Webb, "MiniRocket: A Very Fast (Almost) Deterministic Transform for Time Series
Classification" (2021). A feature is the share of a convolution's outputs that lie above a bias."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from hpolab.models.transforms.convolutions import Bank, fit_banks, pooled
from hpolab.models.transforms.series import Array, checked


@dataclass(frozen=True)
class MiniRocket:
    n_channels: int
    n_steps: int
    banks: list[Bank]

    @classmethod
    def fit(cls, series: Array, seed: int = 0, n_features: int = 10_000) -> Self:
        """``n_features`` is rounded down to a multiple of the 84 kernels."""
        series = checked(series)
        return cls(series.shape[1], series.shape[2], fit_banks(series, n_features, np.random.default_rng(seed)))

    @property
    def n_features(self) -> int:
        return sum(bank.biases.size for bank in self.banks)

    def transform(self, series: Array) -> Array:
        """An array of runs × features."""
        series = checked(series, (self.n_channels, self.n_steps))
        features = np.empty((len(series), self.n_features), np.float32)
        pooled(self.banks, series, _share_above, features[:, None])
        return features


def _share_above(blocks: Iterator[Array], biases: Array, n_outputs: int) -> list[Array]:
    counts = np.zeros(biases.shape, np.min_scalar_type(n_outputs))
    for block in blocks:
        counts += (block[:, None] > biases).view(np.uint8).sum(axis=0, dtype=np.uint8)
    return [counts / np.float32(n_outputs)]
