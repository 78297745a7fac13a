"""Kinds of run, which get their own mean and their own weights."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

MAX_RECIPES, MIN_RUNS = 6, 8


@dataclass(frozen=True)
class Recipes:
    """A recipe is a combination of the tags in ``columns``. The last number stands for any that was not seen."""

    columns: list[int]
    combinations: NDArray[Any]
    mean: float
    effects: list[tuple[int, float, float]]
    """A tag's column, one of its levels, and what that adds to the mean."""

    @classmethod
    def fit(cls, tags: NDArray[np.float64], labels: NDArray[np.float64]) -> Self:
        """Tags join, the one with the fewest levels first, while the recipes stay few and well filled."""
        columns: list[int] = []
        combinations = np.empty((1, 0))
        for column in np.argsort([len(np.unique(tag)) for tag in tags.T], kind="stable").tolist():
            found, counts = np.unique(tags[:, [*columns, column]], axis=0, return_counts=True)
            common = counts >= MIN_RUNS
            if len(combinations) < common.sum() <= MAX_RECIPES and counts[common].sum() > 0.9 * len(tags):
                columns, combinations = [*columns, column], found[common]
        levels = [(c, float(level)) for c, tag in zip(columns, combinations.T, strict=True) for level in np.unique(tag)]
        design = np.array([tags[:, column] == level for column, level in levels], dtype=float).reshape(-1, len(tags))
        effects = np.linalg.lstsq(design.T, labels - labels.mean())[0].tolist() if levels else []
        return cls(columns, combinations, float(labels.mean()), [(*a, b) for a, b in zip(levels, effects, strict=True)])

    def numbers(self, tags: NDArray[np.float64]) -> NDArray[np.int64]:
        matches = (tags[:, None, self.columns] == self.combinations).all(axis=2)
        return np.asarray(np.where(matches.any(axis=1), matches.argmax(axis=1), len(self.combinations)))

    def means(self, tags: NDArray[np.float64]) -> NDArray[np.float64]:
        added = sum(effect * (tags[:, column] == level) for column, level, effect in self.effects)
        return np.asarray(np.full(len(tags), self.mean) + added)
