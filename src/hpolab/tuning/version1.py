"""Models of format version 1, which have one predictor and a fixed interval. They predict as they always did."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field

from hpolab.datasets.runs import Runs
from hpolab.datasets.sensor_files.reader import Schema
from hpolab.models.drift.fitted import Drift
from hpolab.tuning.features import Features
from hpolab.tuning.members import BATCH_RUNS
from hpolab.tuning.predictors import Network, OnBlocks
from hpolab.tuning.shape import Array


class Version1(Schema):
    model_config = ConfigDict(arbitrary_types_allowed=True, frozen=True)

    predictor: Drift | OnBlocks
    interval_factor: Annotated[float, Field(ge=0, allow_inf_nan=False)]

    @classmethod
    def migrated(cls, model: dict[str, Any]) -> Self:
        predictor = model["predictor"]
        for member in predictor.get("members", ()):
            member["extra_variance"] = member.pop("doubt")
            for term in member["process"]["terms"]:
                term["separate"] = term.pop("own")
        if "members" not in predictor:
            predictor["of_block"] = _joined(predictor["trees"]) if "trees" in predictor else dict(predictor)
        migrated = cls.model_validate(model)
        if any(array.shape != shape for array, shape in _expected_shapes(migrated.predictor, len(migrated.channels))):
            raise ValueError("its arrays do not fit together")
        return migrated

    def columns(self, runs: Runs) -> pd.DataFrame:
        """The model kept no ranges of its training runs, so it has nothing to warn of."""
        if isinstance(self.predictor, Drift):
            predictions, scales = self.predictor.predict(runs)
        else:
            batches = np.array_split(np.arange(len(runs)), -(-len(runs) // BATCH_RUNS))
            predictions = np.vstack([self.predictor.predict(Features(runs, {}), rows) for rows in batches])[:, 0]
            scales = np.ones(len(runs))
        half = self.interval_factor * scales
        columns = {"prediction": predictions, "lower_90": predictions - half, "upper_90": predictions + half}
        return pd.DataFrame(columns).assign(warning="")


def _expected_shapes(predictor: Drift | OnBlocks, n_channels: int) -> Iterator[tuple[Array, tuple[int, ...]]]:
    """Of the arrays whose wrong shape or contents a trial prediction could miss, as NumPy broadcasts them."""
    if isinstance(predictor, Drift):
        n_recipes = len(predictor.recipes.combinations) + 1
        for member in predictor.members:
            n_runs = len(member.known.inputs)
            yield from ((array, (n_runs,)) for array in (predictor.labels, member.known.recipes, member.extra_variance))
            yield member.scaling.heights, (len(member.scaling.names), *member.scaling.knots.shape[1:])
            for term in member.process.terms:
                yield from [
                    (term.shared, (n_recipes,)),
                    (term.separate, (n_recipes,)),
                    (term.lengths, (len(term.columns),)),
                ]
    elif isinstance(network := predictor.of_block, Network):
        sizes = [predictor.block_length * n_channels, len(network.weights[2]), len(network.weights[4]), 1]
        shapes = [shape for inputs, outputs in pairwise(sizes) for shape in ((inputs, outputs), (outputs,))]
        yield from zip(network.weights, shapes, strict=True)
        yield from [(network.input_scaling, (2, sizes[0])), (network.target_scaling, (2, 1))]
    else:
        trees = network
        yield trees.features[trees.features < predictor.block_length * n_channels], (len(trees.values),)
        yield trees.thresholds, (len(trees.values),)


def _joined(trees: list[dict[str, Any]]) -> dict[str, Any]:
    """A list of trees, as the fields of ``Trees``."""
    sizes = np.array([len(tree["values"]) for tree in trees])
    roots = np.cumsum(sizes) - sizes
    joined = {name: np.concatenate([tree[name].T for tree in trees]) for name in trees[0]}
    if any(tree["children"].max() >= size for tree, size in zip(trees, sizes, strict=True)):
        raise ValueError("a tree leads out of itself")
    return joined | {
        "roots": roots,
        "children": np.where(joined["children"] < 0, -1, joined["children"] + np.repeat(roots, sizes)[:, None]),
        "gaps_go_left": np.ones(sizes.sum(), bool),
        "values": joined["values"][:, None] / len(trees),
        "offset": np.zeros(1),
        "single_precision": True,
    }
