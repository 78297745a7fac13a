"""Pictures of the landscape, and of searches on it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from hpolab.analysis.regret import curves
from hpolab.experiments.cheung.figures import MSE
from hpolab.experiments.landscape.table import Landscape
from hpolab.optimizers.space import Config
from hpolab.reporting.names import name
from hpolab.reporting.style import NEUTRAL, colour, panels, value_axis


def overview(landscape: Landscape, marked: Mapping[str, Config]) -> Figure:
    """All forests by cost and error, and the best forest for each way of cutting blocks."""
    values, seconds = landscape.scores["validation_mse"], landscape.scores["train_seconds"]
    figure, (left, right) = panels(2, height=3.6, width_ratios=[1.5, 1])
    edges = [np.geomspace(scores.min(), scores.max(), 120) for scores in (seconds, values)]
    counts = np.histogram2d(seconds.ravel(), values.ravel(), edges)[0].T
    shades = sns.blend_palette(["#dddddd", "#444444"], as_cmap=True)
    figure.colorbar(left.pcolormesh(*edges, counts, norm="log", cmap=shades)).ax.set_title("Forests", size=9)
    for (label, config), marker in zip(marked.items(), "*osD^", strict=False):
        found = landscape.look_up(config)
        look = {"color": colour(label), "markeredgecolor": "white", "markersize": 16 if marker == "*" else 6}
        left.plot(found["train_seconds"], found["value"], marker, label=name(label), **look)
    left.set(xscale="log", xlabel="Training time (s, modelled)", ylabel=f"Validation {MSE}")
    value_axis(left, values.min(), values.max())
    left.set_ylim(bottom=0.8 * values.min())
    figure.legend(loc="outside upper left", ncols=len(marked), columnspacing=1, handletextpad=0)
    best = pd.DataFrame(values.min(axis=(2, 3, 4, 5)), landscape.axes["num_blocks"], landscape.axes["block_length"])
    sns.heatmap(best, annot=True, fmt=".2f", cmap="cividis", cbar=False, ax=right)
    right.set(xlabel="block_length", ylabel="num_blocks", title="Best validation MSE")
    return figure


def agreement(both: pd.DataFrame) -> Figure:
    figure, pair = panels(2)
    for axes, column, title in zip(pair, ["value", "train_seconds"], [f"Validation {MSE}", "CPU seconds"], strict=True):
        ends = both[column].min(), both[column].max()
        axes.plot(ends, ends, color="black", linewidth=0.8)
        sns.scatterplot(both, x=column, y=f"{column}_table", color=NEUTRAL, ax=axes)
        axes.set(xscale="log", yscale="log", title=title, xlabel="Trained the ordinary way", ylabel="In the table")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_locator=NullLocator())
    return figure


def regret(trials: pd.DataFrame) -> Figure:
    """Of trials with their regret. The scale is linear near zero, so that the optimum itself has a place."""
    figure, pair = panels(rows=2, height=6.4, sharey=True)
    titles = {"evaluations": "Trials", "seconds": "Seconds of training (modelled) and of suggestion (measured)"}
    top = 4 * trials.loc[trials["evaluations"] == min(10, trials["evaluations"].max()), "regret"].median()
    for axes, (clock, title) in zip(pair, titles.items(), strict=True):
        for optimizer, curve in curves(trials, clock).items():
            curve, shade = curve.clip(upper=2 * top), colour(optimizer)
            axes.step(curve.index, curve["value"], where="post", color=shade, linewidth=1.6, label=name(optimizer))
            axes.fill_between(
                curve.index, curve["low"], curve["high"], step="post", color=shade, alpha=0.1, linewidth=0
            )
        axes.set_yscale("symlog", linthresh=0.1, linscale=0.5)
        axes.set_yticks([0, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20])
        axes.yaxis.set_major_formatter("{x:g}")
        axes.set(xlabel=title, ylabel=f"Regret in {MSE}", ylim=(-0.005, top))
    pair[1].set(xscale="log", xlim=(10, None))
    pair[0].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
