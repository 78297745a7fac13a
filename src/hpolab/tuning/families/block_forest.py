"""Cheung et al.'s random forest on blocks of readings."""

import math
from typing import Any

import numpy as np
from ConfigSpace import Integer, OrdinalHyperparameter

from hpolab.models.forest import BlockForest
from hpolab.models.trees import Trees
from hpolab.optimizers.space import Config
from hpolab.tuning.families.family import Family, Lesson
from hpolab.tuning.predictors import OnBlocks
from hpolab.tuning.shape import Shape

MAX_BLOCKS, MAX_BLOCK_WIDTH, MAX_BLOCK_CELLS = 8, 1500, 1e8


def block_lengths(shape: Shape) -> list[int]:
    """Up to a third of the usual run, and no longer than memory allows."""
    room = min(MAX_BLOCK_WIDTH, MAX_BLOCK_CELLS / (MAX_BLOCKS * shape.n_runs)) / shape.n_channels
    longest = max(min(shape.median_length / 3, room), 2)
    return sorted(set(np.geomspace(1, longest, 6).round().astype(int).tolist()))


def block_parameters(shape: Shape) -> list[Any]:
    return [Integer("num_blocks", (1, MAX_BLOCKS)), OrdinalHyperparameter("block_length", block_lengths(shape))]


def block_defaults(shape: Shape) -> Config:
    lengths = block_lengths(shape)
    return {"num_blocks": 3, "block_length": lengths[len(lengths) // 2]}


class Forest(Family):
    title = "block forest"

    def parameters(self, shape: Shape) -> list[Any]:
        return [
            *block_parameters(shape),
            Integer("n_trees", (10, 120), log=True),
            OrdinalHyperparameter("max_features", ["log2", "sqrt", 0.3, 1.0]),
            Integer("min_split", (2, 20), log=True),
        ]

    def defaults(self, shape: Shape) -> list[tuple[int, Config]]:
        settings = block_defaults(shape) | {"n_trees": 30, "max_features": "sqrt", "min_split": 2}
        return [] if shape.classes else [(16, settings)]

    def cost(self, settings: Config, shape: Shape, n_runs: int, seconds: float) -> float:
        width, n_blocks = settings["block_length"] * shape.n_channels, settings["num_blocks"] * n_runs
        share = settings["max_features"]
        n_tried = math.sqrt(width) if isinstance(share, str) else share * width
        return float(settings["n_trees"] * (1e-3 + 4e-9 * n_tried * n_blocks * math.log2(n_blocks) ** 2))

    def fit(self, settings: Config, lesson: Lesson) -> OnBlocks:
        model = BlockForest(**settings, random_state=lesson.seed)
        model.fit(lesson.features.runs[lesson.rows], lesson.answers[:, 0])
        return OnBlocks(model.num_blocks, model.block_length, Trees.of_forest(model.forest_))
