"""Our own: the trial with the most expected improvement for its cost, stopped once it is unlikely to end as the best.

docs/frugal.md explains it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from hpolab.optimizers.backend import Backend, Curve, Suggestion
from hpolab.optimizers.climbing import climb
from hpolab.optimizers.curves import Curves
from hpolab.optimizers.forecast import Forecast
from hpolab.optimizers.isolation import generator
from hpolab.optimizers.space import Config, Dimension, Vector
from hpolab.optimizers.surrogates import Inputs, Kernel, ScoreModel, cost_model, log_improvement

LEAST_SECONDS = 0.05
"""No trial counts as cheaper: a suggestion takes time too, and so short a timing is mostly noise."""
MOST_STARTS = 10
BEST_KEPT, OTHERS_KEPT = 30, 90
"""The models learn from so many trials at most, which bounds the time of a suggestion."""
FIRST_FIT, REFIT_GROWTH = 6, 1.15
RANDOM_POINTS, MUTATIONS = 200, (0.2, 0.1, 0.03)
PATIENCE = 0.5
"""A trial stops once its chance of being the best is below this share of what it was, times the share of time left."""
LEAST_CHANCE = 0.25
"""It also stops if that chance is below this, times the root of the share of its time that going on would take."""
FREE_SHARE = 0.07
"""A trial always reaches the checkpoints within this share of its time: they cost little, and mislead most."""
ERROR_WEIGHT = 0.6
"""The errors of forecasts are partly shared, so they blur the differences between trials less than noise would."""
MANY_SETTINGS = 7
"""With steps, a space of fewer settings starts with shorter length scales: its trials lie closer together."""


class Strategy(NamedTuple):
    pessimism: float
    """An unseen region is taken to be so many deviations worse than the mean trial. That acts as a trust region."""
    margin: float
    """Only an improvement beyond so many deviations counts."""
    cost_power: float
    """The expected improvement is divided by the expected seconds to this power."""
    noise: float
    """The variance of the scores' noise, before any fit."""


WITHOUT_STEPS = Strategy(pessimism=1.0, margin=0.0, cost_power=1.0, noise=0.05)
WITH_STEPS = Strategy(pessimism=0.5, margin=0.3, cost_power=0.5, noise=0.02)
"""Bolder, because a poor trial is stopped, and so costs little."""


class Models(NamedTuple):
    score: ScoreModel
    log_seconds: Callable[[Vector], Vector]
    forecast: Forecast | None
    best_score: float
    leaders: Vector


class Frugal(Backend):
    supports_rules = stops_trials = True
    uses_global_generator = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._vectors = np.empty((0, len(self.space.dimensions)))
        self._curves, self._inputs = Curves(), Inputs(self.space)
        self._models: Models | None = None
        self._adopt(WITHOUT_STEPS)

    def _adopt(self, strategy: Strategy) -> None:
        shorter = min(np.sqrt(len(self.space.dimensions) / MANY_SETTINGS), 1) if strategy is WITH_STEPS else 1
        self._kernel = Kernel(self._inputs, strategy.pessimism, strategy.noise, shorter)
        self._strategy, self._fitted_at = strategy, 0

    def own_start(self) -> list[Config]:
        """Small trials that try each category, and then the middle of the space.

        The models shun what they do not know, so they would be slow to find that a category is cheap.
        """
        count = min(max([2, *(int(d.size) for d in self.space.dimensions if d.categorical)]), MOST_STARTS)
        starts = np.column_stack([_start_levels(dimension, count) for dimension in self.space.dimensions])
        return [self.space.config(vector) for vector in self.space.obeying_rules(starts)]

    def observe(self, config: Config, value: float) -> None:
        self.observe_curve(config, Curve([value], [0.0]))

    def observe_curve(self, config: Config, curve: Curve) -> None:
        self._vectors = np.vstack([self._vectors, self.space.vector(config)])
        self._curves.add(curve)
        self._models = None
        if len(self._curves.steps) > 1 and self._strategy is not WITH_STEPS:
            self._adopt(WITH_STEPS)

    def suggest(self, pending: list[Config]) -> Suggestion | None:
        in_training = np.reshape([self.space.vector(config) for config in pending], (-1, len(self.space.dimensions)))
        self._models = models = self._fit(in_training)
        target = models.best_score - self._strategy.margin

        def loss(points: Vector) -> Vector:
            inputs = self._inputs(points)
            mean, deviation = models.score.predict(inputs)
            gain = log_improvement(mean, deviation, target)
            if self._strategy is WITH_STEPS:  # Beyond the margin, the hope of a lucky draw could outweigh all else.
                gain += models.score.log_novelty(deviation)
            return self._strategy.cost_power * models.log_seconds(inputs) - gain

        taken = np.vstack([self._vectors, in_training])
        vector = climb(self.space, loss, models.leaders, taken, RANDOM_POINTS, MUTATIONS)
        return None if vector is None else Suggestion(self.space.config(vector), "model")

    def cutoffs(self, config: Config) -> dict[int, float]:
        models = self._models or self._fit(self._vectors[:0])
        assert models.forecast
        point = self._inputs(self.space.vector(config)[None])
        mean, deviation = models.score.predict(point)
        chance = max(special.ndtr((models.best_score - mean) / deviation).item(), 1e-9)
        shares = self._curves.shares()
        needed = np.maximum(PATIENCE * chance * (1 - shares[:-1]), LEAST_CHANCE * np.sqrt(np.diff(shares)))
        return {
            step: models.forecast.cutoff(point, column, needed[column])
            for column, step in enumerate(self._curves.steps[:-1])
            if shares[column + 1] > FREE_SHARE and shares[column] < 1
        }

    def _fit(self, in_training: Vector) -> Models:
        """The score of a trial in training is taken to be mediocre. That of a stopped one is its forecast end."""
        inputs, values, forecast = self._inputs(self._vectors), self._curves.values, None
        if self._strategy is WITH_STEPS:
            forecast = Forecast(inputs, values, self._inputs.lengths[self._inputs.groups])
            scores, errors = forecast.ends()
        else:  # Ranks on a normal scale: neither the units nor a diverged trial matter.
            scores, errors = special.ndtri((stats.rankdata(values[:, 0]) - 0.5) / len(values)), np.zeros(len(values))
        order = np.argsort(scores, kind="stable")
        kept = np.append(order[:BEST_KEPT], generator.permutation(order[BEST_KEPT:])[:OTHERS_KEPT])
        # An error is cut to the range of the scores, which the models learn standardised.
        low, high = (np.clip(scores + side * errors, scores.min(), scores.max()) for side in (-1, 1))
        spread = scores[kept].std() or 1
        scores, errors = (scores - scores[kept].mean()) / spread, ERROR_WEIGHT * (high - low) / 2 / spread
        if len(scores) >= max(FIRST_FIT, REFIT_GROWTH * self._fitted_at):
            self._kernel.fit(inputs[kept], scores[kept], errors[kept])
            self._fitted_at = len(scores)
        seen, zeros = np.vstack([inputs[kept], self._inputs(in_training)]), np.zeros(len(in_training))
        return Models(
            ScoreModel(self._kernel, seen, np.append(scores[kept], zeros), np.append(errors[kept], zeros)),
            cost_model(inputs[kept], np.log(np.maximum(self._curves.whole_seconds()[kept], LEAST_SECONDS))),
            forecast,
            scores[~np.isnan(values[:, -1])].min(),
            self._vectors[order[:3]],
        )


def _start_levels(dimension: Dimension, count: int) -> Vector:
    """A whole number mostly counts something, and more of it mostly takes longer: it starts a quarter of the way up."""
    if dimension.categorical:
        return np.resize(generator.permutation(int(dimension.size)), count).astype(float)
    numbers = {type(choice) for choice in dimension.choices} & {int, float}
    small = 0.25 if dimension.integer or numbers == {int} else 0.5
    span = dimension.size - 1 if dimension.choices else 1
    return np.array([dimension.coordinate(dimension.value(share * span)) for share in [small] * (count - 1) + [0.5]])
