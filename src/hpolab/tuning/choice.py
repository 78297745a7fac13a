"""From the trials of a search to the models that go on to be scored, with their weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hpolab.optimizers.space import Config, key
from hpolab.tuning import blending, members
from hpolab.tuning.blending import Scored, Truth
from hpolab.tuning.problem import Problem
from hpolab.tuning.shape import Array
from hpolab.tuning.splits import Split
from hpolab.tuning.targets.target import Blended


def truth(problem: Problem, split: Split, rows: Array) -> Truth:
    """A run that is scored repeatedly counts no more than any other."""
    labels, distinct = problem.labels[rows], np.unique(rows)
    weights = (
        problem.target.weights(problem.labels[distinct])[np.searchsorted(distinct, rows)] / np.bincount(rows)[rows]
    )
    return Truth(problem.target.answers(labels), weights, split.blocks(rows))


def sharpened(problem: Problem, stored: Any, sharpness: float) -> Array:
    """Outputs as a trial stores them, ready to be blended."""
    n_outputs = problem.target.answers(problem.labels[:1]).shape[1]
    return problem.target.sharpened(np.reshape(stored, (-1, n_outputs)), sharpness)


def scored(problem: Problem, config: Config, metrics: Mapping[Any, Any], defaults: Sequence[Config]) -> Scored:
    outputs = sharpened(problem, metrics["outputs"], metrics["sharpness"])
    return Scored(config, outputs, metrics["sharpness"], config in defaults)


@dataclass(frozen=True)
class Choice:
    """Models, each with a weight in the blend. It is 0 for most."""

    models: list[Scored]
    weights: Array

    @classmethod
    def among(cls, models: Sequence[Scored], truth: Truth) -> Self:
        return cls(list(models), blending.weigh([model.outputs for model in models], truth))

    def only(self, places: Sequence[int] | Array) -> Self:
        weights = self.weights[list(places)]
        return type(self)([self.models[place] for place in places], weights / weights.sum())

    def members(self) -> Self:
        """Those with a weight, the heaviest first."""
        return self.only(np.argsort(-self.weights, kind="stable")[: np.count_nonzero(self.weights)])

    def weights_of(self, configs: Sequence[Config]) -> list[float]:
        weights = {key(model.config): float(weight) for model, weight in zip(self.models, self.weights, strict=True)}
        return [weights.get(key(config), 0.0) for config in configs]

    def blended(self, outputs: Sequence[Array] | None = None) -> Blended:
        """Of other outputs of the same models, or else of their out-of-fold outputs."""
        return members.blend(outputs or [model.outputs for model in self.models], self.weights)
