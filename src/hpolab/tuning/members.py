"""A blend of fitted models, which are its *members*."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hpolab.tuning.features import Features
from hpolab.tuning.predictors import Predictor
from hpolab.tuning.shape import Array
from hpolab.tuning.targets.target import Blended, Target

BATCH_RUNS = 2000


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
    mean = np.average(outputs, axis=0, weights=weights)
    return Blended(mean, np.sqrt(np.average(np.square(outputs - mean).sum(axis=2), axis=0, weights=weights)))
