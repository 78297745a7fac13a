"""Figures of any table of trials."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hpolab.analysis.trials import with_best_so_far
from hpolab.reporting.names import DEFAULTS, name
from hpolab.reporting.style import NEUTRAL, colour, panels, value_axis


def _evaluations_axis(axes: Any) -> None:
    axes.set_xlabel("Evaluations")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def ceiling(trials: pd.DataFrame, level: float = 0.0) -> float:
    """High enough for each best-so-far curve after its first tenth; the first trials may be far off."""
    settled = trials[trials["evaluations"] > trials["evaluations"].max() / 10]["best"].max()
    return float(max(min(trials["best"].max(), 1.5 * max(settled, level)), level))


def best_so_far(trials: pd.DataFrame, label: str, human: float | None = None) -> Figure:
    """Of repeated searches: the mean, with a band of one standard error."""
    trials = with_best_so_far(trials)
    figure, (axes,) = panels()
    for optimizer, searches in trials.groupby("optimizer", sort=False):
        sns.lineplot(
            searches,
            x="evaluations",
            y="best",
            errorbar="se",
            drawstyle="steps-post",
            err_kws={"step": "post", "alpha": 0.12, "linewidth": 0},
            color=colour(str(optimizer)),
            linestyle=":" if str(optimizer).endswith(DEFAULTS) else "-",
            linewidth=1.8,
            label=name(str(optimizer)),
            ax=axes,
        )
    if human is not None:
        axes.axhline(human, color=colour("human"), linestyle="--", label="Human")
    means = trials.groupby(["optimizer", "evaluations"], as_index=False)[["best"]].mean()
    value_axis(axes, min(means["best"].min(), human or float("inf")), ceiling(means, human or 0.0))
    _evaluations_axis(axes)
    axes.set_ylabel(label)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def per_optimizer(trials: pd.DataFrame) -> tuple[Figure, list[tuple[Any, str, pd.DataFrame]]]:
    """A panel for the first search of each optimizer."""
    studies = list(with_best_so_far(trials[trials["seed"] == trials["seed"].min()]).groupby("optimizer", sort=False))
    figure, all_axes = panels(len(studies), sharey=True)
    for axes, (optimizer, _) in zip(all_axes, studies, strict=True):
        axes.set_title(name(str(optimizer)))
        _evaluations_axis(axes)
    return figure, [(axes, colour(str(label)), search) for axes, (label, search) in zip(all_axes, studies, strict=True)]


def every_trial(trials: pd.DataFrame, label: str) -> Figure:
    figure, studies = per_optimizer(trials)
    low = trials["value"].min()
    top = min(trials["value"].max(), max(20 * low, trials["value"].median()))
    for axes, shade, search in studies:
        beyond, failed = search[search["value"] > top], search[search["value"].isna()]
        sns.scatterplot(
            search[search["value"] <= top], x="evaluations", y="value", color=shade, s=14, alpha=0.6, ax=axes
        )
        axes.plot(beyond["evaluations"], [top] * len(beyond), "^", color=shade, markersize=4)
        axes.plot(failed["evaluations"], [top] * len(failed), "x", color="black", markersize=4)
        axes.step(search["evaluations"], search["best"], where="post", color=shade, linewidth=1.6)
        axes.set_ylabel(label)
        value_axis(axes, low, top)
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
