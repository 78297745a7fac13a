"""Runs of any length as series of one length, with every channel standardised."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hpolab.datasets.runs import Runs
from hpolab.errors import InputError
from hpolab.models.transforms.series import Array, batches

BATCH_VALUES = 2**20
LARGEST_VALUE = 1e6
"""In standard deviations. A wilder reading is clipped, so that no later sum overflows."""


@dataclass(frozen=True)
class Stretch:
    n_steps: int
    means: Array
    inverse_deviations: Array
    """Zero for a channel that was constant in training: nothing can have been learnt about it."""

    @classmethod
    def fit(cls, runs: Runs, max_length: int = 2048) -> Self:
        """The length is that of the median run, or ``max_length`` if that is less."""
        if not len(runs) or max_length < 1:
            raise InputError("Stretching needs at least one run, and a length of at least one step.")
        rows = runs.rows()
        means, inverse_deviations = np.zeros((2, len(runs.channels)))
        for channel, column in enumerate(runs.values.T):
            values = column[rows].astype(float)
            values = values[np.isfinite(values)]
            if len(values) and values.min() < values.max():
                means[channel], inverse_deviations[channel] = values.mean(), 1 / values.std()
        return cls(min(int(np.median(runs.lengths)), max_length), means, inverse_deviations)

    def transform(self, runs: Runs) -> Array:
        """An array of runs × channels × steps. A missing reading counts as its channel's mean."""
        n_channels = len(self.means)
        if len(runs.channels) != n_channels:
            raise InputError(f"The runs have {len(runs.channels)} channels, where training had {n_channels}.")
        series = np.empty((len(runs), n_channels, self.n_steps), np.float32)
        for length in np.unique(runs.lengths):
            alike = np.flatnonzero(runs.lengths == length)
            for batch in batches(len(alike), max(int(length), self.n_steps) * n_channels, BATCH_VALUES):
                readings = runs.values[runs.starts[alike[batch], None] + np.arange(length)]
                centred = np.where(np.isfinite(readings), readings - self.means, 0)
                standard = np.clip(centred * self.inverse_deviations, -LARGEST_VALUE, LARGEST_VALUE)
                series[alike[batch]] = _resample(standard.transpose(0, 2, 1), self.n_steps)
        return series


def _resample(series: Array, n_steps: int) -> Array:
    """Each new step is the mean of the readings under a window, which is at least one reading wide.

    For a run that grows, that is linear interpolation. For one that shrinks, every reading counts equally,
    so that a fast vibration is not mistaken for a slow one.
    """
    length = series.shape[-1]
    if length == n_steps:
        return series
    totals = np.cumsum(series, axis=-1)

    def area_up_to(positions: Array) -> Array:
        reading = np.minimum(positions.astype(int), length - 1)
        return np.asarray(totals[..., reading] - series[..., reading] * (reading + 1 - positions))

    width = max(1, length / n_steps)
    starts = np.linspace(0, length - width, n_steps)
    return np.asarray((area_up_to(starts + width) - area_up_to(starts)) / width)
