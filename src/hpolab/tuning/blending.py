"""Choose the members of a blend and their weights, from out-of-fold predictions.

The model with the least error on a few runs is partly just the luckiest. So the weights are averaged over many
resamples of the runs, and a tuned model is taken only where it clearly beats its family's defaults.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hpolab.optimizers.space import Config
from hpolab.tuning.shape import Array

RESAMPLES, STEPS = 200, 20
LEAST_WEIGHT, MAX_MEMBERS = 0.03, 10
FEWEST_BLOCKS = 10
CLEAR_GAIN = 2.0
"""In standard errors."""


class Scored(NamedTuple):
    """A model with its sharpened out-of-fold outputs."""

    config: Config
    outputs: Array
    sharpness: float
    is_default: bool


class Truth(NamedTuple):
    """Each array has a row for each out-of-fold prediction."""

    answers: Array
    weights: Array
    blocks: Array

    def losses(self, outputs: Array) -> Array:
        """The sum of the squared errors in each block."""
        return np.bincount(self.blocks, self.weights * np.square(outputs - self.answers).sum(axis=1))


def shortlist(models: Sequence[Scored], truth: Truth) -> list[Scored]:
    """Every default, and each family's best model if that is clearly better than the family's best default."""
    chosen = [model for model in models if model.is_default]
    for family in dict.fromkeys(model.config["model"] for model in models):
        losses = [(truth.losses(one.outputs), one) for one in models if one.config["model"] == family]
        losses.sort(key=lambda pair: pair[0].sum())
        least, best = losses[0]
        gains = next((loss - least for loss, model in losses if model.is_default), None)
        if gains is None or (
            len(gains) >= FEWEST_BLOCKS and gains.mean() > CLEAR_GAIN * gains.std(ddof=1) / len(gains) ** 0.5
        ):
            chosen.append(best)
    return chosen


def weigh(outputs: Sequence[Array], truth: Truth) -> Array:
    """A weight for each model, mostly 0: Caruana et al.'s greedy selection, averaged over resamples of the blocks."""
    errors = (np.array(outputs) - truth.answers) * np.sqrt(truth.weights)[:, None]
    by_block = [errors[:, truth.blocks == block].reshape(len(errors), -1) for block in np.unique(truth.blocks)]
    draws = np.random.default_rng(0).exponential(size=(RESAMPLES, len(by_block)))
    products = np.tensordot(draws, [block @ block.T for block in by_block], 1)
    # Counting each model's own error for more draws the weights towards equal ones. Of classes, only the few runs
    # that are hard tell the models apart, so the evidence is always thin; and no model counts as flawless.
    is_classes = truth.answers.shape[1] > 1
    caution = 1.0 if is_classes else 0.2
    squares = np.diagonal(products, axis1=1, axis2=2) + (1.0 if is_classes else 0.0)
    weights = _greedy(products + caution * squares[:, None] * np.eye(len(errors)))
    kept = np.argsort(-weights, kind="stable")[: min(MAX_MEMBERS, max((weights >= LEAST_WEIGHT).sum(), 1))]
    chosen = np.zeros(len(outputs))
    chosen[kept] = weights[kept] / weights[kept].sum()
    return chosen


def _greedy(products: Array) -> Array:
    """``products`` is resamples × models × models. Each step adds the model that lowers the mean's error most."""
    counts, squares = np.zeros(products.shape[:2]), np.diagonal(products, axis1=1, axis2=2)
    for _ in range(STEPS):
        added = (2 * (products @ counts[..., None])[..., 0] + squares).argmin(axis=1)
        counts[np.arange(len(counts)), added] += 1
    return np.asarray(counts.mean(axis=0) / STEPS)
