"""The figures that are particular to Cheung et al."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hpolab.datasets.runs import Runs
from hpolab.experiments.cheung.paper import Published
from hpolab.models.blocks import block_starts
from hpolab.reporting.style import colour, explain, panels
from hpolab.reporting.trial_figures import ceiling, dot_rows, key, per_optimizer, stretched_values

MSE = "MSE (removal rate²)"


def run_in_blocks(runs: Runs, channels: Sequence[str], num_blocks: int, block_length: int) -> Figure:
    """The run of median length."""
    run = int(np.argsort(runs.lengths, kind="stable")[len(runs) // 2])
    readings = runs.readings(run, channels)
    starts = block_starts(runs.lengths[[run]], num_blocks, block_length)[0]
    figure, rows = panels(rows=len(channels), height=1.2 * len(channels) + 0.6, sharex=True)
    for axes, channel in zip(rows, channels, strict=True):
        axes.plot(readings[channel].to_numpy(), color="black", linewidth=1)
        axes.set_title(channel.replace("_", " ").title(), loc="left", pad=3)
        for start in starts:
            axes.axvspan(start, start + block_length - 1, color=colour("gp"), alpha=0.18, linewidth=0)
    rows[-1].set_xlabel("Time step")
    figure.supylabel("Reading (the challenge's scaled units)", size=10)
    return figure


def validation_and_test(trials: pd.DataFrame) -> Figure:
    figure, studies = per_optimizer(trials)
    ends, curves = [], []
    for axes, shade, search in studies:
        leaders = search[search["improves"]].set_index("evaluations")[["value", "test_mse"]]
        leaders.loc[search["evaluations"].max()] = leaders.iloc[-1]
        axes.step(leaders.index, leaders["value"], where="post", color=shade, linewidth=1.8)
        axes.step(leaders.index, leaders["test_mse"], "--", where="post", color=shade, linewidth=1.4)
        ends += list(leaders.iloc[-1])
        curves += [search, search.assign(best=search["test_mse"].where(search["improves"]).ffill())]
    both, first = pd.concat(curves), studies[0][0]
    stretched_values(first, both["best"].min(), ceiling(both), ends)
    key(first, {"Validation": {"linewidth": 1.8}, "Test": {"linestyle": "--", "linewidth": 1.4}})
    first.set_ylabel(MSE)
    return figure


def test_errors(scores: pd.DataFrame, paper: Published | None = None) -> Figure:
    """Each seed is a dot. With ``paper``, its number is marked too."""
    labels = list(scores["label"].unique())
    figure, both = panels(2, height=1.1 + 0.42 * len(labels), sharey=True)
    for axes, metric, title in zip(both, ["test_mse", "test_mae"], [MSE, "MAE (removal rate)"], strict=True):
        dot_rows(axes, {label: scores.loc[scores["label"] == label, metric] for label in labels})
        if paper:
            printed = [paper.score(label, metric) for label in labels]
            axes.plot(printed, range(len(labels)), "D", color="black", markerfacecolor="none", markersize=6)
        axes.set_xlabel(f"Test {title}")
        axes.margins(x=0.08)
    looks = {
        "One of our seeds": {"marker": "o", "linestyle": "", "alpha": 0.6, "markeredgewidth": 0},
        "Our mean": {"marker": "|", "linestyle": "", "markersize": 12, "markeredgewidth": 1.4, "color": "black"},
    }
    if paper:
        looks["As printed in the paper"] = {"marker": "D", "linestyle": "", "markerfacecolor": "none", "color": "black"}
    key(both[0], looks)
    explain(figure, "Further left is better.")
    return figure
