"""How much of each channel's movement lies at each frequency, and how its strength pulses. It suits vibration."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hpolab.datasets.runs import Runs
from hpolab.tuning.features.kind import Kind
from hpolab.tuning.shape import Array, Shape

MAX_FEATURES, BATCH_VALUES = 4000, 2**20


def _window(shape: Shape) -> int:
    """A power of two. Long runs get finer spectra, and more windows to average."""
    longest = min(6 * np.sqrt(shape.median_length), shape.median_length / 2, MAX_FEATURES / shape.n_channels)
    return int(2 ** max(int(np.log2(longest)), 3))


@dataclass(frozen=True)
class Spectra:
    """Welch's estimate, on a logarithmic scale, for the readings and for their distance from the run's mean."""

    n_steps: int
    """In a window."""
    floors: Array
    """Per channel, a power that counts as none."""

    @classmethod
    def fit(cls, runs: Runs, shape: Shape, seed: int) -> Self:
        steps = np.diff(runs.values[runs.rows()[:100_000]].astype(float), axis=0)
        return cls(_window(shape), 1e-4 * np.square(steps).mean(axis=0) + 1e-30)

    def transform(self, runs: Runs) -> Array:
        features = np.empty((len(runs), 2, len(self.floors), self.n_steps // 2 + 1), np.float32)
        taper = np.hanning(self.n_steps + 2)[1:-1] / np.sqrt(self.n_steps)
        for length in np.unique(runs.lengths):
            alike = np.flatnonzero(runs.lengths == length)
            rows = np.minimum(np.arange(max(int(length), self.n_steps)), length - 1)
            for batch in np.array_split(
                alike, min(len(alike) * rows.size * len(self.floors) // BATCH_VALUES + 1, len(alike))
            ):
                readings = runs.values[runs.starts[batch, None] + rows].transpose(0, 2, 1).astype(float, order="C")
                centred = readings - readings.mean(axis=-1, keepdims=True)
                for view, signal in enumerate([centred, np.abs(centred)]):
                    windows = sliding_window_view(signal, self.n_steps, axis=-1)[:, :, :: self.n_steps // 2]
                    spectrum = np.fft.rfft((windows - windows.mean(axis=-1, keepdims=True)) * taper)
                    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=2)
                    features[batch, view] = np.log(power + self.floors[:, None])
        return features.reshape(len(runs), -1)


SPECTRA = Kind(
    "spectra",
    Spectra.fit,
    width=lambda shape: shape.n_channels * (_window(shape) + 2),
    seconds_per_run=lambda shape: 5e-8 * shape.n_channels * shape.mean_length + 2e-5,
    least_length=48,
)
