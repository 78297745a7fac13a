"""Fitted models as plain arrays: they can be stored without code, and outlive the libraries that fitted them."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hpolab.datasets.runs import Runs
from hpolab.models.blocks import to_blocks
from hpolab.models.drift.fitted import Drift
from hpolab.models.drift.process import Array


@dataclass(frozen=True)
class _OnBlocks:
    num_blocks: int
    block_length: int

    def _of_blocks(self, blocks: Array) -> Array:
        raise NotImplementedError

    def predict(self, runs: Runs) -> tuple[Array, Array]:
        """The prediction, and a scale of its error, which is the same for all runs."""
        parts = [runs[start : start + 2000] for start in range(0, len(runs), 2000)]
        blocks = [self._of_blocks(to_blocks(part, self.num_blocks, self.block_length)) for part in parts]
        return np.concatenate(blocks).reshape(len(runs), -1).mean(axis=1), np.ones(len(runs))


@dataclass(frozen=True)
class Tree:
    """A leaf has −1 for its children."""

    children: Array
    features: Array
    thresholds: Array
    values: Array

    def predict(self, blocks: Array) -> Array:
        nodes = np.zeros(len(blocks), dtype=int)
        for _ in self.values:  # No path is longer than that, whatever a file says.
            if not len(rows := np.flatnonzero(self.children[0, nodes] >= 0)):
                break
            at = nodes[rows]
            nodes[rows] = self.children[(blocks[rows, self.features[at]] > self.thresholds[at]).astype(int), at]
        return np.asarray(self.values[nodes])


@dataclass(frozen=True)
class Forest(_OnBlocks):
    trees: list[Tree]

    def _of_blocks(self, blocks: Array) -> Array:
        return np.asarray(sum(tree.predict(blocks) for tree in self.trees) / len(self.trees))


@dataclass(frozen=True)
class Network(_OnBlocks):
    activation: Literal["relu", "tanh"]
    weights: list[Array]
    input_scaling: Array
    target_scaling: Array

    def _of_blocks(self, blocks: Array) -> Array:
        x = (blocks - self.input_scaling[0]) / self.input_scaling[1]
        for kernel, bias in zip(self.weights[:4:2], self.weights[1:4:2], strict=True):
            x = np.tanh(x @ kernel + bias) if self.activation == "tanh" else np.maximum(x @ kernel + bias, 0)
        return np.ravel((x @ self.weights[4] + self.weights[5]) * self.target_scaling[1] + self.target_scaling[0])


Predictor = Drift | Forest | Network


def freeze(model: Any) -> Predictor:
    """Of a fitted model from ``candidates.build``."""
    if hasattr(model, "drift_"):
        assert isinstance(model.drift_, Drift)
        return model.drift_
    if hasattr(model, "forest_"):
        trees = [
            Tree(
                np.array([tree.children_left, tree.children_right], np.int32),
                tree.feature.astype(np.int32),
                tree.threshold.copy(),
                tree.value[:, 0, 0].copy(),
            )
            for tree in (estimator.tree_ for estimator in model.forest_.estimators_)
        ]
        return Forest(model.num_blocks, model.block_length, trees)
    scalings = [np.array([scaler.mean_, scaler.scale_]) for scaler in (model.input_scaler_, model.target_scaler_)]
    return Network(model.num_blocks, model.block_length, model.activation_1, model.weights_, *scalings)
