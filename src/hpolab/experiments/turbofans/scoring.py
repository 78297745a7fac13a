"""Predict each test engine's life left at its last cycle, and measure the errors."""

from typing import Any

import numpy as np
import pandas as pd

from hpolab.analysis import statistics
from hpolab.analysis.statistics import Estimate
from hpolab.datasets.cmapss import Fleet
from hpolab.tuning.model import Model
from hpolab.versions import versioned

COLUMNS = ["prediction", "lower_90", "upper_90"]


@versioned("turbofan scores", 3)
def at_last_cycle(model: Model, fleet: Fleet, horizon: float | None) -> dict[str, Any]:
    """The RMSE against labels capped at ``horizon``, and a list per column with an entry for each test engine.

    Its version also stands for the model of remaining life, which the notebook's objective trains.
    """
    predicted = model.predict(fleet.test, say=lambda note: None).sort_values("unit")
    errors = predicted["prediction"] - np.minimum(fleet.life_left, horizon or np.inf)
    lists = {name: predicted[name].round(3).tolist() for name in COLUMNS}
    return {"value": float(np.sqrt(np.mean(errors**2))), "life_left": fleet.life_left.tolist(), **lists}


def per_engine(scores: pd.DataFrame, horizon: float) -> pd.DataFrame:
    """From a row per model and fleet to a row per test engine of each, with its label ``capped`` too."""
    lists = ["life_left", *COLUMNS]
    engines = scores[["variant", "fleet", *lists]].explode(lists).astype(dict.fromkeys(lists, float))
    engines.insert(2, "unit", engines.groupby(level=0).cumcount() + 1)
    return engines.assign(capped=engines["life_left"].clip(upper=horizon)).reset_index(drop=True)


def rmse(engines: pd.DataFrame, labels: str = "capped") -> Estimate:
    """With a bootstrap's interval over the test engines. Of several fleets, it is the mean of their RMSEs."""
    squares = (engines["prediction"] - engines[labels]) ** 2
    return _over_fleets(engines, squares.to_numpy(), np.zeros(len(engines)))


def rmse_gain(before: pd.DataFrame, after: pd.DataFrame) -> Estimate:
    """How much lower the RMSE is ``after``, on the same engines."""
    first, second = (((one["prediction"] - one["capped"]) ** 2).to_numpy() for one in (before, after))
    return _over_fleets(before, first, second)


def _over_fleets(engines: pd.DataFrame, squares: Any, subtracted: Any) -> Estimate:
    fleets, names = pd.factorize(engines["fleet"])

    def mean_difference(squares: Any, subtracted: Any, fleets: Any, axis: int) -> Any:
        def of(values: Any, fleet: int) -> Any:
            return np.sqrt(np.mean(values, axis, where=fleets == fleet))

        return np.mean([of(squares, fleet) - of(subtracted, fleet) for fleet in range(len(names))], axis=0)

    return statistics.paired(mean_difference, squares, subtracted, fleets)


def covered(engines: pd.DataFrame) -> "pd.Series[bool]":
    return engines["capped"].between(engines["lower_90"], engines["upper_90"])
