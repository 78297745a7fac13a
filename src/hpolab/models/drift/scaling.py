"""Put summaries on one scale, so that a freak run cannot dominate."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MAX_FEATURES = 500
_QUANTILES = {"ranks": np.linspace(0, 1, 101), "clipped": np.array([0.05, 0.95]), "whole": np.array([0.0, 1.0])}
Kind = Literal["ranks", "clipped", "whole"]


@dataclass(frozen=True)
class Scaling:
    """Each feature is mapped piecewise linearly to mean 0 and variance 1, and a missing one to 0.

    ``ranks`` evens out its distribution, ``clipped`` cuts off the outer 5%, and ``whole`` keeps its range.
    """

    names: list[str]
    knots: NDArray[Any]
    heights: NDArray[Any]

    @classmethod
    def fit(cls, summaries: pd.DataFrame, target: NDArray[np.float64], kind: Kind) -> Self:
        """Of too many features, those are kept that go most with ``target``."""
        found = []
        for name, column in summaries.items():
            known = column.notna().to_numpy()
            x = column.to_numpy(float)[known]
            knots = np.quantile(x, _QUANTILES[kind]) if len(x) > 3 else np.zeros(1)
            if np.ptp(knots) > 1e-6 * np.abs(knots).max():
                heights = (np.searchsorted(knots, knots) + np.searchsorted(knots, knots, "right")) / 2  # Ties share.
                mapped = np.interp(x, knots, heights)
                if mapped.std() > 0.02 * np.ptp(heights):
                    relevance = abs((mapped - mapped.mean()) @ target[known]) / mapped.std()
                    found.append((relevance, str(name), knots, (heights - mapped.mean()) / mapped.std()))
        found = sorted(found, key=lambda one: -one[0])[:MAX_FEATURES]
        return cls([one[1] for one in found], *(np.array([one[part] for one in found]) for part in (2, 3)))

    def apply(self, summaries: pd.DataFrame) -> NDArray[np.float64]:
        columns = map(np.interp, summaries[self.names].to_numpy(float).T, self.knots, self.heights, strict=True)
        return np.asarray(np.nan_to_num(list(columns))).reshape(-1, len(summaries)).T
