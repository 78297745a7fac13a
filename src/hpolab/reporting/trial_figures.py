"""Figures of any table of trials."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from hpolab.analysis.trials import with_best_so_far
from hpolab.reporting import pictures, scales
from hpolab.reporting.names import DEFAULTS, name
from hpolab.reporting.style import FAINT, NEUTRAL, TEXT_SIZE, colour, explain, literal, panels

GRID = "#e8eaed"
MOST_BANDS = 3
"""More bands than these would run into one wash, so each optimizer then gets a panel."""


def trials_axis(axes: Any) -> None:
    axes.set_xlabel("Trials")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))


def stretched_values(axes: Any, low: float, high: float, ends: Any, ticks: int = 7) -> None:
    """An axis from ``low`` to ``high``, on which the searches' final values, ``ends``, can be told apart."""
    fine = max(np.median(ends) - low, np.ptp(ends) / 4, 0.002 * (high - low), 0.02 * abs(low))
    if scales.stretch(axes.yaxis, low, high, fine, ticks):
        explain(axes.figure, "The vertical scale is stretched near the best values.")


def ceiling(curves: pd.DataFrame, level: float = -math.inf) -> float:
    """High enough for each best-so-far curve after its first tenth; the first trials may be far off."""
    settled = curves.loc[curves["evaluations"] > curves["evaluations"].max() / 10, "best"].max()
    low = curves["best"].min()
    return float(max(min(curves["best"].max(), low + 2 * (max(settled, level) - low)), level))


def lines_of_optimizers(curves: Mapping[str, pd.DataFrame], band: str) -> tuple[Figure, list[Any]]:
    """Each curve has the columns ``value``, ``low`` and ``high``. ``band`` says what lies between the last two."""
    has_bands = any(curve["low"].notna().any() for curve in curves.values())
    if has_bands and len(curves) > MOST_BANDS:
        columns = 2 if len(curves) == 4 else 3
        rows = math.ceil(len(curves) / columns)
        figure, all_axes = panels(columns, 0.4 + 2 * rows, rows, sharex=True, sharey=True)
        for place in range(len(all_axes) - 1, len(curves) - 1, -1):
            all_axes.pop().remove()
            all_axes[place - columns].tick_params(labelbottom=True)
        for axes, (label, curve) in zip(all_axes, curves.items(), strict=True):
            for other in curves.values():
                _steps(axes, other["value"], color=FAINT, linewidth=0.9)
            _line_with_band(axes, curve, label, "-")
            axes.set_title(literal(name(label)))
        explain(figure, f"Each panel shows one optimizer in colour, with {band}, and the others in grey.")
        return figure, all_axes
    figure, (axes,) = panels(height=3.6)
    for label, curve in curves.items():
        _line_with_band(axes, curve, label, ":" if label.endswith(DEFAULTS) else "-")
    axes.legend()
    if has_bands:
        explain(figure, f"Each line has {band}.")
    return figure, [axes]


def _steps(axes: Any, values: "pd.Series[float]", **look: Any) -> None:
    corners = values[values.ne(values.shift()) | (values.index == values.index[-1])]
    axes.step(corners.index, corners, where="post", **look)


def _line_with_band(axes: Any, curve: pd.DataFrame, label: str, dashes: str) -> None:
    _steps(axes, curve["value"], color=colour(label), linestyle=dashes, linewidth=1.8, label=literal(name(label)))
    band = curve[["low", "high"]]
    band = band[band.ne(band.shift()).any(axis=1) | (band.index == band.index[-1])]
    axes.fill_between(band.index, band["low"], band["high"], step="post", color=colour(label), alpha=0.2, linewidth=0)


def label_outer(all_axes: list[Any], across: str, upward: str) -> None:
    """Name the axes of panels that share them."""
    for axes in all_axes:
        axes.set_xlabel(across if axes.xaxis.get_tick_params().get("labelbottom") else "")
    if len(all_axes) == 1:
        all_axes[0].set_ylabel(upward)
    else:
        stretched = ", stretched scale" if all_axes[0].get_yscale() == "function" else ""
        all_axes[0].figure.supylabel(upward + stretched, size=TEXT_SIZE)


def best_so_far(trials: pd.DataFrame, label: str, human: float | None = None) -> Figure:
    """Of repeated searches: the mean, with a band of one standard error."""
    means = with_best_so_far(trials).groupby(["optimizer", "evaluations"], sort=False)["best"].agg(["mean", "sem"])
    table = pd.DataFrame({"value": means["mean"], "low": means["mean"] - means["sem"], "high": means.sum(axis=1)})
    curves = {str(key): curve.droplevel(0).sort_index() for key, curve in table.groupby("optimizer", sort=False)}
    figure, all_axes = lines_of_optimizers(curves, "a band of one standard error around its mean over the repeats")
    levels = [] if human is None else [human]
    for axes in all_axes:
        for level in levels:
            axes.axhline(level, color=colour("human"), linestyle="--", linewidth=1, label="Human")
            explain(figure, "The dashed line is the Human configuration.")
        if axes.get_legend():
            axes.legend()
    low = min(table[["value", "low"]].min().min(), *levels, math.inf)
    top = ceiling(table["value"].rename("best").reset_index(), *levels)
    ends = [curve["value"].iloc[-1] for curve in curves.values()]
    stretched_values(all_axes[0], low, top, ends, ticks=7 if len(all_axes) == 1 else 5)
    trials_axis(all_axes[0])
    label_outer(all_axes, "Trials", label)
    return figure


def per_optimizer(trials: pd.DataFrame) -> tuple[Figure, list[tuple[Any, str, pd.DataFrame]]]:
    """A panel for the first search of each optimizer."""
    studies = list(with_best_so_far(trials[trials["seed"] == trials["seed"].min()]).groupby("optimizer", sort=False))
    figure, all_axes = panels(len(studies), height=3.4, sharey=True)
    for axes, (optimizer, _) in zip(all_axes, studies, strict=True):
        axes.set_title(literal(name(str(optimizer))))
        trials_axis(axes)
    if trials["seed"].nunique() > 1:
        explain(figure, "Each panel shows the first of that optimizer's searches.")
    return figure, [(axes, colour(str(label)), search) for axes, (label, search) in zip(all_axes, studies, strict=True)]


def every_trial(trials: pd.DataFrame, label: str) -> Figure:
    figure, studies = per_optimizer(trials)
    values = pd.concat(search["value"] for _, _, search in studies)
    low = values.min()
    top = min(values.max(), max(low + 100 * abs(low), values.median()))
    for axes, shade, search in studies:
        within, beyond = search[search["value"] <= top], search[search["value"] > top]
        dots = axes.scatter(within["evaluations"], within["value"], color=shade, s=12, alpha=0.7, linewidths=0)
        pictures.tips(dots, (f"Trial {row.evaluations}: {row.value:.4g}" for row in within.itertuples()))
        for rows, marker, ink, meaning in [
            (beyond, "^", shade, "▲ marks a trial too poor to fit the axis."),
            (search[search["value"].isna()], "x", "black", "× marks a trial that failed."),
        ]:
            if len(rows):
                axes.plot(rows["evaluations"], [top] * len(rows), marker, color=ink, markersize=4)
                explain(figure, meaning)
        _steps(axes, search.set_index("evaluations")["best"], color="black", linewidth=1)
    stretched_values(studies[0][0], low, top, [search["value"].quantile(0.1) for _, _, search in studies])
    studies[0][0].set_ylabel(label)
    return figure


def key(axes: Any, looks: Mapping[str, Mapping[str, Any]]) -> None:
    """A legend in neutral ink, for marks that take the colour of their optimizer."""
    axes.legend([Line2D([], [], **{"color": "#444444", **look}) for look in looks.values()], list(looks))


def importance(forward: pd.DataFrame, anova: pd.DataFrame, path: pd.DataFrame, label: str) -> Figure:
    figure, (left, middle, right) = panels(3, height=1.4 + 0.25 * len(forward))
    added = ["no setting", *(f"+ {parameter}" for parameter in forward["parameter"][1:])]
    _bars(left, added, forward["rmse"], "{:.3g}")
    left.set(title="Forward selection", xlabel="RMSE of the prediction")
    _bars(middle, list(anova["parameter"]), 100 * anova["share"], "{:.1f}")
    middle.set(title="Functional ANOVA", xlabel="Share of the effects (%)")
    values = path["value"].replace(np.inf, np.nan)
    right.plot(values, range(len(path)), "o-", color=NEUTRAL, markersize=4)
    _number_rows(right, ["failed" if np.isnan(value) else f"{value:#.3g}".rstrip(".") for value in values])
    right.set_yticks(range(len(path)), ["start", *map(literal, path["parameter"][1:])])
    right.set(title="Ablation path", xlabel=label, ylim=(len(path) - 0.5, -0.7), xticks=[])
    right.grid(axis="y", color=GRID, linewidth=0.6)
    right.margins(x=0.12)
    explain(
        figure,
        "The RMSE says how well a trial's score can be predicted from the settings so far, in the score's units.",
    )
    return figure


def _bars(axes: Any, names: list[str], values: "pd.Series[float]", form: str) -> None:
    """Each bar has its value beside it, so the axis needs no ticks."""
    bars = axes.barh(range(len(names)), values, 0.7, color=NEUTRAL, tick_label=list(map(literal, names)))
    axes.bar_label(bars, fmt=form, padding=3)
    axes.set(ylim=(len(names) - 0.5, -0.7), xlim=(0, 1.5 * values.max() if values.max() > 0 else 1), xticks=[])


def dot_rows(axes: Any, samples: Mapping[str, Any]) -> None:
    """A row for each optimizer or configuration: its values as dots, and their mean as a stroke and as a number."""
    for place, (label, sample) in enumerate(samples.items()):
        heights = place + (np.linspace(-0.22, 0.22, len(sample)) if len(sample) > 5 else np.zeros(len(sample)))
        axes.scatter(sample, heights, s=24, color=colour(label), alpha=0.7, linewidths=0)
        axes.plot([np.mean(sample)] * 2, [place - 0.3, place + 0.3], color="black", linewidth=1.4)
    _number_rows(axes, [f"{np.mean(sample):.2f}" for sample in samples.values()])
    axes.annotate("Mean", (1, 1), (4, 2), "axes fraction", "offset points", style="italic")
    name_rows(axes, list(samples))


def _number_rows(axes: Any, numbers: list[str]) -> None:
    """In a column at the right, where no mark can run into them."""
    for place, number in enumerate(numbers):
        axes.annotate(number, (1, place), (4, 0), axes.get_yaxis_transform(), "offset points", va="center")


def name_rows(axes: Any, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), [literal(name(label)) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(axis="y", color=GRID, linewidth=0.6)
    axes.set_axisbelow(True)
    for panel in axes.get_shared_y_axes().get_siblings(axes):
        panel.tick_params(axis="y", length=0)
