"""The figures that are particular to Cheung et al."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from hpolab.datasets.runs import Runs
from hpolab.experiments.cheung.paper import Published
from hpolab.models.blocks import block_starts
from hpolab.reporting.names import name
from hpolab.reporting.style import colour, panels, value_axis
from hpolab.reporting.trial_figures import ceiling, per_optimizer

MSE = "MSE (removal rate²)"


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


def validation_and_test(trials: pd.DataFrame) -> Figure:
    figure, studies = per_optimizer(trials)
    leaders = pd.concat(search[search["improves"]] for _, _, search in studies)
    top = 1.1 * ceiling(pd.concat(search for _, _, search in studies))
    for axes, shade, search in studies:
        tested = search["test_mse"].where(search["improves"]).ffill()
        axes.step(search["evaluations"], search["best"], where="post", color=shade, linewidth=1.6, label="Validation")
        axes.step(search["evaluations"], tested, "--", where="post", color=shade, linewidth=1.6, label="Test")
        value_axis(axes, min(leaders["value"].min(), leaders["test_mse"].min()), top)
        axes.legend()
    studies[0][0].set_ylabel(MSE)
    return figure


def test_errors(scores: pd.DataFrame, paper: Published | None = None) -> Figure:
    """Bars are means over seeds, and dots single seeds. With ``paper``, its number stands beside each bar."""
    figure, both = panels(2)
    labels = list(scores["label"].unique())
    for axes, metric, title in zip(both, ["test_mse", "test_mae"], [MSE, "MAE (removal rate)"], strict=True):
        for place, label in enumerate(labels):
            seeds, shade = scores.loc[scores["label"] == label, metric], colour(label)
            centre, width = (place + 0.2, 0.4) if paper else (place, 0.65)
            ours = axes.bar(centre, seeds.mean(), width, color=shade)
            axes.plot([centre] * len(seeds), seeds, ".", color="black", markersize=3)
            axes.annotate(
                f"{seeds.mean():.2f}",
                (centre, seeds.max()),
                (0, 3),
                textcoords="offset points",
                ha="center",
                size=8,
            )
            if paper:
                theirs = axes.bar(
                    place - 0.2,
                    paper.score(label, metric),
                    width,
                    color="white",
                    edgecolor=shade,
                    hatch="///",
                )
                axes.bar_label(theirs, fmt="%.2f", padding=3, size=8)
        axes.set_xticks(range(len(labels)), map(name, labels))
        axes.set_ylabel(f"Test {title}")
        axes.margins(y=0.1)
    if paper:
        figure.legend([theirs, ours], ["Paper (reference)", "Ours"], loc="outside upper center", ncols=2)
    return figure
