"""The papers' tables, with our results."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from ConfigSpace import ConfigurationSpace

from hpolab.analysis import statistics
from hpolab.analysis.trials import per_search
from hpolab.experiments import cheung
from hpolab.experiments.cheung.paper import Published
from hpolab.optimizers.space import Space
from hpolab.reporting.names import name


def search_space(space: ConfigurationSpace, order: Any = None) -> pd.DataFrame:
    checked = Space(space)
    names = [*(name for name in order or () if name in space), *space]
    ranges = {name: checked.by_name[name].describe() for name in names}
    if checked.size < float("inf"):
        ranges["Configurations"] = f"{checked.size:,.0f}"
    return pd.DataFrame({"Search range": ranges}).rename_axis("Hyper-parameter")


def configurations(configs: Mapping[str, Mapping[str, Any]], order: Any = None) -> pd.DataFrame:
    """A column per configuration."""

    def text(value: Any) -> str:
        return f"{value:.4g}" if isinstance(value, float) else str(value)

    columns = {name(label): {key: text(value) for key, value in config.items()} for label, config in configs.items()}
    table = pd.DataFrame(columns).fillna("").rename_axis("")
    return table.loc[list(dict.fromkeys([*(name for name in order or () if name in table.index), *table.index]))]


def _score_rows(scores: pd.DataFrame, cv: pd.DataFrame | None) -> dict[str, dict[str, str]]:
    sources = {"Validation MSE": (scores, "value"), "Train CV-MSE": (cv, "value")}
    sources |= {"Test MSE": (scores, "test_mse"), "Test MAE": (scores, "test_mae")}
    rows = {}
    for title, (source, column) in sources.items():
        if source is not None:
            means = {
                name(str(label)): statistics.mean(own) for label, own in source.groupby("label", sort=False)[column]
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


def tested_winners(
    configs: Mapping[str, Mapping[str, Any]], trials: pd.DataFrame, tested: pd.DataFrame | None
) -> pd.DataFrame:
    """A row per method: its best configuration, with its error in the search and on the test images."""
    table = configurations(configs).T.rename_axis(index="Method", columns=None)
    table["Error in the search (%)"] = trials.groupby("optimizer")["value"].min().rename(name)
    if tested is not None:
        table["Test error (%)"] = tested.set_index("label")["value"].rename(name)
    return table


def paper_and_ours(paper: Published, scores: pd.DataFrame, cv: pd.DataFrame | None) -> pd.DataFrame:
    """The paper's Table 2 or 4, with our score under each of its own."""
    ours = _score_rows(scores, cv)
    rows = {"Validation MSE, ours": ours["Validation MSE"]}
    for metric, title in cheung.METRICS.items():
        rows[f"{title}, paper"] = {name(label): f"{paper.score(label, metric):.3f}" for label in cheung.COLUMNS}
        rows[f"{title}, ours"] = ours.get(title, {name(label): "not run" for label in cheung.COLUMNS})
    table = configurations(paper.configs)
    return pd.concat([table, pd.DataFrame(rows).T[table.columns]])


def searches(trials: pd.DataFrame) -> pd.DataFrame:
    """Means over each optimizer's searches."""
    titles = {"trials": "Trials", "by_model": "Chosen by the model", "failed": "Failed", "best": "Best value"}
    titles |= {"gap": "Median gap", "train_seconds": "Training (s)", "suggest_seconds": "Suggestion (s)"}
    means = per_search(trials).groupby("optimizer", sort=False).mean()[list(titles)].round(2).convert_dtypes()
    return means.rename(index=name, columns=titles).rename_axis("Optimizer")


def near_best(trials: pd.DataFrame, parameter: str, margin: float) -> pd.DataFrame:
    """Mean errors of the distinct trials within ``margin`` of the best value, for each level of ``parameter``."""
    near = trials[trials["value"] <= (1 + margin) * trials["value"].min()].drop_duplicates(["value", "test_mse"])
    columns = {"Trials": ("value", "size"), "Validation MSE": ("value", "mean"), "Test MSE": ("test_mse", "mean")}
    return pd.DataFrame(near.groupby(parameter).agg(**columns))
