"""The convolutions that MiniRocket and MultiRocket share.

There are 84 kernels: every way to give three of nine taps the weight 2, and the others −1. A kernel's *dilation* is
the distance between its taps. Each kernel is applied to the sum of a few random channels, and its output is
compared with *biases*, which are quantiles of its output on one random training run.

Runs lie along the last axis of every array here, so that each NumPy call works on many runs and kernels at once.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hpolab.models.transforms.series import Array, batches, varying_channels

N_TAPS = 9
KERNELS = np.array(
    [[2 if tap in chosen else -1 for tap in range(N_TAPS)] for chosen in combinations(range(N_TAPS), 3)], np.float32
)
MAX_DILATIONS = 32
MAX_SUMMED_CHANNELS = 9
GOLDEN_RATIO = (1 + 5**0.5) / 2

MAX_DENSE_CHANNELS = 32
"""With more channels, most weights are zero, and a sparse product is quicker."""
BATCH_BIASES = 2**15
"""Biases times runs in a batch. With the next limit, it keeps the working arrays in the processor's cache."""
BLOCK_OUTPUTS = 2**16
BATCH_VALUES = 2**22
MAX_BLOCK_STEPS = 255
"""So that a count over a block fits in one byte."""


@dataclass(frozen=True)
class Bank:
    """Kernels that share a dilation, and either all run past the ends of a series, over zeros, or all stay inside."""

    dilation: int
    padded: bool
    kernels: Array
    """Rows of ``KERNELS``."""
    channels: Array
    """Kernels × channels: whether the kernel reads the channel."""
    biases: Array
    """Biases per kernel × kernels."""

    def n_outputs(self, n_steps: int) -> int:
        return n_steps if self.padded else n_steps - (N_TAPS - 1) * self.dilation

    def outputs(self, series: Array) -> Iterator[Array]:
        """The kernels' outputs in time order, in blocks of steps × (kernels · runs)."""
        used = np.flatnonzero(self.channels.any(axis=0))
        weights = (KERNELS[self.kernels, :, None] * self.channels[:, None, used]).reshape(len(self.kernels), -1)
        taps = _taps(series[:, used].T, self.dilation, self.padded).transpose(0, 3, 1, 2)
        if len(used) > MAX_DENSE_CHANNELS:
            from scipy.sparse import csr_array

            sparse = csr_array(weights)
        width = len(self.kernels) * len(series)
        for steps in batches(len(taps), max(width, BLOCK_OUTPUTS // MAX_BLOCK_STEPS + 1), BLOCK_OUTPUTS):
            block = taps[steps].reshape(-1, weights.shape[1], len(series))
            if len(used) > MAX_DENSE_CHANNELS:
                yield np.stack([sparse @ step for step in block]).reshape(-1, width)
            else:
                yield (weights @ block).reshape(-1, width)


Pooling = Callable[[Iterator[Array], Array, int], Sequence[Array]]
"""From blocks of outputs, the biases and the number of outputs, to statistics that are each shaped like the biases."""


def pooled(banks: Sequence[Bank], series: Array, pool: Pooling, features: Array) -> None:
    """Fill ``features``, which is runs × statistics × biases."""
    _, n_channels, n_steps = series.shape
    first = 0
    for bank in banks:
        columns = slice(first, first := first + bank.biases.size)
        size_of_run = max(bank.biases.size, n_channels * n_steps * BATCH_BIASES // BATCH_VALUES)
        for runs in batches(len(series), size_of_run, BATCH_BIASES):
            biases = np.repeat(bank.biases, runs.stop - runs.start, axis=1)
            for number, statistic in enumerate(pool(bank.outputs(series[runs]), biases, bank.n_outputs(n_steps))):
                features[runs, number, columns] = statistic.reshape(bank.biases.size, -1).T


def fit_banks(series: Array, n_biases: int, rng: np.random.Generator) -> list[Bank]:
    """``n_biases`` is rounded down to a multiple of 84, and is at least 84."""
    n_runs, n_channels, n_steps = series.shape
    candidates = varying_channels(series)
    peaks = np.maximum(series.max(axis=(0, 2)), -series.min(axis=(0, 2)))
    banks, n_drawn = [], 0
    for number, (dilation, count) in enumerate(dilations(n_steps, max(1, n_biases // len(KERNELS)))):
        # The multiples of the golden ratio spread evenly between 0 and 1, however many are taken.
        levels = (n_drawn + 1 + np.arange(len(KERNELS) * count).reshape(-1, count)) * GOLDEN_RATIO % 1
        n_drawn += levels.size
        channels = np.zeros((len(KERNELS), n_channels), bool)
        channels[:, candidates] = _random_subsets(len(candidates), rng)
        examples = np.stack([series[rng.integers(n_runs), chosen].sum(axis=0) for chosen in channels], axis=1)
        outputs = np.sort(np.einsum("skt,kt->ks", _taps(examples, dilation, True), KERNELS), axis=1)
        steps = np.arange(n_steps)
        biases = np.array([np.interp(at * steps[-1], steps, row) for at, row in zip(levels, outputs, strict=True)])
        # Where a series is flat, output and bias are both zero but for rounding, which must not decide a feature.
        biases += np.abs(KERNELS[0]).sum() * np.finfo(np.float32).eps * (channels @ peaks)[:, None]
        for half in range(2):
            kernels = np.arange(half, len(KERNELS), 2)
            padded = half == number % 2 or n_steps < N_TAPS
            banks.append(Bank(dilation, padded, kernels, channels[kernels], biases[kernels].T.astype(np.float32, "C")))
    return banks


def dilations(n_steps: int, biases_per_kernel: int) -> list[tuple[int, int]]:
    """Dilations that grow geometrically until a kernel spans the series, each with its share of the biases."""
    widest = max(1, (n_steps - 1) / (N_TAPS - 1))
    n_drawn = min(biases_per_kernel, MAX_DILATIONS)
    distinct, repeats = np.unique(np.geomspace(1, widest, n_drawn).astype(int), return_counts=True)
    counts = repeats * biases_per_kernel // n_drawn
    counts[: biases_per_kernel - counts.sum()] += 1
    return list(zip(distinct.tolist(), counts.tolist(), strict=True))


def _random_subsets(n_channels: int, rng: np.random.Generator) -> Array:
    """A row per kernel. The size of its subset is log-uniform, so that most kernels read few channels."""
    sizes = ((min(n_channels, MAX_SUMMED_CHANNELS) + 1) ** rng.random((len(KERNELS), 1))).astype(int)
    return np.asarray(rng.permuted(np.arange(n_channels) < sizes, axis=1))


def _taps(values: Array, dilation: int, padded: bool) -> Array:
    """What a kernel reads at each step of the first axis, along a new last axis."""
    margin = N_TAPS // 2 * dilation if padded else 0
    extended = np.zeros((len(values) + 2 * margin, *values.shape[1:]), np.float32)
    extended[margin : margin + len(values)] = values
    return sliding_window_view(extended, (N_TAPS - 1) * dilation + 1, axis=0)[..., ::dilation]
