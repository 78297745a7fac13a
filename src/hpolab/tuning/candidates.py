"""The models that a search chooses among, and their space, sized to the data."""

from typing import Any

import numpy as np
from ConfigSpace import Categorical, ConfigurationSpace, Float, InCondition, Integer, OrdinalHyperparameter

from hpolab.datasets.runs import Runs
from hpolab.models.drift import DriftRegressor
from hpolab.models.drift.summaries import FAMILIES
from hpolab.models.forest import BlockForest
from hpolab.optimizers.space import Config

NAMES = {"drift": "drift model", "forest": "block forest", "mlp": "block MLP"}
MAX_BLOCKS, MAX_BLOCK_WIDTH, MAX_BLOCK_CELLS = 8, 1500, 2e8
SWITCHES = [*FAMILIES, "radial", "relevance", "heavy_tails"]
"""The kernels on time, wear and tags stay on. The likelihood weighs them; a score on later runs barely sees them."""


def block_lengths(runs: Runs) -> list[int]:
    """Up to a third of the usual run, and no longer than memory allows."""
    room = min(MAX_BLOCK_WIDTH, MAX_BLOCK_CELLS / (MAX_BLOCKS * len(runs))) / len(runs.channels)
    longest = max(min(float(np.median(runs.lengths)) / 3, room), 2)
    return sorted(set(np.geomspace(1, longest, 6).round().astype(int).tolist()))


def space_for(runs: Runs) -> ConfigurationSpace:
    owners: dict[tuple[str, ...], list[Any]] = {
        ("drift",): [
            *(Categorical(name, [True, False]) for name in SWITCHES),
            Categorical("scaling", ["clipped", "ranks", "whole"]),
        ],
        ("forest", "mlp"): [
            Integer("num_blocks", (1, MAX_BLOCKS)),
            OrdinalHyperparameter("block_length", block_lengths(runs)),
        ],
        ("forest",): [
            Integer("n_trees", (10, 120), log=True),
            OrdinalHyperparameter("max_features", ["log2", "sqrt", 0.3, 1.0]),
            Integer("min_split", (2, 20), log=True),
        ],
        ("mlp",): [
            OrdinalHyperparameter("units", [16, 32, 64, 128, 256]),
            Categorical("activation", ["relu", "tanh"]),
            Float("learning_rate", (0.001, 0.05), log=True),
            Integer("epochs", (5, 60), log=True),
        ],
    }
    space = ConfigurationSpace({"model": list(NAMES)})
    for models, parameters in owners.items():
        space.add(*parameters, *(InCondition(parameter, space["model"], list(models)) for parameter in parameters))
    return space


def starts(runs: Runs) -> dict[str, Config]:
    """An untuned configuration of each model. The search begins with them."""
    lengths, defaults = block_lengths(runs), DriftRegressor().get_params()
    blocks = {"num_blocks": 3, "block_length": lengths[len(lengths) // 2]}
    return {
        "drift": {"model": "drift", **{name: defaults[name] for name in [*SWITCHES, "scaling"]}},
        "forest": {"model": "forest", **blocks, "n_trees": 30, "max_features": "sqrt", "min_split": 2},
        "mlp": {"model": "mlp", **blocks, "units": 64, "activation": "relu", "learning_rate": 0.01, "epochs": 20},
    }


def build(config: Config, seed: int) -> Any:
    given = {name: value for name, value in config.items() if name != "model"}
    if config["model"] == "drift":
        return DriftRegressor(**given)
    if config["model"] == "forest":
        return BlockForest(**given, random_state=seed)
    from hpolab.models.mlp import BlockMLP

    units, activation = given.pop("units"), given.pop("activation")
    layers = {"hidden_1": units, "hidden_2": units, "activation_1": activation, "activation_2": activation}
    return BlockMLP(**given, **layers, activation_3="linear", batch_size=16, momentum=0.9, random_state=seed)
