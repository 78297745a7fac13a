"""Tables of any space, configurations or trials."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from ConfigSpace import ConfigurationSpace

from hpolab.analysis.ablation import as_text
from hpolab.analysis.trials import per_search
from hpolab.optimizers.space import Space
from hpolab.reporting.names import name


def search_space(
    space: ConfigurationSpace, order: Any = None, meanings: Mapping[str, str] | None = None
) -> pd.DataFrame:
    checked = Space(space)
    names = [*(name for name in order or () if name in space), *space]
    ranges = {name: checked.by_name[name].describe() for name in names}
    if checked.size < float("inf"):
        ranges["Configurations"] = f"{checked.size:,.0f}"
    table = pd.DataFrame({"Search range": ranges}).rename_axis("Hyper-parameter")
    return table.assign(Meaning=table.index.map(meanings)) if meanings else table


def configurations(configs: Mapping[str, Mapping[str, Any]], order: Any = None) -> pd.DataFrame:
    """A column per configuration."""

    columns = {name(label): {key: as_text(value) for key, value in config.items()} for label, config in configs.items()}
    table = pd.DataFrame(columns).fillna("").rename_axis("")
    return table.loc[list(dict.fromkeys([*(name for name in order or () if name in table.index), *table.index]))]


def searches(trials: pd.DataFrame) -> pd.DataFrame:
    """Means over each optimizer's searches."""
    titles = {"trials": "Trials", "by_model": "Chosen by the model", "failed": "Failed", "best": "Best value"}
    titles |= {"gap": "Median gap", "train_seconds": "Training (s)", "suggest_seconds": "Suggestion (s)"}
    means = per_search(trials).groupby("optimizer", sort=False).mean()[list(titles)].round(2).convert_dtypes()
    return means.rename(index=name, columns=titles).rename_axis("Optimizer")
