"""Score a whole family of the landscape from one full forest."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpolab.datasets.phm import Phm
from hpolab.experiments.landscape.pruning import Pruning
from hpolab.models.blocks import to_blocks
from hpolab.models.forest import BlockForest
from hpolab.versions import versioned


@versioned("family of forests", 1)
def score_family(
    phm: Phm, family: Mapping[str, Any], axes: Mapping[str, tuple[Any, ...]], seed: int
) -> dict[str, NDArray[np.float64]]:
    """Each score by ``n_trees``, ``max_depth`` and ``min_split``.

    A forest's seconds are the time to cut the blocks, and the full forest's time in proportion to the work.
    """
    training, block_shape = phm.split("training"), (family["num_blocks"], family["block_length"])
    start = time.process_time()
    to_blocks(training.runs, *block_shape)
    cutting = time.process_time() - start
    trees = BlockForest(**family, n_trees=max(axes["n_trees"]), random_state=seed).fit(*training).forest_.estimators_
    growing = time.process_time() - start - 2 * cutting
    pruning, counts = Pruning(axes["max_depth"], axes["min_split"]), np.array(axes["n_trees"])

    def errors(split: str) -> NDArray[np.float64]:
        runs, labels = phm.split(split)
        blocks = to_blocks(runs, *block_shape)
        by_block = (pruning.predict(tree, blocks) for tree in trees)
        by_tree = [values.reshape(*values.shape[:2], len(runs), -1).mean(axis=-1) for values in by_block]
        return np.asarray(np.cumsum(by_tree, axis=0)[counts - 1] / counts[:, None, None, None] - labels)

    validation, test = errors("validation"), errors("test")
    work = np.cumsum([pruning.work(tree) for tree in trees], axis=0)[counts - 1]
    return {
        "validation_mse": np.mean(validation**2, axis=-1),
        "test_mse": np.mean(test**2, axis=-1),
        "test_mae": np.mean(np.abs(test), axis=-1),
        "train_seconds": cutting + growing * work / work.max(),
    }
