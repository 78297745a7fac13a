"""What Cheung et al. publish. These numbers are references to compare with, and never our results."""

from dataclasses import dataclass
from typing import Any

from hpolab.optimizers.space import Config

COLUMNS = ("gp", "smac", "random", "human")
METRICS = {"cv_mse": "Train CV-MSE", "test_mse": "Test MSE", "test_mae": "Test MAE"}
RUNS = {"training": 1977, "validation": 424, "test": 424}
SENSORS = 26

# The paper's main claims, as the index words them.
SCORES = "The published configurations score as printed"
BEATS_HUMAN = "Tuning beats Human"
BEATS_RANDOM = "Bayesian search beats random search"
STEADIEST = "GP is the steadiest"
CONVERGES_SLOWLY = "Random search converges slowly"
TEST_FOLLOWS = "Test error follows validation error"
NO_DROPOUT = "The best MLPs use no dropout"


@dataclass(frozen=True)
class Published:
    """One of the paper's tables of winners, row by row."""

    table: int
    models: str
    tolerance: float
    """A number within this share of the paper's is reproduced."""
    least_seeds: int
    parameters: dict[str, tuple[Any, ...]]
    scores: dict[str, tuple[float, ...]]

    @property
    def configs(self) -> dict[str, Config]:
        return {
            label: {name: row[column] for name, row in self.parameters.items()} for column, label in enumerate(COLUMNS)
        }

    def score(self, label: str, metric: str) -> float:
        return self.scores[metric][COLUMNS.index(label)]


FOREST_SPACE_SIZE = 1.446e6
FORESTS = Published(
    table=2,
    models="forest",
    tolerance=0.05,
    least_seeds=3,
    parameters={
        "num_blocks": (3, 5, 5, 2),
        "block_length": (48, 60, 60, 12),
        "n_trees": (60, 24, 40, 10),
        "max_features": ("log2", "log2", "log2", "auto"),
        "max_depth": (None, None, None, None),
        "min_split": (2, 6, 6, 2),
    },
    scores={
        "cv_mse": (8.810, 8.755, 9.180, 9.789),
        "test_mse": (7.639, 7.786, 7.786, 8.842),
        "test_mae": (2.041, 2.062, 2.062, 2.223),
    },
)
MLPS = Published(
    table=4,
    models="MLP",
    tolerance=0.15,
    least_seeds=1,
    parameters={
        "num_blocks": (10, 7, 6, 9),
        "block_length": (16, 24, 24, 16),
        "hidden_1": (128, 128, 512, 512),
        "activation_1": ("tanh", "relu", "relu", "sigmoid"),
        "keep_1": (1.0, 1.0, 1.0, 1.0),
        "hidden_2": (512, 256, 64, 512),
        "activation_2": ("relu", "sigmoid", "tanh", "sigmoid"),
        "keep_2": (1.0, 1.0, 1.0, 1.0),
        "activation_3": ("selu", "selu", "selu", "selu"),
        "batch_size": (4, 8, 8, 24),
        "learning_rate": (0.05, 0.05, 0.01, 0.008),
        "decay": (1e-5, 1e-4, 1e-6, 1e-6),
        "momentum": (0.7, 0.9, 0.8, 0.0),
    },
    scores={
        "cv_mse": (14.582, 13.599, 16.725, 26.851),
        "test_mse": (13.412, 14.708, 17.993, 28.512),
        "test_mae": (2.837, 2.942, 3.318, 4.138),
    },
)
