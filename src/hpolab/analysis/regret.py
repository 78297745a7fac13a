"""How far above the known optimum searches are, as they go on."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hpolab.analysis import statistics
from hpolab.analysis.trials import STUDY, with_best_so_far

TIMES = 150
"""Points on a curve against seconds."""


def with_regret(trials: pd.DataFrame, optimum: float) -> pd.DataFrame:
    """Adds ``regret``, and ``seconds``: those of training and suggestion, up to the end of that trial."""
    trials = with_best_so_far(trials)
    seconds = (trials["train_seconds"] + trials["suggest_seconds"]).groupby([trials[name] for name in STUDY]).cumsum()
    return trials.assign(regret=trials["best"] - optimum, seconds=seconds)


def regret_at(trials: pd.DataFrame, clock: str, moments: ArrayLike) -> pd.DataFrame:
    """A row per search, and a column per moment of ``clock``. Before a search's first result, it is infinite."""
    rows = {
        study: np.append(np.inf, part["regret"].fillna(np.inf))[np.searchsorted(part[clock], moments, side="right")]
        for study, part in trials.groupby(STUDY, sort=False)
    }
    return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows, names=STUDY), np.asarray(moments))


def curves(trials: pd.DataFrame, clock: str) -> dict[str, pd.DataFrame]:
    """Per optimizer: the median regret with its interval, until half of its searches have ended."""
    found = {}
    for optimizer, part in trials.groupby(STUDY[0], sort=False):
        end = part.groupby(STUDY[1])[clock].max().median()
        moments = np.arange(1, end + 1) if clock == "evaluations" else np.geomspace(part[clock].min(), end, TIMES)
        regrets = regret_at(part, clock, moments)
        found[str(optimizer)] = pd.DataFrame([statistics.median(column) for column in regrets.T.to_numpy()], moments)
    return found
