"""One full forest stands for all the smaller ones: its first trees, pruned to a depth and to a size of node.

A pruned tree has the distribution of a tree grown with those limits. It is not that very tree, because
scikit-learn draws each node's features from one stream of random numbers, in the order of the nodes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpolab.models.blocks import Blocks

SCAN_WEIGHT = 10
"""Splitting n rows costs n (log₂ n + 10): a sort and a scan. The 10 is fitted to timings at six depths."""


class Pruning:
    """Every pair of a ``max_depth`` and a ``min_samples_split``. These are the first two axes of each result."""

    def __init__(self, max_depths: Sequence[int | None], min_splits: Sequence[int]) -> None:
        self._depths = np.array([np.iinfo(np.int32).max if depth is None else depth for depth in max_depths])
        self._splits = np.array(min_splits)

    def predict(self, tree: Any, blocks: Blocks) -> NDArray[np.float64]:
        """The value of the first node on each block's path that the limits would have made a leaf."""
        paths = tree.tree_.decision_path(blocks)
        nodes, roots = paths.indices, paths.indptr[:-1]
        divides = (tree.tree_.n_node_samples[nodes] >= self._splits[:, None]) & (tree.tree_.children_left[nodes] >= 0)
        steps = np.minimum(np.add.reduceat(divides, roots, axis=1, dtype=np.int64), self._depths[:, None, None])
        return np.asarray(tree.tree_.value[nodes[roots + steps], 0, 0])

    def work(self, tree: Any) -> NDArray[np.float64]:
        """In proportion to the time that it takes to grow each pruned tree."""
        divides = tree.tree_.children_left >= 0
        rows, levels = tree.tree_.n_node_samples[divides], tree.tree_.compute_node_depths()[divides]
        cost = rows * (np.log2(rows) + SCAN_WEIGHT)
        return np.asarray(((levels <= self._depths[:, None]) * cost) @ (rows >= self._splits[:, None]).T)
