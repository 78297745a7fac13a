"""Shan's Figures 2 and 3, and a picture of a MARS fit."""

import numpy as np
import pandas as pd
import seaborn as sns
from ConfigSpace import ConfigurationSpace
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from hpolab.analysis.trials import per_search
from hpolab.optimizers.space import Space
from hpolab.reporting.names import DEFAULTS, name
from hpolab.reporting.style import NEUTRAL, colour, panels


def best_error_statistics(trials: pd.DataFrame, label: str) -> Figure:
    """The paper's four statistics of the best error, and below them the time of a search.

    A bar that would flatten the others is shortened, and an arrow gives its value.
    """
    searches = per_search(trials).groupby("optimizer", sort=False)
    statistics = searches["best"].agg(["min", "max", "mean", "std"]).fillna(0)
    times = searches[["train_seconds", "suggest_seconds"]].mean()
    figure, (upper, lower) = panels(rows=2, height=5.6)
    width, top = 0.84 / len(statistics), 2 * statistics["max"].median() or 1.0
    for place, optimizer in enumerate(statistics.index):
        look = {
            "color": colour(optimizer),
            "hatch": "///" if optimizer.endswith(DEFAULTS) else None,
            "label": name(optimizer),
        }
        for axes, table in [(upper, statistics), (lower, times)]:
            centres = [column - 0.42 + (place + 0.5) * width for column in range(table.shape[1])]
            values = table.loc[optimizer]
            if axes is upper:
                texts = [f"{value:.2f}" if value <= top else f"↑{value:.0f}" for value in values]
                axes.bar_label(axes.bar(centres, values.clip(upper=top), width, **look), texts, padding=2, size=7)
            else:
                axes.bar_label(axes.bar(centres, values, width, **look), fmt="%.1f", padding=2, size=8)
            axes.margins(y=0.12)
    upper.set_xticks(range(4), ["Min", "Max", "Mean", "Std"])
    upper.set_ylabel(label)
    lower.set_xticks(range(2), ["Training", "Suggestion"])
    lower.set_ylabel("CPU seconds per search")
    figure.legend(
        *upper.get_legend_handles_labels(),
        loc="outside upper center",
        ncols=min(len(statistics), 6),
        columnspacing=1,
    )
    return figure


def mars_fit(trials: pd.DataFrame, space: ConfigurationSpace, label: str) -> Figure:
    """The surrogate of a search over two real hyper-parameters, fitted to ``trials``: a map, and two slices."""
    from hpolab.optimizers.pysot import surrogate

    checked, trials = Space(space), trials[trials["value"].notna()]
    points = np.array([checked.vector(config) for config in trials[list(space)].to_dict("records")])  # type: ignore[arg-type]
    model = surrogate(np.zeros(2), np.ones(2))
    model.add_points(points, trials["value"].to_numpy())
    unit, best = np.linspace(0, 1, 120), points[trials["value"].argmin()]
    ticks = [[dimension.value(x) for x in unit] for dimension in checked.dimensions]
    scales = ["log" if dimension.parameter.log else "linear" for dimension in checked.dimensions]
    first, second = checked.by_name
    figure, (plane, *slices) = panels(3, height=3.0, width_ratios=[1.35, 1, 1])
    surface = model.predict(np.stack(np.meshgrid(unit, unit), axis=-1).reshape(-1, 2)).reshape(len(unit), -1)
    shading = {"cmap": "cividis", "norm": Normalize(trials["value"].min(), trials["value"].max())}
    figure.colorbar(plane.pcolormesh(*ticks, surface, **shading), label=label)
    plane.scatter(trials[first], trials[second], c=trials["value"], edgecolors="white", s=22, clip_on=False, **shading)
    plane.set(xscale=scales[0], yscale=scales[1], xlabel=first, ylabel=second)
    for column, (axes, parameter) in enumerate(zip(slices, checked.by_name, strict=True)):
        line = np.tile(best, (len(unit), 1))
        line[:, column] = unit
        sns.scatterplot(trials, x=parameter, y="value", color=NEUTRAL, s=14, ax=axes)
        axes.plot(ticks[column], model.predict(line), color=colour("mars"), linewidth=2)
        axes.set(xscale=scales[column], ylabel=label)
    return figure
