"""A class for each run, predicted with its probability.

Every class counts equally, however rare: in learning, in the choice of the class to predict, and in the error.
Only the probability takes account of how common the classes were in training.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from hpolab.datasets.runs import Runs
from hpolab.errors import InputError
from hpolab.tuning.shape import Array
from hpolab.tuning.targets.target import Blended, Target, Widening

MAX_CLASSES, MIN_MEAN_RUNS, NAMED_CLASSES = 200, 2, 8
LEAST_PROBABILITY = 1e-6


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _best_factor(logits: Array, answers: Array, weights: Array, n_independent: int, offsets: Any = 0.0) -> float:
    """The factor on ``logits`` with the least log loss, found by bisecting the loss's slope.

    As in Platt's scaling, the answers are softened by one imagined error, so a few right answers prove no certainty.
    """
    softened = (answers * n_independent + 1 / answers.shape[1]) / (n_independent + 1)
    low, high = 1e-2, 1e2
    for _ in range(10):
        middle = (low * high) ** 0.5
        slope = weights @ ((softmax(middle * logits + offsets) - softened) * logits).sum(axis=1)
        low, high = (low, middle) if slope > 0 else (middle, high)
    return float((low * high) ** 0.5)


@dataclass(frozen=True)
class Classes(Target):
    classes: list[str]
    """In sorted order."""
    shares: Array
    """Of the training runs."""
    confidence: float = 1.0
    """The power that calibrates the blend's probabilities."""
    kind: Literal["classes"] = "classes"

    metric, search_metric = "balanced error", "root Brier score"

    @classmethod
    def of(cls, name: str, labels: Array) -> Self:
        classes, counts = np.unique(labels, return_counts=True)
        if len(classes) > min(MAX_CLASSES, len(labels) / MIN_MEAN_RUNS):
            raise InputError(
                f"{name} is taken as classes, but its {len(labels):,} labels have {len(classes):,} different values, "
                f"such as {str(classes[0])!r}. There may be up to {MAX_CLASSES} classes, with at least {MIN_MEAN_RUNS} "
                "runs each on average. To predict a number, give numbers as labels, and leave out --classes."
            )
        return cls(name, classes.tolist(), counts / len(labels))

    def describe(self, labels: Array) -> str:
        counts = pd.Series(labels).value_counts()
        named = [f"{name} {count:,}" for name, count in counts.items()]
        shown = named if len(named) <= NAMED_CLASSES else [*named[: NAMED_CLASSES - 1], "…", named[-1]]
        return f"{len(counts)} classes of {self.name} ({', '.join(shown)})"

    def strata(self, labels: Array) -> Array:
        return np.searchsorted(self.classes, labels)

    def answers(self, labels: Array) -> Array:
        return np.asarray(np.eye(len(self.classes))[self.strata(labels)])

    def weights(self, labels: Array) -> Array:
        _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
        return np.asarray((len(labels) / len(counts) / counts)[classes])

    def sharpness(self, outputs: Array, labels: Array) -> float:
        return _best_factor(outputs, self.answers(labels), self.weights(labels), len(labels))

    def sharpened(self, outputs: Array, sharpness: float) -> Array:
        return softmax(sharpness * outputs)

    def calibrated(self, blended: Blended, labels: Array, groups: Array) -> Self:
        logits, weights = np.log(blended.outputs + LEAST_PROBABILITY), np.ones(len(labels))
        n_independent = round((len(np.unique(groups)) * len(labels)) ** 0.5)
        confidence = _best_factor(logits, self.answers(labels), weights, n_independent, np.log(self.shares))
        return replace(self, confidence=confidence)

    def predictions(self, outputs: Array) -> Array:
        return np.asarray(np.array(self.classes)[outputs.argmax(axis=1)])

    def columns(self, blended: Blended, widening: Widening) -> pd.DataFrame:
        """For a run unlike the training runs, the probabilities move towards the classes' shares."""
        logits = self.confidence * np.log(blended.outputs + LEAST_PROBABILITY) / np.reshape(widening.factor, (-1, 1))
        probabilities = softmax(logits + np.log(self.shares))
        chosen = np.take_along_axis(probabilities, blended.outputs.argmax(axis=1)[:, None], axis=1)[:, 0]
        return pd.DataFrame({"prediction": self.predictions(blended.outputs), "probability": chosen})

    def as_given(self, predictions: "pd.Series[str]") -> "pd.Series[Any]":
        """Classes that are all whole numbers, or true and false, come back as such."""
        if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name) for name in self.classes):
            return predictions.astype(int)
        return (
            predictions.str.lower() == "true"
            if sorted(map(str.lower, self.classes)) == ["false", "true"]
            else predictions
        )

    def losses(self, predictions: Array, labels: Array) -> Array:
        return np.asarray(predictions != labels, float)

    def baselines(self, runs: Runs, labels: Array, known: Array, asked: Array) -> dict[str, Array]:
        return {"Predict the commonest class": np.full(len(asked), pd.Series(labels[known]).mode()[0])}

    def findings(self, columns: pd.DataFrame, labels: Array) -> list[str]:
        predictions = columns["prediction"].to_numpy()
        sentences = [
            f"Its balanced accuracy, the share of each class that it gets right, averaged over the classes, is "
            f"{1 - self.error(predictions, labels):.1%}. It is right on {np.mean(predictions == labels):.1%} of these "
            f"runs, and gave its predictions a mean probability of {columns['probability'].mean():.1%}."
        ]
        if unscored := sorted(set(self.classes) - set(labels)):
            sentences.append(
                f"These classes have no held-out run, so they are learnt but not scored: {', '.join(unscored)}."
            )
        return sentences

    def tables(self, columns: pd.DataFrame, labels: Array, runs: Runs) -> Iterator[tuple[str, pd.DataFrame, str]]:
        right = columns["prediction"] == labels
        bands = pd.cut(columns["probability"], [0, 0.5, 0.7, 0.9, 1], labels=["0–50%", "50–70%", "70–90%", "90–100%"])
        table = pd.DataFrame(
            {
                "Runs": right.groupby(bands).size(),
                "Mean probability": columns["probability"].groupby(bands).mean().map("{:.0%}".format),
                "Right": right.groupby(bands).mean().map("{:.0%}".format),
            }
        )
        yield (
            "calibration",
            table.rename_axis("Probability"),
            "Are the probabilities true? Held-out runs by the probability of the predicted class. If they are, the "
            "last two columns agree.",
        )

    def figures(self, columns: pd.DataFrame, labels: Array, runs: Runs) -> Iterator[tuple[str, Any, str]]:
        from hpolab.reporting import prediction_figures  # Predicting needs no Matplotlib.

        counts = (self.answers(labels).T @ self.answers(columns["prediction"].to_numpy(str))).astype(int)
        yield (
            "predicted",
            prediction_figures.confusion_matrix(counts, self.classes, self.name),
            "Confusion matrix. Each cell counts the held-out runs of a row's class that were predicted as a column's, "
            "and is shaded by their share of the row.",
        )
