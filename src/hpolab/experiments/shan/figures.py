"""Shan's Figures 2 and 3, and a picture of a MARS fit."""

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from hpolab.analysis.trials import config_of, per_search
from hpolab.optimizers.space import Space
from hpolab.reporting import scales
from hpolab.reporting.style import NEUTRAL, colour, explain, panels
from hpolab.reporting.trial_figures import dot_rows, key


def best_error_statistics(trials: pd.DataFrame, label: str) -> Figure:
    """The best error of every search, from which the paper's four statistics come, and the two times of a search."""
    searches = per_search(trials).groupby("optimizer", sort=False)
    figure, (errors, times) = panels(2, height=1.3 + 0.45 * searches.ngroups, sharey=True)
    best = {str(optimizer): values.to_numpy() for optimizer, values in searches["best"]}
    dot_rows(errors, best)
    every = np.concatenate(list(best.values()))
    scales.stretch(errors.xaxis, every.min(), every.max(), max(np.median(every) - every.min(), np.ptp(every) / 300), 5)
    errors.set(title="Best error of each search", xlabel=label)
    explain(figure, "In the first panel, each dot is a search, and the stroke is their mean.")
    seconds = searches[["train_seconds", "suggest_seconds"]].mean().clip(lower=0.001)
    looks = {"train_seconds": {"marker": "s", "markerfacecolor": "none"}, "suggest_seconds": {"marker": "D"}}
    for place, (optimizer, row) in enumerate(seconds.iterrows()):
        for column, look in looks.items():
            times.plot(row[column], place, color=colour(str(optimizer)), markersize=6, **look)
            is_larger = row[column] == row.max()
            side = {"xytext": (7, 0), "ha": "left"} if is_larger else {"xytext": (-7, 0), "ha": "right"}
            text = f"{row[column]:.0f}" if row[column] >= 10 else f"{row[column]:.2g}"
            times.annotate(text, (row[column], place), textcoords="offset points", va="center", **side)
    room = (seconds.max().max() / seconds.min().min()) ** 0.3 * 1.5
    times.set(xscale="log", xlim=(seconds.min().min() / room**1.3, seconds.max().max() * room))
    times.set(title="Mean time of a search", xlabel="CPU seconds")
    titles = ["Time spent training", "Time spent suggesting"]
    key(times, {title: look | {"linestyle": ""} for title, look in zip(titles, looks.values(), strict=True)})
    return figure


def mars_fit(trials: pd.DataFrame, space: ConfigurationSpace, label: str) -> Figure:
    """The surrogate of a search over two real hyper-parameters, fitted to ``trials``: a map, and two slices."""
    from hpolab.optimizers.pysot import surrogate

    checked, trials = Space(space), trials[trials["value"].notna()]
    points = np.array([checked.vector(config_of(trials, row, space)) for row in trials.index])
    model = surrogate(np.zeros(2), np.ones(2))
    model.add_points(points, trials["value"].to_numpy())
    unit, best = np.linspace(0, 1, 120), points[trials["value"].argmin()]
    ticks = [[dimension.value(x) for x in unit] for dimension in checked.dimensions]
    kinds = ["log" if dimension.parameter.log else "linear" for dimension in checked.dimensions]
    first, second = checked.by_name
    figure, (plane, *slices) = panels(3, height=3.0, width_ratios=[1.15, 1, 1])
    surface = model.predict(np.stack(np.meshgrid(unit, unit), axis=-1).reshape(-1, 2)).reshape(len(unit), -1)
    shading = {"cmap": "Blues", "norm": Normalize(trials["value"].min(), trials["value"].max())}
    figure.colorbar(plane.pcolormesh(*ticks, surface, **shading)).ax.set_title("%")
    plane.scatter(trials[first], trials[second], s=12, color="white", edgecolors="black", linewidths=0.6)
    plane.set(xscale=kinds[0], yscale=kinds[1], xlabel=first, ylabel=second, title="The surrogate")
    for column, (axes, parameter) in enumerate(zip(slices, checked.by_name, strict=True)):
        line = np.tile(best, (len(unit), 1))
        line[:, column] = unit
        axes.scatter(trials[parameter], trials["value"], color=NEUTRAL, s=10, alpha=0.6, linewidths=0)
        axes.plot(ticks[column], model.predict(line), color=colour("mars"), linewidth=2)
        axes.set(xscale=kinds[column], xlabel=parameter, ylabel=label, title=f"Slice along {parameter}")
    return figure
