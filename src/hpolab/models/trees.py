"""scikit-learn's forests and boosted trees as plain arrays, which predict without it and are saved without code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BATCH_VALUES = 2**18


class _Nodes(NamedTuple):
    """Of one tree, with children numbered within it."""

    is_leaf: Array
    left: Array
    right: Array
    features: Array
    thresholds: Array
    gaps_go_left: Array
    values: Array


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees, one tree after another. A prediction is ``offset`` plus a leaf's values from each."""

    roots: Array
    children: Array
    """Nodes × (left, right). A leaf has −1 for both."""
    features: Array
    thresholds: Array
    gaps_go_left: Array
    values: Array
    """Nodes × outputs."""
    offset: Array
    single_precision: bool
    """Whether features are rounded to it before they are compared, as in scikit-learn's forests."""

    def __post_init__(self) -> None:
        inner = np.flatnonzero(self.children[:, 0] >= 0)
        if (self.children[inner] <= inner[:, None]).any():
            raise ValueError("A node's children must come after it, so that every path ends.")

    @classmethod
    def of_forest(cls, forest: Any) -> Self:
        """Of fitted random or extra trees. The outputs are a regressor's targets, or a classifier's probabilities."""
        trees = [
            _Nodes(
                tree.children_left < 0,
                tree.children_left,
                tree.children_right,
                tree.feature,
                tree.threshold,
                tree.missing_go_to_left,
                tree.value.reshape(tree.node_count, -1) / len(forest.estimators_),
            )
            for tree in (estimator.tree_ for estimator in forest.estimators_)
        ]
        return cls._joined(trees, np.zeros(trees[0].values.shape[1]), single_precision=True)

    @classmethod
    def of_boosting(cls, boosting: Any) -> Self:
        """Of fitted histogram gradient boosting on numeric features. The outputs are its raw scores.

        Those are the predictions under squared error, one log-odds for two classes, and a logit each for more.
        """
        offset = np.ravel(boosting._baseline_prediction)
        trees = [
            _Nodes(
                nodes["is_leaf"].astype(bool),
                nodes["left"],
                nodes["right"],
                nodes["feature_idx"],
                nodes["num_threshold"],
                nodes["missing_go_to_left"],
                np.outer(nodes["value"], np.arange(len(offset)) == output),
            )
            for iteration in boosting._predictors
            for output, nodes in enumerate(predictor.nodes for predictor in iteration)
        ]
        return cls._joined(trees, offset, single_precision=False)

    @classmethod
    def _joined(cls, trees: Sequence[_Nodes], offset: Array, single_precision: bool) -> Self:
        sizes = np.array([len(tree.is_leaf) for tree in trees])
        roots = np.cumsum(sizes) - sizes
        nodes = _Nodes(*map(np.concatenate, zip(*trees, strict=True)))
        children = np.column_stack([nodes.left, nodes.right]) + np.repeat(roots, sizes)[:, None]
        children[nodes.is_leaf] = -1
        return cls(
            roots=roots,
            children=children.astype(np.int32),
            features=nodes.features.astype(np.int32),
            thresholds=nodes.thresholds,
            gaps_go_left=nodes.gaps_go_left.astype(bool),
            values=nodes.values,
            offset=offset,
            single_precision=single_precision,
        )

    def predict(self, features: Array) -> Array:
        """An array of rows × outputs."""
        features = np.asarray(features, np.float32 if self.single_precision else None)
        predictions = np.empty((len(features), len(self.offset)))
        batch = max(1, BATCH_VALUES // (len(self.roots) * len(self.offset)))
        for start in range(0, len(features), batch):
            rows = slice(start, start + batch)
            predictions[rows] = self.offset + self.values[self._leaves(features[rows])].sum(axis=1)
        return predictions

    def _leaves(self, features: Array) -> Array:
        """Rows × trees. All rows descend all trees together, a level at a time."""
        leaves = np.tile(self.roots, len(features))
        walking = np.flatnonzero(self.children[leaves, 0] >= 0)
        while len(walking):
            nodes = leaves[walking]
            readings = features[walking // len(self.roots), self.features[nodes]]
            go_left = np.where(np.isnan(readings), self.gaps_go_left[nodes], readings <= self.thresholds[nodes])
            leaves[walking] = nodes = self.children[nodes, np.where(go_left, 0, 1)]
            walking = walking[self.children[nodes, 0] >= 0]
        return leaves.reshape(len(features), -1)
