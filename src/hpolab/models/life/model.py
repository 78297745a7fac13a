"""Trees that predict a unit's life left from the features of its record."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hpolab.datasets.runs import Runs
from hpolab.models.life.features import YOUTH, LifeFeatures
from hpolab.models.life.lives import Array, whole_lives
from hpolab.models.trees import Trees

LARGEST_SHARE = 0.99
LATE_CHANCE, LATE_STARTS, MAX_LATE_STARTS_PER_UNIT = 0.3, 150, 8


@dataclass(frozen=True)
class Examples:
    """What a model learns from. Models of several kinds can share it."""

    features: LifeFeatures
    table: Array
    ages: Array
    life_left: Array
    horizon: float | None

    @classmethod
    def of(cls, snapshots: Runs, horizon: float | None = None) -> Self:
        """The longest of each unit's snapshots must end in its failure."""
        lives, units = whole_lives(snapshots)
        features = LifeFeatures.fit(lives, horizon)
        runs, chosen = snapshots, np.arange(len(snapshots))
        if features.birth is not None:
            runs, chosen = _with_late_starts(snapshots, units, lives)
        left = lives.end_times[units[chosen]] - runs.end_times
        return cls(features, features.transform(runs), features.ages(runs), left, horizon)


def _with_late_starts(snapshots: Runs, units: Array, lives: Runs) -> tuple[Runs, Array]:
    """The snapshots, then some of them again without their first readings; and the snapshot that each run is from.

    From those a model learns to judge a unit whose record starts in mid-life, and so gives no healthy baseline.
    """
    rng = np.random.default_rng(0)
    n_starts = min(-(-LATE_STARTS // len(lives)), MAX_LATE_STARTS_PER_UNIT)
    starts = rng.integers(lives.lengths[:, None], size=(len(lives), n_starts))
    skipped = starts[units, rng.integers(n_starts, size=len(units))]
    late = np.flatnonzero((skipped < snapshots.lengths) & (rng.random(len(units)) < LATE_CHANCE))
    chosen, skipped = np.append(np.arange(len(units)), late), np.append(np.zeros_like(units), skipped[late])
    runs = snapshots[chosen]
    return replace(runs, starts=runs.starts + skipped, lengths=runs.lengths - skipped), chosen


@dataclass(frozen=True)
class LifeModel:
    features: LifeFeatures
    trees: Trees
    learns_share: bool
    """Whether the trees give the share of the unit's life that is left, rather than the time.

    That suits units which age alike but at different rates, and reaches lives longer than any in training.
    """
    horizon: float | None

    @classmethod
    def fit(cls, examples: Examples, learner: Any, learns_share: bool) -> Self:
        """``learner`` is one of scikit-learn's forests, or its histogram gradient boosting."""
        left, life = examples.life_left, examples.features.usual_life
        if learns_share:
            learner.fit(examples.table, left / (left + examples.ages + YOUTH * life))
        else:
            learner.fit(examples.table, np.minimum(left, examples.horizon or np.inf) / life)
        trees = Trees.of_forest(learner) if hasattr(learner, "estimators_") else Trees.of_boosting(learner)
        return cls(examples.features, trees, learns_share, examples.horizon)

    def predict(self, runs: Runs) -> Array:
        """The life left at each run's last reading, in the units of its times."""
        outputs, life = self.trees.predict(self.features.transform(runs))[:, 0], self.features.usual_life
        if self.learns_share:
            share = np.minimum(outputs, LARGEST_SHARE)
            left = (self.features.ages(runs) + YOUTH * life) * share / (1 - share)
        else:
            left = outputs * life
        return np.asarray(np.clip(left, 0, self.horizon))
