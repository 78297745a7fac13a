"""MiniRocket, MultiRocket and QUANT, as large as their papers have them where time and memory allow."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hpolab.datasets.runs import Runs
from hpolab.models.transforms.minirocket import MiniRocket
from hpolab.models.transforms.multirocket import MultiRocket
from hpolab.models.transforms.quant import Quant
from hpolab.models.transforms.stretch import Stretch
from hpolab.tuning.features.kind import MAX_CELLS, Kind
from hpolab.tuning.shape import Array, Shape

MAX_STEPS, MAX_VALUES_OF_RUN = 2048, 16_000
TIME_SHARE = 0.08
"""Of the whole job, for one transform of all runs."""


@dataclass(frozen=True)
class Stretched:
    stretch: Stretch
    of_series: MiniRocket | MultiRocket | Quant

    def transform(self, runs: Runs) -> Array:
        return self.of_series.transform(self.stretch.transform(runs))


def _n_steps(shape: Shape) -> int:
    return min(shape.median_length, MAX_STEPS, max(MAX_VALUES_OF_RUN // shape.n_channels, 32))


def _rocket(description: str, transform: Any, published: int, seconds_per_output: float) -> Kind:
    def seconds_per_feature(shape: Shape) -> float:
        return seconds_per_output * (_n_steps(shape) + 50) * (1 + min(shape.n_channels, 32) / 24)

    def width(shape: Shape) -> int:
        affordable = min(TIME_SHARE * shape.seconds / seconds_per_feature(shape), MAX_CELLS) / shape.n_runs
        return int(np.clip(affordable, published / 8, published))

    def fit(runs: Runs, shape: Shape, seed: int) -> Stretched:
        stretch = Stretch.fit(runs, _n_steps(shape))
        examples = runs[np.random.default_rng(seed).permutation(len(runs))[:300]]
        return Stretched(stretch, transform.fit(stretch.transform(examples), seed, width(shape)))

    return Kind(description, fit, width, lambda shape: width(shape) * seconds_per_feature(shape), least_length=9)


def _quant_ceiling(shape: Shape) -> int:
    return int(np.clip(MAX_CELLS / shape.n_runs, 2000, 20_000))


def _quant_width(shape: Shape) -> int:
    return min(10 * shape.n_channels * _n_steps(shape), _quant_ceiling(shape))


def _fit_quant(runs: Runs, shape: Shape, seed: int) -> Stretched:
    stretch = Stretch.fit(runs, _n_steps(shape))
    return Stretched(stretch, Quant.fit(stretch.transform(runs), seed, _quant_ceiling(shape)))


MINIROCKET = _rocket("MiniRocket's convolutions", MiniRocket, 10_000, 2e-10)
MULTIROCKET = _rocket("MultiRocket's convolutions", MultiRocket, 50_000, 2e-10)
QUANT = Kind(
    "QUANT's quantiles",
    _fit_quant,
    _quant_width,
    seconds_per_run=lambda shape: 3e-8 * (shape.n_channels * _n_steps(shape) + _quant_width(shape)),
    least_length=4,
)
