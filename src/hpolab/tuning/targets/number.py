"""A number for each run, predicted with a 90% interval."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from hpolab.datasets.runs import Runs
from hpolab.tuning.shape import Array
from hpolab.tuning.targets.target import Blended, Target, Widening

COVERAGE = 0.9
NORMAL_HALF_WIDTH = 1.645
"""Of a 90% interval, in standard deviations."""


def conformal_quantile(sizes: Array, n_independent: int) -> float:
    """The size that a further one stays within, 90% of the time. The fewer the sizes, the higher it lies among them."""
    level = math.ceil(COVERAGE * (n_independent + 1)) / n_independent
    return float(np.quantile(sizes, min(level, 1), method="inverted_cdf") * max(level, 1))


@dataclass(frozen=True)
class Number(Target):
    mean: float
    deviation: float
    usual_error: float = 1.0
    """In deviations. With the members' disagreement about a run, it gives the scale of that run's error."""
    interval_factor: float = NORMAL_HALF_WIDTH
    """The half-width of an interval, in those scales."""
    kind: Literal["number"] = "number"

    metric = search_metric = "RMSE"

    @classmethod
    def of(cls, name: str, labels: Array) -> Self:
        return cls(name, float(labels.mean()), float(labels.std()))

    def describe(self, labels: Array) -> str:
        return f"{self.name} from {labels.min():.4g} to {labels.max():.4g}"

    def answers(self, labels: Array) -> Array:
        return np.asarray((labels[:, None] - self.mean) / self.deviation)

    def is_skewed(self, labels: Array) -> bool:
        skewness = np.mean(((labels - labels.mean()) / labels.std()) ** 3)
        return bool(labels.min() > 0 and labels.max() > 3 * labels.min() and skewness > 0.7)

    def to_logarithm(self, answers: Array) -> Array:
        return np.asarray(np.log(np.maximum(1 + answers * self.deviation / self.mean, 1e-6)))

    def from_logarithm(self, outputs: Array) -> Array:
        return np.asarray(np.expm1(np.minimum(outputs, 50)) * self.mean / self.deviation)

    def search_value(self, outputs: Array, labels: Array) -> float:
        return self.deviation * super().search_value(outputs, labels)

    def calibrated(self, blended: Blended, labels: Array, groups: Array) -> Self:
        sizes = np.abs(blended.outputs - self.answers(labels))[:, 0]
        usual = max(float(np.median(sizes)), 1e-9)
        # Runs of one group err alike, but not wholly so: they count as somewhat more than one.
        n_independent = round(math.sqrt(len(np.unique(groups)) * len(np.unique(np.c_[groups, labels], axis=0))))
        factor = conformal_quantile(sizes / np.hypot(usual, blended.disagreement), max(n_independent, 9))
        return replace(self, usual_error=usual, interval_factor=factor)

    def predictions(self, outputs: Array) -> Array:
        return np.asarray(self.mean + self.deviation * outputs[:, 0])

    def columns(self, blended: Blended, widening: Widening) -> pd.DataFrame:
        predictions = self.predictions(blended.outputs)
        familiar = self.interval_factor * np.hypot(self.usual_error, blended.disagreement)
        half = self.deviation * (familiar * widening.factor + widening.further)
        return pd.DataFrame({"prediction": predictions, "lower_90": predictions - half, "upper_90": predictions + half})

    def losses(self, predictions: Array, labels: Array) -> Array:
        return np.asarray(np.square(predictions - labels))

    def of_mean_loss(self, loss: Any) -> Any:
        return np.sqrt(loss)

    def baselines(self, runs: Runs, labels: Array, known: Array, asked: Array) -> dict[str, Array]:
        mean = labels[known].mean()
        return {
            "Predict the mean": np.full(len(asked), mean),
            "The previous run's label": np.append(mean, labels)[asked],
        }

    def findings(self, columns: pd.DataFrame, labels: Array) -> list[str]:
        inside = (columns["lower_90"] <= labels) & (labels <= columns["upper_90"])
        return [
            f"Its mean absolute error is {np.abs(columns['prediction'] - labels).mean():.4g}. Its 90% intervals hold "
            f"{inside.mean():.0%} of the held-out labels, when they are sized without those and not widened."
        ]

    def figures(self, columns: pd.DataFrame, labels: Array, runs: Runs) -> Iterator[tuple[str, Any, str]]:
        from hpolab.reporting import prediction_figures  # Predicting needs no Matplotlib.

        predicted = columns["prediction"]
        yield (
            "predicted",
            prediction_figures.predicted_against_measured(
                predicted, labels, columns["upper_90"] - predicted, self.name
            ),
            "Predicted against measured. Each dot is a held-out run.",
        )
