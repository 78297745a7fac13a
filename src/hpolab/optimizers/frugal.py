"""Our own: the trial with the most expected improvement per expected second, by two Gaussian processes."""

from typing import Any

import numpy as np
import sklearn
from scipy import special, stats

from hpolab.optimizers import surrogates
from hpolab.optimizers.backend import Backend, Suggestion
from hpolab.optimizers.climbing import climb
from hpolab.optimizers.space import Config, Dimension, Vector, key

LEAST_SECONDS = 0.05
"""No trial counts as cheaper: a suggestion takes time too, and so short a timing is mostly noise."""
MOST_STARTS = 10
BEST_KEPT, OTHERS_KEPT = 30, 90
"""The models learn from so many trials at most, which bounds the time of a suggestion."""


class Frugal(Backend):
    supports_rules = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._seconds: dict[str, float] = {}
        self._vectors: list[Vector] = []
        self._values: list[float] = []
        self._log_costs: list[float] = []
        self._value_model = surrogates.ValueModel()

    def own_start(self) -> list[Config]:
        """Small trials that try each category, and then the middle of the space.

        The models shun what they do not know, so they would be slow to find that a category is cheap.
        """
        count = min(max([2, *(int(d.size) for d in self.space.dimensions if d.categorical)]), MOST_STARTS)
        starts = np.column_stack([_start_levels(dimension, count) for dimension in self.space.dimensions])
        return [self.space.config(vector) for vector in self.space.obeying_rules(starts)]

    def spent(self, config: Config, seconds: float) -> None:
        self._seconds[key(config)] = seconds

    def observe(self, config: Config, value: float) -> None:
        self._vectors.append(self.space.vector(config))
        self._values.append(value)
        self._log_costs.append(np.log(max(self._seconds[key(config)], LEAST_SECONDS)))

    def suggest(self, pending: list[Config]) -> Suggestion | None:
        known, order = len(self._values), np.argsort(self._values, kind="stable")
        kept = np.append(order[:BEST_KEPT], np.random.permutation(order[BEST_KEPT:])[:OTHERS_KEPT])
        vectors = np.array(self._vectors + [self.space.vector(config) for config in pending])
        # Ranks on a normal scale: neither the units nor a diverged trial matter.
        ranks = special.ndtri((stats.rankdata(self._values)[kept] - 0.5) / known)
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            inputs, in_training = (surrogates.inputs(self.space, rows) for rows in (vectors[kept], vectors[known:]))
            log_gain = self._value_model.fit(inputs, ranks, in_training, known)
            log_seconds = surrogates.cost_model(inputs, np.array(self._log_costs)[kept])

            def score(points: Vector) -> Vector:
                candidates = surrogates.inputs(self.space, points)
                return log_seconds(candidates) - log_gain(candidates)

            vector = climb(self.space, score, vectors[order[:3]], vectors)
        return None if vector is None else Suggestion(self.space.config(vector), "model")


def _start_levels(dimension: Dimension, count: int) -> Vector:
    """A whole number mostly counts something, and more of it mostly takes longer: it starts a quarter of the way up."""
    if dimension.categorical:
        return np.resize(np.random.permutation(int(dimension.size)), count).astype(float)
    numbers = {type(choice) for choice in dimension.choices} & {int, float}
    small = 0.25 if dimension.integer or numbers == {int} else 0.5
    span = dimension.size - 1 if dimension.choices else 1
    return np.array([dimension.coordinate(dimension.value(share * span)) for share in [small] * (count - 1) + [0.5]])
