"""What a kind of features must offer."""

from collections.abc import Callable
from typing import Any, NamedTuple

from hpolab.datasets.runs import Runs
from hpolab.tuning.shape import Shape

MAX_CELLS = 6e7
"""Runs times features, of one kind."""


class Kind(NamedTuple):
    description: str
    fit: Callable[[Runs, Shape, int], Any]
    """From runs and a seed, and never from labels, to a dataclass of arrays that has ``transform(runs)``."""
    width: Callable[[Shape], int]
    """About how many features a run has."""
    seconds_per_run: Callable[[Shape], float]
    least_length: int = 1
    """Of the usual run. Shorter runs do not get these features."""
