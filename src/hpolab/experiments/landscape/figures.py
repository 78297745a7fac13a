"""Pictures of the landscape, and of searches on it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from hpolab.analysis.regret import curves
from hpolab.experiments.cheung.figures import MSE
from hpolab.experiments.landscape.table import Landscape
from hpolab.optimizers.space import Config
from hpolab.reporting import scales
from hpolab.reporting.names import name
from hpolab.reporting.style import NEUTRAL, colour, explain, panels
from hpolab.reporting.trial_figures import label_outer, lines_of_optimizers, trials_axis


def overview(landscape: Landscape, marked: Mapping[str, Config]) -> Figure:
    """All forests by cost and error, and the best forest for each way of cutting blocks."""
    values, seconds = landscape.scores["validation_mse"], landscape.scores["train_seconds"]
    figure, (left, right) = panels(2, height=4.2, width_ratios=[1.35, 1])
    low, high = values.min(), values.max()
    fine = 0.03 * low
    edges = [np.geomspace(seconds.min(), seconds.max(), 90), low - fine + np.geomspace(fine, high - low + fine, 90)]
    counts = np.histogram2d(seconds.ravel(), values.ravel(), edges)[0].T
    shades = sns.blend_palette(["#ececec", "#777777"], as_cmap=True)
    figure.colorbar(left.pcolormesh(*edges, counts, norm="log", cmap=shades), aspect=30).ax.set_title(
        "Forests", weight="normal"
    )
    for (label, config), marker in zip(marked.items(), "*osD^", strict=False):
        found = landscape.look_up(config)
        look = {"color": colour(label), "markeredgecolor": "white", "markersize": 14 if marker == "*" else 8}
        left.plot(found["train_seconds"], found["value"], marker, label=name(label), **look)
    left.set(xscale="log", xlabel="Modelled training time (s)", ylabel=f"Validation {MSE}", title="All forests")
    scales.stretch(left.yaxis, low, high, fine)
    left.legend()
    best = pd.DataFrame(values.min(axis=(2, 3, 4, 5)), landscape.axes["num_blocks"], landscape.axes["block_length"])
    pale = sns.blend_palette(["#7fb8de", "#f6f9fc"], as_cmap=True)
    sns.heatmap(best, annot=True, fmt=".2f", cmap=pale, cbar=False, annot_kws={"color": "black"}, ax=right)
    right.set(xlabel="Steps in a block", ylabel="Blocks per run", title="Best validation MSE")
    right.tick_params(axis="y", rotation=0)
    return figure


def agreement(both: pd.DataFrame) -> Figure:
    figure, pair = panels(2, height=3.5)
    for axes, column, title in zip(pair, ["value", "train_seconds"], [f"Validation {MSE}", "CPU seconds"], strict=True):
        shown = both[[column, f"{column}_table"]].to_numpy()
        low, high = shown.min(), shown.max()
        axes.plot([low, high], [low, high], color="black", linewidth=0.8)
        axes.scatter(*shown.T, color=NEUTRAL, s=18, alpha=0.7, linewidths=0)
        axes.set(title=title, xlabel="Trained the ordinary way", ylabel="In the table")
        if column == "value":
            for axis in (axes.xaxis, axes.yaxis):
                scales.stretch(axis, low, high, 0.1 * low, ticks=6)
        else:
            axes.set(xscale="log", yscale="log")
    explain(figure, "Each dot is a forest with one seed. On the diagonal, the two agree exactly.")
    return figure


def regret(trials: pd.DataFrame, clock: str = "evaluations") -> Figure:
    """Of trials with their regret, against ``evaluations`` or ``seconds``."""
    top = 4 * trials.loc[trials["evaluations"] == min(10, trials["evaluations"].max()), "regret"].median()
    medians = {label: curve.clip(upper=10 * top) for label, curve in curves(trials, clock).items()}
    figure, all_axes = lines_of_optimizers(medians, "the 95% interval of its median")
    scales.stretch(all_axes[0].yaxis, 0, top, 0.08, ticks=5)
    if clock == "seconds":
        all_axes[0].set(xscale="log", xlim=(10, None))
    else:
        trials_axis(all_axes[0])
    label_outer(all_axes, "Seconds" if clock == "seconds" else "Trials", "Regret (MSE)")
    explain(figure, "The vertical scale is stretched near zero, which is the optimum.")
    return figure
