"""The size of a job, from which features and models are sized and their cost is foreseen."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

Array = NDArray[Any]


class Fold(NamedTuple):
    """Rows of the problem."""

    fitted: Array
    scored: Array


@dataclass(frozen=True)
class Shape:
    n_runs: int
    n_channels: int
    median_length: int
    mean_length: float
    n_outputs: int
    """One for a number, and one per class for classes."""
    chronological: bool
    """Whether all runs share a clock."""
    skewed: bool
    """Whether the labels are positive numbers with a long upper tail, whose logarithm may be easier to learn."""
    seconds: float
    """The processor time for the whole job. Like every foreseen cost, it is in seconds of one recent core."""

    @property
    def classes(self) -> bool:
        return self.n_outputs > 1
