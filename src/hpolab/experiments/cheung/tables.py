"""Cheung et al.'s tables of winners, with our results."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from hpolab.analysis import statistics
from hpolab.experiments.cheung.paper import COLUMNS, METRICS, Published
from hpolab.reporting.names import name
from hpolab.reporting.tables import configurations


def _score_rows(scores: pd.DataFrame, cv: pd.DataFrame | None) -> dict[str, dict[str, str]]:
    sources = {"Validation MSE": (scores, "value"), "Train CV-MSE": (cv, "value")}
    sources |= {"Test MSE": (scores, "test_mse"), "Test MAE": (scores, "test_mae")}
    rows = {}
    for title, (source, column) in sources.items():
        if source is not None:
            means = {
                name(str(label)): statistics.mean(seeds) for label, seeds in source.groupby("label", sort=False)[column]
            }
            rows[title] = {
                label: f"{mean.value:.3f}" + (f" ± {mean.high - mean.value:.3f}" if mean.interval() else "")
                for label, mean in means.items()
            }
    return rows


def winners(
    paper: Published, configs: Mapping[str, Mapping[str, Any]], scores: pd.DataFrame, cv: pd.DataFrame | None
) -> pd.DataFrame:
    """Table 2 or 4, for the winners of our own searches."""
    return pd.concat([configurations(configs, paper.parameters), pd.DataFrame(_score_rows(scores, cv)).T]).fillna("")


def paper_and_ours(paper: Published, scores: pd.DataFrame, cv: pd.DataFrame | None) -> pd.DataFrame:
    """The paper's Table 2 or 4, with our score under each of its own."""
    ours = _score_rows(scores, cv)
    rows = {"Validation MSE, ours": ours["Validation MSE"]}
    for metric, title in METRICS.items():
        rows[f"{title}, paper"] = {name(label): f"{paper.score(label, metric):.3f}" for label in COLUMNS}
        rows[f"{title}, ours"] = ours.get(title, {name(label): "not run" for label in COLUMNS})
    table = configurations(paper.configs)
    return pd.concat([table, pd.DataFrame(rows).T[table.columns]])


def near_best(trials: pd.DataFrame, parameter: str, margin: float) -> pd.DataFrame:
    """Mean errors of the distinct trials within ``margin`` of the best value, for each level of ``parameter``."""
    near = trials[trials["value"] <= (1 + margin) * trials["value"].min()].drop_duplicates(["value", "test_mse"])
    columns = {"Trials": ("value", "size"), "Validation MSE": ("value", "mean"), "Test MSE": ("test_mse", "mean")}
    return pd.DataFrame(near.groupby(parameter).agg(**columns))
