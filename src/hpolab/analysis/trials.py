"""Views of the tidy table of trials."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

STUDY = ["optimizer", "seed"]


def with_best_so_far(trials: pd.DataFrame) -> pd.DataFrame:
    """Adds ``evaluations`` (counted from 1), ``best``, and ``improves`` where a trial set a new best."""
    studies = [trials[column] for column in STUDY]
    best = trials["value"].groupby(studies).cummin().groupby(studies).ffill()
    improves = best.notna() & (best != best.groupby(studies).shift())
    return trials.assign(evaluations=trials["trial"] + 1, best=best, improves=improves)


def winners(trials: pd.DataFrame) -> pd.DataFrame:
    """The best trial of each search."""
    return trials.loc[trials.groupby(STUDY, sort=False)["value"].idxmin()]


def config_of(trials: pd.DataFrame, row: Any, names: Iterable[str]) -> dict[str, Any]:
    """Without the hyper-parameters that were inactive, which the table has as NaN."""
    cells = trials.loc[[row], [name for name in names if name in trials]].to_dict("records")[0]
    return {str(name): value for name, value in cells.items() if value is None or pd.notna(value)}


def best_config(trials: pd.DataFrame, names: Iterable[str]) -> dict[str, Any]:
    return config_of(trials, trials["value"].idxmin(), names)


def best_seed(trials: pd.DataFrame) -> int:
    """The seed of the search that found the best value."""
    return int(trials["seed"].iloc[trials["value"].argmin()])


def best_configs(trials: pd.DataFrame, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Each optimizer's best configuration, over all its searches."""
    return {str(label): best_config(part, names) for label, part in trials.groupby("optimizer", sort=False)}


def per_search(trials: pd.DataFrame) -> pd.DataFrame:
    """A row per search: its best value, its times, and the median gap between its trials and the best so far."""
    trials = with_best_so_far(trials)
    gap = (trials["value"] - trials["best"]).fillna(float("inf"))
    trials = trials.assign(
        gap=gap,
        model_gap=gap.where(trials["origin"] == "model"),
        by_model=trials["origin"] == "model",
        failed=trials["status"] == "failed",
    )
    searches = trials.groupby(STUDY, sort=False).agg(
        best=("value", "min"),
        gap=("gap", "median"),
        model_gap=("model_gap", "median"),
        train_seconds=("train_seconds", "sum"),
        suggest_seconds=("suggest_seconds", "sum"),
        trials=("trial", "size"),
        by_model=("by_model", "sum"),
        failed=("failed", "sum"),
    )
    return searches.assign(seconds=searches["train_seconds"] + searches["suggest_seconds"])
