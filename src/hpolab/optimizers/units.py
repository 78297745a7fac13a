"""Bring an objective's values to the size that a library's fixed tolerances were chosen for."""

from collections.abc import Collection
from typing import NamedTuple, Self

SAMPLE = 10
"""The first so many distinct values decide on the units."""
LEAST_SPREAD, MOST_SPREAD, MOST_SPREADS_FROM_ZERO = 1e-3, 1e4, 1e3
LIMIT = 1e30
"""SMAC's forest works in single precision, and squares must not overflow."""


class Units(NamedTuple):
    offset: float = 0.0
    scale: float = 1.0

    @classmethod
    def of(cls, distinct: Collection[float]) -> Self:
        """Ordinary values stay as they are, so that the published methods see what their authors' did."""
        ordered = sorted(distinct)
        least = ordered[0]
        if len(ordered) == 1:
            return cls() if abs(least) <= MOST_SPREAD else cls(least)
        spread = min(ordered[len(ordered) // 2] - least, 1e308)  # Up to the median, which no diverged trial moves.
        if LEAST_SPREAD <= spread <= MOST_SPREAD and abs(least) <= MOST_SPREADS_FROM_ZERO * spread:
            return cls()
        return cls(least, spread)

    def convert(self, value: float) -> float:
        return min(max((value - self.offset) / self.scale, -LIMIT), LIMIT)
