"""A random forest on blocks."""

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestRegressor

from hpolab.models.blocks import BlockRegressor, Blocks
from hpolab.versions import versioned


@versioned("block forest", 1)
class BlockForest(BlockRegressor):
    """The parameters are Table 1's, and the defaults are the paper's Human configuration.

    ``max_features="auto"`` means all features, as it did in the scikit-learn of the paper's day.
    """

    def __init__(
        self,
        num_blocks: int = 2,
        block_length: int = 12,
        n_trees: int = 10,
        max_features: str | float = "auto",
        max_depth: int | None = None,
        min_split: int = 2,
        random_state: int | None = None,
    ) -> None:
        self.num_blocks = num_blocks
        self.block_length = block_length
        self.n_trees = n_trees
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_split = min_split
        self.random_state = random_state

    def _fit_blocks(self, blocks: Blocks, labels: NDArray[np.float64]) -> None:
        self.forest_ = RandomForestRegressor(
            n_estimators=self.n_trees,
            max_features=1.0 if self.max_features == "auto" else self.max_features,
            max_depth=self.max_depth,
            min_samples_split=self.min_split,
            random_state=self.random_state,
        ).fit(blocks, labels)

    def _predict_blocks(self, blocks: Blocks) -> NDArray[np.float64]:
        return np.asarray(self.forest_.predict(blocks))
