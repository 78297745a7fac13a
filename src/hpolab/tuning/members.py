"""A blend of fitted models, which are its *members*."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hpolab.tuning.features import Features
from hpolab.tuning.predictors import Predictor
from hpolab.tuning.shape import Array
from hpolab.tuning.targets.target import Blended, Target

BATCH_RUNS, TRIMMED = 2000, 0.2


@dataclass(frozen=True)
class Member:
    title: str
    predictor: Predictor
    logarithm: bool
    limits: Array
    """The least and the greatest output."""
    sharpness: float = 1.0

    def outputs(self, target: Target, features: Features, rows: Array) -> Array:
        """Before they are sharpened."""
        batches = np.array_split(rows, -(-len(rows) // BATCH_RUNS))
        outputs = np.concatenate([self.predictor.predict(features, batch) for batch in batches])
        return np.asarray(np.clip(target.from_logarithm(outputs) if self.logarithm else outputs, *self.limits))


def blend(outputs: Sequence[Array], weights: Sequence[float] | Array) -> Blended:
    """Of each member's sharpened outputs."""
    stacked = np.array(outputs)
    mean = np.average(stacked, axis=0, weights=weights) if stacked.shape[2] > 1 else trimmed_mean(stacked, weights)
    return Blended(mean, np.sqrt(np.average(np.square(stacked - mean).sum(axis=2), axis=0, weights=weights)))


def trimmed_mean(outputs: Array, weights: Sequence[float] | Array) -> Array:
    """Over the members, without the lowest and the highest fifth of their weight.

    On a run unlike those of training, a few members may go far astray, and they should not drag the others along.
    """
    order = np.argsort(outputs, axis=0)
    edges = np.cumsum(np.asarray(weights)[order], axis=0) / np.sum(weights)
    shares = np.diff(edges.clip(TRIMMED, 1 - TRIMMED), axis=0, prepend=TRIMMED)
    return np.asarray(np.average(np.take_along_axis(outputs, order, axis=0), axis=0, weights=shares))
