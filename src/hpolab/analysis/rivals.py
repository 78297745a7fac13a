"""Which of some optimizers does best on one objective: tables of trials in, tables of estimates out."""

from itertools import combinations

import pandas as pd

from hpolab.analysis import statistics
from hpolab.analysis.trials import STUDY
from hpolab.analysis.verdicts import comparison


def losses(trials: pd.DataFrame, maximize: bool) -> pd.DataFrame:
    """The same table with a ``value`` that is to be minimised, and that only a trial trained to its end has."""
    values = trials["value"].where(trials["status"] == "ok")
    return trials.assign(value=-values if maximize else values)


def best_values(trials: pd.DataFrame, maximize: bool) -> pd.DataFrame:
    """A row per seed, and a column per optimizer, the best on average first."""
    best = losses(trials, maximize).groupby(STUDY, sort=False)["value"].min().unstack(STUDY[0])
    ordered = best[best.mean().sort_values(kind="stable").index]
    return -ordered if maximize else ordered


def summary(trials: pd.DataFrame, maximize: bool) -> pd.DataFrame:
    best = best_values(trials, maximize)
    means = pd.DataFrame([statistics.mean(best[label]) for label in best], best.columns)
    spent = trials.assign(failed=trials["status"] == "failed").groupby(STUDY[0])
    per_search = spent[["train_seconds", "suggest_seconds", "failed"]].sum() / len(best)
    return means.rename(columns={"value": "mean"}).assign(median=best.median()).join(per_search)


def verdicts(trials: pd.DataFrame, maximize: bool) -> pd.DataFrame:
    """``lead`` is how much better the first one's best value is, on average over the same seeds."""
    best, rows = best_values(trials, maximize), []
    for first, second in combinations(best.columns, 2):
        higher, lower = (first, second) if maximize else (second, first)
        lead = statistics.difference(best[higher], best[lower])
        rows.append((first, second, *lead, comparison("", "", lead, "").verdict))
    return pd.DataFrame(rows, columns=["optimizer", "better_than", "lead", "low", "high", "verdict"])
