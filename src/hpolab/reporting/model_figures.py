"""Pictures of the data and of the models: blocks, a MARS fit, and importance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from ConfigSpace import ConfigurationSpace
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from hpolab.datasets.runs import Runs
from hpolab.models.blocks import block_starts
from hpolab.optimizers.space import Space
from hpolab.reporting.style import NEUTRAL, colour, panels


def run_in_blocks(runs: Runs, channels: Sequence[str], num_blocks: int, block_length: int) -> Figure:
    """The run of median length."""
    run = int(np.argsort(runs.lengths, kind="stable")[len(runs) // 2])
    readings = runs.readings(run, channels)
    starts = block_starts(runs.lengths[[run]], num_blocks, block_length)[0]
    figure, rows = panels(rows=len(channels), height=1.1 * len(channels) + 0.6, sharex=True)
    for axes, channel in zip(rows, channels, strict=True):
        sns.lineplot(readings[channel], color="black", linewidth=1, ax=axes)
        axes.set_title(channel, loc="left", size=8, pad=2)
        axes.set_ylabel("")
        for start in starts:
            axes.axvspan(start, start + block_length - 1, color=colour("gp"), alpha=0.18, linewidth=0)
    rows[-1].set_xlabel("Time step")
    figure.supylabel("Reading (the challenge's scaled units)", size=10)
    return figure


def mars_fit(trials: pd.DataFrame, space: ConfigurationSpace, label: str) -> Figure:
    """The surrogate of a search over two real hyper-parameters, fitted to ``trials``: a map, and two cuts."""
    from hpolab.optimizers.pysot import surrogate

    checked, trials = Space(space), trials[trials["value"].notna()]
    points = np.array([checked.vector(config) for config in trials[list(space)].to_dict("records")])  # type: ignore[arg-type]
    model = surrogate(np.zeros(2), np.ones(2))
    model.add_points(points, trials["value"].to_numpy())
    unit, best = np.linspace(0, 1, 120), points[trials["value"].argmin()]
    ticks = [[dimension.value(x) for x in unit] for dimension in checked.dimensions]
    scales = ["log" if dimension.parameter.log else "linear" for dimension in checked.dimensions]
    first, second = checked.by_name
    figure, (plane, *cuts) = panels(3, height=3.0, width_ratios=[1.35, 1, 1])
    surface = model.predict(np.stack(np.meshgrid(unit, unit), axis=-1).reshape(-1, 2)).reshape(len(unit), -1)
    shading = {"cmap": "cividis", "norm": Normalize(trials["value"].min(), trials["value"].max())}
    figure.colorbar(plane.pcolormesh(*ticks, surface, **shading), label=label)
    plane.scatter(trials[first], trials[second], c=trials["value"], edgecolors="white", s=22, clip_on=False, **shading)
    plane.set(xscale=scales[0], yscale=scales[1], xlabel=first, ylabel=second)
    for column, (axes, parameter) in enumerate(zip(cuts, checked.by_name, strict=True)):
        line = np.tile(best, (len(unit), 1))
        line[:, column] = unit
        sns.scatterplot(trials, x=parameter, y="value", color=NEUTRAL, s=14, ax=axes)
        axes.plot(ticks[column], model.predict(line), color=colour("mars"), linewidth=2)
        axes.set(xscale=scales[column], ylabel=label)
    return figure


def importance(forward: pd.DataFrame, anova: pd.DataFrame, path: pd.DataFrame, label: str) -> Figure:
    figure, (left, middle, right) = panels(3, height=1.5 + 0.22 * len(forward))
    sns.barplot(forward, x="rmse", y="parameter", color=NEUTRAL, ax=left)
    left.set(title="Forward selection", xlabel="RMSE once added", ylabel="")
    sns.barplot(anova.assign(share=100 * anova["share"]), x="share", y="parameter", color=NEUTRAL, ax=middle)
    middle.set(title="Functional ANOVA", xlabel="Share of main effects (%)", ylabel="")
    right.plot(path["value"].replace(np.inf, np.nan), path["parameter"], "o-", color=NEUTRAL)
    right.set(title="Ablation path", xlabel=label, ylim=(len(path) - 0.5, -0.5))
    return figure
