"""Features of runs. Each is computed once, and shared by all the trials and models that use it."""

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import astuple, dataclass
from typing import Any, Self, cast

import numpy as np

from hpolab.datasets.dataset import digest_of
from hpolab.datasets.runs import Runs
from hpolab.tuning.features import curves, published, spectra, summaries
from hpolab.tuning.shape import Array, Shape

KINDS = {
    "summaries": summaries.SUMMARIES,
    "spectra": spectra.SPECTRA,
    "readings": curves.READINGS,
    "slopes": curves.SLOPES,
    "curvatures": curves.CURVATURES,
    "shapes": curves.SHAPES,
    "minirocket": published.MINIROCKET,
    "multirocket": published.MULTIROCKET,
    "quant": published.QUANT,
}
Transform = summaries.Summaries | spectra.Spectra | curves.Curves | published.Stretched
MAX_EXAMPLES, BATCH_VALUES, MAX_SHARED_PRODUCTS = 2000, 4e6, 2500
LINEAR_RANGE = 4.0
"""In standard deviations. Beyond it a feature grows as its logarithm, so that a freak run cannot dominate."""


@dataclass(frozen=True)
class Extractor:
    """A fitted transform, and what brings its features to mean 0 and deviation 1."""

    transform: Transform
    means: Array
    inverse_deviations: Array

    @classmethod
    def fit(cls, transform: Transform, raw: Array) -> Self:
        means = raw.mean(axis=0, dtype=float)
        deviations = np.concatenate([part.std(axis=0, dtype=float) for part in np.array_split(raw, 16, axis=1)])
        varies = deviations > 1e-7 * np.abs(means) + 1e-30
        return cls(transform, means, varies / np.where(varies, deviations, 1))

    def scale(self, raw: Array) -> Array:
        scaled = np.subtract(raw, self.means.astype(raw.dtype))
        scaled *= self.inverse_deviations.astype(raw.dtype)
        far = np.flatnonzero(np.abs(scaled) > LINEAR_RANGE)
        values = scaled.flat[far]
        scaled.flat[far] = np.sign(values) * (LINEAR_RANGE + np.log1p(np.minimum(np.abs(values), 1e30) - LINEAR_RANGE))
        return np.asarray(scaled, np.float32)


def _raw(transform: Transform, runs: Runs) -> Array:
    """In batches of bounded size."""
    batch = np.cumsum(runs.lengths) * len(runs.channels) // BATCH_VALUES
    return np.concatenate([transform.transform(runs[batch == number]) for number in np.unique(batch)])


class Features:
    """The features of ``runs``, computed when they are first asked for. Threads may share it.

    ``extractors`` are those that are fitted already. :class:`LearningFeatures` fits the others.
    """

    def __init__(self, runs: Runs, extractors: dict[str, Extractor]) -> None:
        self.runs, self.extractors = runs, extractors
        self._forget()

    def _forget(self) -> None:
        self._locks: defaultdict[str, threading.RLock] = defaultdict(threading.RLock)
        self._tables: dict[str, tuple[Array, Array]] = {}
        self._products: dict[str, Array] = {}
        self._shared: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A worker computes its own features."""
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("_locks", "_tables", "_products", "_shared")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def of(self, kind: str, rows: Array) -> Array:
        """An array of rows × features."""
        return np.asarray(self.prepare(kind, rows)[rows])

    def prepare(self, kind: str, rows: Array) -> Array:
        """The table of all runs' features, in which at least ``rows`` are filled."""
        with self._locks[kind]:
            extractor = self._extractor(kind)
            table, filled = self._table(kind)
            missing = np.unique(rows[~filled[rows]])
            for start in range(0, len(missing), MAX_EXAMPLES):
                batch = missing[start : start + MAX_EXAMPLES]
                table[batch], filled[batch] = extractor.scale(_raw(extractor.transform, self.runs[batch])), True
        return table

    def _extractor(self, kind: str) -> Extractor:
        return self.extractors[kind]

    def _table(self, kind: str) -> tuple[Array, Array]:
        """Rows that are never filled take no memory."""
        if kind not in self._tables:
            shape = len(self.runs), len(self.extractors[kind].means)
            self._tables[kind] = np.zeros(shape, np.float32), np.zeros(len(self.runs), bool)
        return self._tables[kind]


class LearningFeatures(Features):
    """Fits each extractor when it is first needed, to the rows ``examples``."""

    def __init__(self, runs: Runs, examples: Array, shape: Shape, seed: int) -> None:
        super().__init__(runs, {})
        self.shape, self._seed = shape, seed
        self._examples = evenly(examples, MAX_EXAMPLES)

    def identity(self) -> Any:
        """All that the features depend on, apart from the runs."""
        return astuple(self.shape), self._examples, self._seed

    def shared[T](self, name: str, rows: Array, compute: Callable[[Runs], T]) -> T:
        """``compute`` of the runs ``rows``, done once. It serves features that must be fitted anew in each fold."""
        with self._locks[key := f"{name} {digest_of({'rows': rows})}"]:
            if key not in self._shared:
                self._shared[key] = compute(self.runs[rows])
        return cast(T, self._shared[key])

    def products(self, kind: str, rows: Array) -> Array:
        """The inner products of the features of ``rows``. With few runs, those of all runs are computed once."""
        if len(self.runs) > MAX_SHARED_PRODUCTS:
            return inner_products(self.of(kind, rows))
        with self._locks[kind]:
            if kind not in self._products:
                self._products[kind] = inner_products(self.prepare(kind, np.arange(len(self.runs))))
        return np.asarray(self._products[kind][np.ix_(rows, rows)])

    def _extractor(self, kind: str) -> Extractor:
        if kind not in self.extractors:
            examples = self.runs[self._examples]
            transform = KINDS[kind].fit(examples, self.shape, self._seed)
            raw = _raw(transform, examples)
            self.extractors[kind] = Extractor.fit(transform, raw)
            table, filled = self._table(kind)
            table[self._examples], filled[self._examples] = self.extractors[kind].scale(raw), True
        return self.extractors[kind]


def inner_products(table: Array) -> Array:
    """In double precision where that is cheap: few features can fit labels so closely that rounding would matter."""
    table = table.astype(float) if table.shape[1] <= 2000 else table
    return np.asarray(table @ table.T, float)


def evenly(rows: Array, most: int) -> Array:
    """At most ``most`` of ``rows``, spread evenly over them."""
    return rows if len(rows) <= most else np.asarray(rows[np.linspace(0, len(rows) - 1, most).round().astype(int)])
