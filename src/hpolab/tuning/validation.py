"""Fit a model to some runs and predict others: in the search, and for the report."""

import threading
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hpolab.errors import SearchError
from hpolab.optimizers.space import Config
from hpolab.tuning import candidates
from hpolab.tuning.families.family import Lesson
from hpolab.tuning.features import LearningFeatures
from hpolab.tuning.members import Member
from hpolab.tuning.problem import Problem
from hpolab.tuning.shape import Array, Fold
from hpolab.versions import versioned

DECIMALS = 6


class Stop(threading.Event):
    """Asks the threads of this process to give up. Other processes are killed instead, so a copy is never set."""

    def __reduce__(self) -> Any:
        return Stop, ()


def fit(config: Config, seed: int, problem: Problem, features: LearningFeatures, rows: Array, seconds: float) -> Member:
    target, labels = problem.target, problem.labels[rows]
    lesson = Lesson(features, rows, target.answers(labels), target.weights(labels), target, seed, seconds)
    return candidates.fit(config, lesson)


def as_stored(outputs: Array) -> Array:
    return np.asarray(np.round(outputs.astype(float), DECIMALS).ravel())


@versioned("tuning", 3)
@dataclass(frozen=True)
class Validation:
    """An objective: the error over ``folds``, with the out-of-fold outputs. It reads the labels of no other runs.

    Its version stands for all that a trial's outcome rests on: the families, the features and the targets.
    """

    problem: Problem
    features: LearningFeatures
    folds: list[Fold]
    seconds: float
    """For each fit."""
    stop: Stop = field(default_factory=Stop)

    def __fingerprint__(self) -> Any:
        return Validation, self.problem, self.features.identity(), [list(fold) for fold in self.folds], self.seconds

    def __call__(self, config: Config, seed: int) -> dict[str, Any]:
        target, scored = self.problem.target, np.concatenate([fold.scored for fold in self.folds])
        if kind := candidates.kind_of(config):
            self.features.prepare(kind, np.concatenate([scored, self.folds[0].fitted]))
        parts, began = [], time.perf_counter()
        for fold in self.folds:
            if self.stop.is_set():
                raise SearchError("the search has ended")
            member = fit(config, seed, self.problem, self.features, fold.fitted, self.seconds)
            parts.append(member.outputs(target, self.features, fold.scored))
        outputs, labels = np.concatenate(parts), self.problem.labels[scored]
        sharpness = target.sharpness(outputs, labels)
        return {
            "value": target.search_value(target.sharpened(outputs, sharpness), labels),
            "outputs": as_stored(outputs),
            "sharpness": sharpness,
            "fit_seconds": time.perf_counter() - began,
        }
