"""Fitted models as plain arrays: they can be stored without code, and outlive the libraries that fitted them.

Each has ``predict(features, rows)``, which gives an array of rows × outputs.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hpolab.models.blocks import to_blocks
from hpolab.models.drift.fitted import Drift
from hpolab.models.life.model import LifeModel
from hpolab.models.trees import Trees
from hpolab.tuning.features import Features
from hpolab.tuning.shape import Array


@dataclass(frozen=True)
class Linear:
    kind: str
    """Of features."""
    weights: Array
    offset: Array

    def predict(self, features: Features, rows: Array) -> Array:
        return np.asarray(features.of(self.kind, rows) @ self.weights + self.offset)


def squared_distances(products: Array) -> Array:
    """Between points whose inner products are given."""
    return np.asarray(np.maximum(np.diag(products)[:, None] + np.diag(products) - 2 * products, 0))


def matern(squared: Array) -> Array:
    """Matérn's kernel of smoothness 5/2, of squared distances."""
    scaled = np.sqrt(5 * np.maximum(squared, 0))
    return np.asarray((1 + scaled + scaled * scaled / 3) * np.exp(-scaled))


@dataclass(frozen=True)
class Radial:
    """A weighted sum of kernels, each centred on a training run."""

    kind: str
    scales: Array
    """A factor for each feature."""
    centres: Array
    """The training runs' features, before those factors, and without any whose factor is 0."""
    weights: Array
    offset: Array

    def predict(self, features: Features, rows: Array) -> Array:
        used = self.scales > 0
        asked, centres = features.of(self.kind, rows)[:, used] * self.scales[used], self.centres * self.scales[used]
        squared = np.square(asked).sum(axis=1)[:, None] + np.square(centres).sum(axis=1) - 2 * asked @ centres.T
        return np.asarray(matern(squared) @ self.weights + self.offset)


@dataclass(frozen=True)
class OnTrees:
    kind: str
    trees: Trees
    logits: bool
    """Whether the trees give the logits of classes; of two classes, only that of the second."""

    def predict(self, features: Features, rows: Array) -> Array:
        outputs = self.trees.predict(features.of(self.kind, rows))
        if not self.logits:
            return outputs
        logits = np.hstack([np.zeros_like(outputs), outputs]) if outputs.shape[1] == 1 else outputs
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Network:
    activation: Literal["relu", "tanh"]
    weights: list[Array]
    input_scaling: Array
    target_scaling: Array

    def predict(self, blocks: Array) -> Array:
        x = (blocks - self.input_scaling[0]) / self.input_scaling[1]
        for kernel, bias in zip(self.weights[:4:2], self.weights[1:4:2], strict=True):
            x = np.tanh(x @ kernel + bias) if self.activation == "tanh" else np.maximum(x @ kernel + bias, 0)
        return np.asarray((x @ self.weights[4] + self.weights[5]) * self.target_scaling[1] + self.target_scaling[0])


@dataclass(frozen=True)
class OnBlocks:
    num_blocks: int
    block_length: int
    of_block: Trees | Network

    def predict(self, features: Features, rows: Array) -> Array:
        blocks = to_blocks(features.runs[rows], self.num_blocks, self.block_length)
        return np.asarray(self.of_block.predict(blocks).reshape(len(rows), -1).mean(axis=1, keepdims=True))


@dataclass(frozen=True)
class OfDrift:
    drift: Drift

    def predict(self, features: Features, rows: Array) -> Array:
        return self.drift.predict(features.runs[rows])[0][:, None]


@dataclass(frozen=True)
class OfLife:
    life: LifeModel
    deviation: float
    """The time that an output of 1 stands for."""

    def predict(self, features: Features, rows: Array) -> Array:
        return self.life.predict(features.runs[rows])[:, None] / self.deviation


Predictor = Linear | Radial | OnTrees | OnBlocks | OfDrift | OfLife
