"""How searches went: Cheung et al.'s Figures 1 to 8, and Shan's Figures 2 and 3."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hpolab.analysis.trials import per_search, with_best_so_far
from hpolab.experiments.cheung.paper import Published
from hpolab.reporting.names import DEFAULTS, name
from hpolab.reporting.style import colour, panels, value_axis

MSE = "MSE (removal rate²)"


def _evaluations_axis(axes: Any) -> None:
    axes.set_xlabel("Evaluations")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def _ceiling(trials: pd.DataFrame, level: float = 0.0) -> float:
    """High enough for each best-so-far curve after its first tenth; the first trials may be far off."""
    settled = trials[trials["evaluations"] > trials["evaluations"].max() / 10]["best"].max()
    return float(max(min(trials["best"].max(), 1.5 * max(settled, level)), level))


def best_so_far(trials: pd.DataFrame, label: str, human: float | None = None) -> Figure:
    """Of repeated searches: the mean, with a band of one standard error."""
    trials = with_best_so_far(trials)
    figure, (axes,) = panels()
    for optimizer, own in trials.groupby("optimizer", sort=False):
        sns.lineplot(
            own,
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
    value_axis(axes, min(means["best"].min(), human or float("inf")), _ceiling(means, human or 0.0))
    _evaluations_axis(axes)
    axes.set_ylabel(label)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _per_optimizer(trials: pd.DataFrame) -> tuple[Figure, list[tuple[Any, str, pd.DataFrame]]]:
    """A panel for the first search of each optimizer."""
    studies = list(with_best_so_far(trials[trials["seed"] == trials["seed"].min()]).groupby("optimizer", sort=False))
    figure, all_axes = panels(len(studies), sharey=True)
    for axes, (optimizer, _) in zip(all_axes, studies, strict=True):
        axes.set_title(name(str(optimizer)))
        _evaluations_axis(axes)
    return figure, [(axes, colour(str(label)), own) for axes, (label, own) in zip(all_axes, studies, strict=True)]


def every_trial(trials: pd.DataFrame) -> Figure:
    figure, studies = _per_optimizer(trials)
    low = trials["value"].min()
    top = min(trials["value"].max(), max(20 * low, trials["value"].median()))
    for axes, shade, own in studies:
        beyond, failed = own[own["value"] > top], own[own["value"].isna()]
        sns.scatterplot(own[own["value"] <= top], x="evaluations", y="value", color=shade, s=14, alpha=0.6, ax=axes)
        axes.plot(beyond["evaluations"], [top] * len(beyond), "^", color=shade, markersize=4)
        axes.plot(failed["evaluations"], [top] * len(failed), "x", color="black", markersize=4)
        axes.step(own["evaluations"], own["best"], where="post", color=shade, linewidth=1.6)
        axes.set_ylabel(f"Validation {MSE}")
        value_axis(axes, low, top)
    return figure


def validation_and_test(trials: pd.DataFrame) -> Figure:
    figure, studies = _per_optimizer(trials)
    leaders = pd.concat(own[own["improves"]] for _, _, own in studies)
    top = 1.1 * _ceiling(pd.concat(own for _, _, own in studies))
    for axes, shade, own in studies:
        tested = own["test_mse"].where(own["improves"]).ffill()
        axes.step(own["evaluations"], own["best"], where="post", color=shade, linewidth=1.6, label="Validation")
        axes.step(own["evaluations"], tested, "--", where="post", color=shade, linewidth=1.6, label="Test")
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
            own, shade = scores.loc[scores["label"] == label, metric], colour(label)
            centre, width = (place + 0.2, 0.4) if paper else (place, 0.65)
            ours = axes.bar(centre, own.mean(), width, color=shade)
            axes.plot([centre] * len(own), own, ".", color="black", markersize=3)
            axes.annotate(
                f"{own.mean():.2f}",
                (centre, own.max()),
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


def best_error_statistics(trials: pd.DataFrame, label: str) -> Figure:
    """The paper's four statistics of the best error, and below them the time of a search.

    A bar that would flatten the others is cut short, and an arrow gives its value.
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
