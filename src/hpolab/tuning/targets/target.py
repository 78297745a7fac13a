"""What a kind of target must offer.

Models learn *answers*: an array of runs × outputs, which is a standardised number, or a 1 in the column of a run's
class. They are searched for and blended by the squared error of their outputs. A target says what answers are, and
turns outputs back into predictions, errors and figures.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from hpolab.datasets.runs import Runs
from hpolab.tuning.shape import Array


class Blended(NamedTuple):
    outputs: Array
    disagreement: Array
    """For each run, the standard deviation of the members' outputs."""

    def take(self, index: Any) -> "Blended":
        return Blended(self.outputs[index], self.disagreement[index])


class Widening(NamedTuple):
    """How much less is known of each run than of those that were scored: a factor on the error, and a further error."""

    factor: Array | float = 1.0
    further: Array | float = 0.0
    """In the units of the outputs."""


@dataclass(frozen=True)
class Target(ABC):
    """It is saved with the model, so its fields are plain numbers, words and arrays."""

    name: str

    metric: ClassVar[str]
    """The error that is reported."""
    search_metric: ClassVar[str]
    families: ClassVar[tuple[str, ...] | None] = None
    """The families of models to choose among. ``None`` is all that have defaults for the job."""
    noun: ClassVar[str] = "runs"
    """What is held out."""
    of_whole_runs: ClassVar[bool] = True
    """Whether each example is a run of its own. Only then are channels shuffled, lots sought and a model's age told."""

    @abstractmethod
    def describe(self, labels: Array) -> str:
        """Words that complete "200 runs are used, with …"."""

    @abstractmethod
    def answers(self, labels: Array) -> Array: ...

    def weights(self, labels: Array) -> Array:
        """Of each run, in learning and in the error. Their mean is 1."""
        return np.ones(len(labels))

    def strata(self, labels: Array) -> Array:
        """A number for each run. Every split leaves some runs of each number to learn from."""
        return np.zeros(len(labels), int)

    def is_skewed(self, labels: Array) -> bool:
        """Whether to try models of :meth:`to_logarithm` too."""
        return False

    def to_logarithm(self, answers: Array) -> Array:
        return answers

    def from_logarithm(self, outputs: Array) -> Array:
        return outputs

    def sharpness(self, outputs: Array, labels: Array) -> float:
        """The argument of :meth:`sharpened` that suits one model's out-of-fold outputs."""
        return 1.0

    def sharpened(self, outputs: Array, sharpness: float) -> Array:
        """One model's outputs, on a scale on which they can be averaged with any other's."""
        return outputs

    def search_value(self, outputs: Array, labels: Array) -> float:
        """The root of the mean squared error of sharpened outputs."""
        squares = np.square(outputs - self.answers(labels)).sum(axis=1)
        return float(np.sqrt(np.average(squares, weights=self.weights(labels))))

    @abstractmethod
    def calibrated(self, blended: Blended, labels: Array, groups: Array) -> Self:
        """With intervals or probabilities that fit these out-of-fold predictions. A run may be scored repeatedly.

        ``groups`` has a number for each prediction. Predictions with different numbers count as independent.
        """

    @abstractmethod
    def predictions(self, outputs: Array) -> Array:
        """As labels."""

    @abstractmethod
    def columns(self, blended: Blended, widening: Widening) -> pd.DataFrame:
        """What ``predict`` prints, from ``prediction`` on."""

    @abstractmethod
    def losses(self, predictions: Array, labels: Array) -> Array:
        """One for each run."""

    def of_mean_loss(self, loss: Any) -> Any:
        """The error, from the weighted mean of :meth:`losses`."""
        return loss

    def error(self, predictions: Array, labels: Array) -> float:
        return float(self.of_mean_loss(np.average(self.losses(predictions, labels), weights=self.weights(labels))))

    @abstractmethod
    def baselines(self, runs: Runs, labels: Array, known: Array, asked: Array) -> dict[str, Array]:
        """Predictions for the rows ``asked`` that need no readings. A model is of use only if it beats the first."""

    def typical(self, runs: Runs) -> Array:
        """The rows of the training runs with which a new run is compared, to tell whether it is unlike them."""
        return np.arange(len(runs))

    def cautious(self, runs: Runs, widening: Widening, warnings: list[str]) -> tuple[Widening, list[str]]:
        """Add this target's own doubts about new runs to those that arise from their readings."""
        return widening, warnings

    def findings(self, columns: pd.DataFrame, labels: Array) -> list[str]:
        """Like the next two, this is given the :meth:`columns` of the held-out runs."""
        return []

    def tables(self, columns: pd.DataFrame, labels: Array, runs: Runs) -> Iterator[tuple[str, pd.DataFrame, str]]:
        """Each with a name and a caption."""
        yield from ()

    @abstractmethod
    def figures(self, columns: pd.DataFrame, labels: Array, runs: Runs) -> Iterator[tuple[str, Any, str]]:
        """Each with a name and a caption. The first is named ``predicted``."""
