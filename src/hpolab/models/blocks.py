"""Algorithms 3 to 5 of Cheung et al.: cut runs into blocks, learn from blocks, average the predictions."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from hpolab.datasets.runs import Runs
from hpolab.errors import InputError

Blocks = NDArray[np.float32]


def block_starts(lengths: NDArray[np.int64], num_blocks: int, block_length: int) -> NDArray[np.int64]:
    """The first row of each block, a row of the result per run (Algorithm 4).

    Blocks that do not fit overlap: flooring makes the gap negative and keeps the last block in bounds.
    """
    if num_blocks < 1 or block_length < 1:
        raise InputError(f"num_blocks and block_length must be positive, not {num_blocks} and {block_length}.")
    gap = (lengths - num_blocks * block_length) // max(num_blocks - 1, 1)
    return np.maximum(block_length + gap, 0)[:, None] * np.arange(num_blocks)


def to_blocks(runs: Runs, num_blocks: int, block_length: int) -> Blocks:
    """A row per block, run after run. A run shorter than a block repeats its last reading."""
    steps = block_starts(runs.lengths, num_blocks, block_length)[:, :, None] + np.arange(block_length)
    rows = runs.starts[:, None, None] + np.minimum(steps, runs.lengths[:, None, None] - 1)
    blocks: Blocks = runs.values.take(rows.ravel(), axis=0)
    return blocks.reshape(len(runs) * num_blocks, -1)


class BlockRegressor(RegressorMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Every block carries its run's label, and a run's prediction is the mean over its blocks."""

    num_blocks: int
    block_length: int

    @abstractmethod
    def _fit_blocks(self, blocks: Blocks, labels: NDArray[np.float64]) -> None: ...

    @abstractmethod
    def _predict_blocks(self, blocks: Blocks) -> NDArray[np.float64]: ...

    def fit(self, X: Runs, y: ArrayLike) -> Self:
        self._fit_blocks(*self._labelled_blocks(X, y))
        return self

    def predict(self, X: Runs) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self._mean_by_run(self._predict_blocks(self._blocks_to_predict(X)))

    def _labelled_blocks(self, X: Runs, y: ArrayLike) -> tuple[Blocks, NDArray[np.float64]]:
        self.channels_ = X.channels
        return to_blocks(X, self.num_blocks, self.block_length), np.repeat(np.asarray(y, dtype=float), self.num_blocks)

    def _blocks_to_predict(self, X: Runs) -> Blocks:
        if X.channels != self.channels_:
            raise InputError(f"The model was fitted to the channels {self.channels_}, not to {X.channels}.")
        return to_blocks(X, self.num_blocks, self.block_length)

    def _mean_by_run(self, per_block: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(per_block.reshape(-1, self.num_blocks).mean(axis=1))
