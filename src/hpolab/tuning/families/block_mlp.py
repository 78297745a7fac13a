"""Cheung et al.'s perceptron on blocks of readings."""

from typing import Any

import numpy as np
from ConfigSpace import Categorical, Float, Integer, OrdinalHyperparameter

from hpolab.optimizers.space import Config
from hpolab.tuning.families.block_forest import block_defaults, block_parameters
from hpolab.tuning.families.family import Family, Lesson
from hpolab.tuning.predictors import Network, OnBlocks
from hpolab.tuning.shape import Shape

COMPILING_SECONDS, BATCH_SIZE = 1.5, 16


class Mlp(Family):
    title = "block MLP"

    def parameters(self, shape: Shape) -> list[Any]:
        return [
            *block_parameters(shape),
            OrdinalHyperparameter("units", [16, 32, 64, 128, 256]),
            Categorical("activation", ["relu", "tanh"]),
            Float("learning_rate", (0.001, 0.05), log=True),
            Integer("epochs", (5, 60), log=True),
        ]

    def defaults(self, shape: Shape) -> list[tuple[int, Config]]:
        settings = block_defaults(shape) | {"units": 64, "activation": "relu", "learning_rate": 0.01, "epochs": 20}
        return [] if shape.classes else [(30, settings)]

    def cost(self, settings: Config, shape: Shape, n_runs: int, seconds: float) -> float:
        n_weights = settings["units"] * (settings["units"] + settings["block_length"] * shape.n_channels)
        n_steps = settings["epochs"] * settings["num_blocks"] * n_runs / BATCH_SIZE
        return float(COMPILING_SECONDS + n_steps * (3e-5 + 3e-9 * n_weights))

    def fit(self, settings: Config, lesson: Lesson) -> OnBlocks:
        from hpolab.models.mlp import BlockMLP  # JAX takes seconds to import.

        units, activation = settings["units"], settings["activation"]
        layers = {"hidden_1": units, "hidden_2": units, "activation_1": activation, "activation_2": activation}
        others = {name: value for name, value in settings.items() if name not in ("units", "activation")}
        model = BlockMLP(
            **others, **layers, activation_3="linear", batch_size=BATCH_SIZE, momentum=0.9, random_state=lesson.seed
        )
        model.fit(lesson.features.runs[lesson.rows], lesson.answers[:, 0])
        scalings = [np.array([scaler.mean_, scaler.scale_]) for scaler in (model.input_scaler_, model.target_scaler_)]
        return OnBlocks(model.num_blocks, model.block_length, Network(activation, model.weights_, *scalings))
