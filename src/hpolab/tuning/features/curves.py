"""The readings themselves, with runs stretched to one length, or a smoothed derivative of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

import numpy as np

from hpolab.datasets.runs import Runs
from hpolab.models.transforms.stretch import Stretch
from hpolab.tuning.features.kind import Kind
from hpolab.tuning.shape import Array, Shape

MAX_STEPS, MAX_FEATURES = 256, 4000


def _n_steps(shape: Shape) -> int:
    return min(shape.median_length, MAX_STEPS, max(MAX_FEATURES // shape.n_channels, 8))


@dataclass(frozen=True)
class Curves:
    stretch: Stretch
    derivative: Literal[0, 1, 2]
    normalised: bool
    """Whether each channel is first brought to mean 0 and deviation 1 in each run, as is usual for optical spectra."""

    @classmethod
    def fit(cls, runs: Runs, shape: Shape, seed: int, derivative: Literal[0, 1, 2], normalised: bool) -> Self:
        return cls(Stretch.fit(runs, _n_steps(shape)), derivative, normalised)

    def transform(self, runs: Runs) -> Array:
        series = self.stretch.transform(runs).astype(float)
        if self.normalised:
            series = (series - series.mean(axis=-1, keepdims=True)) / (series.std(axis=-1, keepdims=True) + 1e-4)
        if self.derivative:
            series = series.reshape(-1, series.shape[-1]) @ _differentiator(series.shape[-1], self.derivative)
        return series.reshape(len(runs), -1)

    def groups(self, channels: Sequence[str], width: int) -> tuple[Array, Array]:
        """Each feature's channel, and its stretch of the run. The fewer the channels, the shorter the stretches."""
        n_steps = width // len(channels)
        channel, step = np.divmod(np.arange(width), n_steps)
        return channel, step * min(n_steps, 12 if len(channels) > 2 else 32) // n_steps


def _differentiator(n_steps: int, derivative: int) -> Array:
    """Savitzky and Golay's filter as a matrix: a coefficient of the parabola through each window of steps."""
    half = min(max(n_steps // 32, 2), (n_steps - 1) // 2)
    weights = np.linalg.pinv(np.vander(np.arange(-half, half + 1), 3, increasing=True))[derivative]
    return np.asarray(sum(weight * np.eye(n_steps, n_steps - 2 * half, -lag) for lag, weight in enumerate(weights)))


def _kind(description: str, derivative: Literal[0, 1, 2], normalised: bool, least_length: int) -> Kind:
    return Kind(
        description,
        partial(Curves.fit, derivative=derivative, normalised=normalised),
        width=lambda shape: shape.n_channels * _n_steps(shape),
        seconds_per_run=lambda shape: 3e-8 * shape.n_channels * shape.mean_length,
        least_length=least_length,
    )


READINGS = _kind("readings", 0, False, 1)
SLOPES = _kind("slopes", 1, False, 16)
CURVATURES = _kind("curvatures", 2, False, 32)
SHAPES = _kind("slopes of normalised readings", 1, True, 16)
