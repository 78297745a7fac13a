"""Predict as a factory must: each run as it ends, from only the labels that have arrived."""

from collections.abc import Sequence

import numpy as np
from sklearn.base import clone

from hpolab.datasets.runs import Runs
from hpolab.models.drift.process import Array
from hpolab.models.drift.regressor import DriftRegressor


def stream(
    model: DriftRegressor, runs: Runs, labels: Array, start: float, delays: Sequence[float], refit_every: float
) -> Array:
    """A row of predictions per delay, NaN for the runs that end by ``start``.

    A label arrives a delay after its run has ended, and counts from then on. The model's weights and scalings are
    learnt anew at ``start`` and every ``refit_every``, from the labels that have arrived under the longest delay.
    """
    order = np.argsort(runs.end_times, kind="stable")
    ends, predictions = runs.end_times[order], np.full((len(delays), len(runs)), np.nan)
    for now in np.arange(start, ends[-1], refit_every):
        learnt, first, last = np.searchsorted(ends, [now - max(delays), now, now + refit_every], "right")
        if first < last:
            fitted = clone(model).fit(runs[order[:learnt]], labels[order[:learnt]])
            coming, ending = order[learnt:last], ends[learnt:last]
            arrived = np.searchsorted(ending, ending - np.array(delays)[:, None], "left")
            in_turn = fitted.drift_.predict_in_turn(runs[coming], labels[coming], arrived)
            predictions[:, order[first:last]] = in_turn[:, first - learnt :]
    return predictions
