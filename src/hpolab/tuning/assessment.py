"""Score a configuration: within the search, and at the end on the runs that the search never saw."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import cross_val_score

from hpolab.datasets.runs import Runs
from hpolab.models.drift.process import Array
from hpolab.optimizers.space import Config
from hpolab.tuning.candidates import build
from hpolab.tuning.predictors import Predictor, freeze
from hpolab.tuning.problem import Problem
from hpolab.tuning.splits import Folds, Split

COVERAGE = 0.9
SHUFFLED_RUNS, BATCH_CELLS = 3000, 4e7


def rmse(errors: Any, axis: int = -1) -> Any:
    return np.sqrt(np.mean(np.square(errors), axis=axis))


def fit(config: Config, seed: int, runs: Runs, labels: Array) -> Predictor:
    return freeze(build(config, seed).fit(runs, labels))


def validate(config: Config, seed: int, runs: Runs, labels: Array, folds: Folds) -> dict[str, float]:
    """The RMSE over ``folds``."""
    scoring = "neg_mean_squared_error"
    scores = cross_val_score(build(config, seed), runs, labels, cv=folds, scoring=scoring, error_score="raise")
    return {"value": float(np.sqrt(np.average(-scores, weights=[len(scored) for _, scored in folds])))}


def assess(config: Config, seed: int, problem: Problem, split: Split) -> dict[str, Any]:
    """Fit to all development runs, and predict the held-out ones. ``config`` may ask for the ``importance``."""
    importance = (config := dict(config)).pop("importance", False)
    predictor = fit(config, seed, problem.runs[split.development], problem.labels[split.development])
    runs, labels = problem.runs[split.held_out], problem.labels[split.held_out]
    predictions, scales = predictor.predict(runs)
    scores = {"value": rmse(predictions - labels), "predictions": predictions, "scales": scales}
    return scores | ({"importance": _importance(predictor, runs, labels, predictions)} if importance else {})


def interval_factor(scores: Any, labels: Array) -> float:
    """Split conformal prediction: this many scales held 90% of the held-out errors."""
    sizes = np.sort(np.abs(scores["predictions"] - labels) / scores["scales"])
    return float(sizes[int(np.ceil(COVERAGE * (len(sizes) + 1))) - 1])


def _importance(predictor: Predictor, runs: Runs, labels: Array, predictions: Array) -> Array:
    """By how much the RMSE rises when each run takes one channel from another run."""
    rng = np.random.default_rng(0)
    count = max(
        min(SHUFFLED_RUNS // len(runs.channels), int(BATCH_CELLS / runs.values.shape[1] ** 2 / runs.lengths.mean())), 10
    )
    chosen = np.resize(rng.permutation(len(runs)), count)
    shuffled = [
        predictor.predict(batch)[0] for batch in _shuffled(runs[chosen].packed(), runs[rng.permutation(chosen)])
    ]
    errors = np.concatenate(shuffled).reshape(-1, count) - labels[chosen]
    return np.asarray(rmse(errors) - rmse((predictions - labels)[chosen]))


def _shuffled(runs: Runs, donors: Runs) -> Iterator[Runs]:
    """A copy of ``runs`` per channel, with that channel stretched from the donors; many copies to a batch."""
    run = runs.run_of_rows()
    rows = donors.starts[run] + (np.arange(len(run)) - runs.starts[run]) * donors.lengths[run] // runs.lengths[run]
    size = max(int(BATCH_CELLS / runs.values.size), 1)
    for first in range(0, len(runs.channels), size):
        channels = range(len(runs.channels))[first : first + size]
        batch = runs[np.tile(np.arange(len(runs)), len(channels))].packed()
        for place, channel in enumerate(channels):
            batch.values[place * len(run) :][: len(run), channel] = donors.values[:, channel][rows.astype(int)]
            if (name := runs.channels[channel]) in runs.keys:  # The drift model reads a run column from the keys.
                batch.keys.loc[batch.keys.index // len(runs) == place, name] = donors.keys[name].to_numpy()
        yield batch
