"""Which hyper-parameters matter in any study: one with conditions, diverged trials, or values of any size."""

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

from hpolab.analysis.importance import functional_anova
from hpolab.optimizers.space import Space

FENCE = 10
"""A value is an outlier if it is so many interquartile ranges worse than the worse quartile."""


def without_outliers(values: "pd.Series[float]", maximize: bool) -> "pd.Series[float]":
    """A diverged trial counts as the worst of the others. Else it alone would decide an axis, or a variance."""
    losses = -values if maximize else values
    low, high = losses.quantile(0.25), losses.quantile(0.75)
    if high > low:
        losses = losses.clip(upper=losses[losses <= high + FENCE * (high - low)].max())
    return -losses if maximize else losses


def importance(
    coordinates: pd.DataFrame, values: "pd.Series[float]", space: Space, maximize: bool
) -> "pd.Series[float]":
    """Shares that add up to 1, or are all 0 if nothing varies. ``coordinates`` has the vectors of some of the trials.

    An inactive hyper-parameter is given a value that it has in another trial, at random, which explains nothing.
    """
    shares = pd.Series(0.0, pd.Index(coordinates.columns, name="parameter"), name="share")
    values = without_outliers(values[coordinates.index], maximize)
    varied = [dimension for dimension in space.dimensions if coordinates[dimension.name].nunique() > 1]
    if varied and values.nunique() > 1:
        generator, halves = np.random.default_rng(0), values / 2  # The range of the whole values might overflow.
        table = pd.DataFrame({"value": (halves - halves.min()) / (halves.max() - halves.min())})
        for dimension in varied:
            column = coordinates[dimension.name]
            filled = np.where(column.isna(), generator.choice(column.dropna(), len(column)), column)
            table[dimension.name] = pd.Series(list(map(dimension.value, filled)), column.index, dtype=object)
        found = functional_anova(table, ConfigurationSpace({d.name: d.parameter for d in varied}))
        shares.update(found.set_index("parameter")["share"])
    return shares.sort_values(ascending=False, kind="stable")
