"""The families of models that a search chooses among. A new one is a file here, and a line in ``FAMILIES``."""

from hpolab.tuning.families import (
    block_forest,
    block_mlp,
    boosting,
    drift,
    extra_trees,
    gaussian_process,
    life,
    relevance,
    ridge,
)
from hpolab.tuning.families.family import Family

FAMILIES: dict[str, Family] = {
    "ridge": ridge.Ridge(),
    "gp": gaussian_process.GaussianProcess(),
    "gp_correlation": relevance.ByCorrelation(),
    "gp_likelihood": relevance.ByLikelihood(),
    "trees": extra_trees.ExtraTrees(),
    "boosting": boosting.Boosting(),
    "drift": drift.DriftModel(),
    "forest": block_forest.Forest(),
    "mlp": block_mlp.Mlp(),
    "life_forest_share": life.LifeForest(learns_share=True),
    "life_forest_time": life.LifeForest(learns_share=False),
    "life_boosting_share": life.LifeBoosting(learns_share=True),
    "life_boosting_time": life.LifeBoosting(learns_share=False),
}
