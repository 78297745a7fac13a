"""Figures of a user's own study or comparison, whose values may have any sign and size."""

import itertools
import math
import os
import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, MaxNLocator

from hpolab.analysis import regret, rivals
from hpolab.analysis.study_importance import without_outliers
from hpolab.optimizers.space import Dimension, Space
from hpolab.reporting.names import name
from hpolab.reporting.style import NEUTRAL, as_png, colour, literal, panels, value_axis

BEST, COLUMNS, MOST_LABELS = "#D55E00", 3, 12

in_our_style = mpl.rc_context
"""``panels`` changes Matplotlib's settings. This gives the caller's back afterwards."""


def handed_over(figure: Figure, path: str | os.PathLike[str] | None) -> Figure:
    """Saved, if there is a path, and able to show itself in Jupyter before pyplot has been used."""
    if path is not None:
        (file := Path(path).expanduser()).parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(file, dpi=170)
    vars(figure)["_repr_png_"] = partial(_for_jupyter, figure)
    return figure


def _for_jupyter(figure: Figure) -> tuple[bytes, dict[str, int]]:
    return as_png(figure), {"width": 780}


@in_our_style()
def overview(trials: pd.DataFrame, coordinates: pd.DataFrame, space: Space, maximize: bool) -> Figure:
    """The history, and below it the value against each hyper-parameter that has more than one."""
    dimensions = [dimension for dimension in space.dimensions if dimension.size > 1]
    columns = min(max(len(dimensions), 1), COLUMNS)
    rows = 1 + math.ceil(len(dimensions) / columns)
    figure, all_axes = panels(columns, 0.6 + 2.1 * rows, rows)
    for unused in all_axes[:columns] + all_axes[columns + len(dimensions) :]:
        unused.remove()
    values = trials["value"][coordinates.index]
    shown = without_outliers(values, maximize)
    _history(figure.add_subplot(all_axes[0].get_gridspec()[0, :]), trials, shown, maximize)
    best: Any = values.idxmax() if maximize else values.idxmin()
    for axes, dimension in zip(all_axes[columns:], dimensions, strict=False):
        places = _setting_axis(axes, dimension, coordinates[dimension.name])
        _dots(axes, places, values, shown, maximize)
        axes.plot(places[best], values[best], "*", color=BEST, markersize=10)
        axes.set_ylabel("Value")
    return figure


def _dots(
    axes: Any, places: "pd.Series[float]", values: "pd.Series[float]", shown: "pd.Series[float]", maximize: bool
) -> None:
    within, beyond = values == shown, values != shown
    axes.plot(places[within], shown[within], "o", color=NEUTRAL, markersize=3.5, alpha=0.6, label="Trial")
    if beyond.any():
        marker = "v" if maximize else "^"
        axes.plot(places[beyond], shown[beyond], marker, color=NEUTRAL, markersize=4, label="Too poor for the axis")
    _value_axis(axes, shown.min(), shown.max())


def _value_axis(axes: Any, low: float, high: float) -> None:
    value_axis(axes, low, high)
    if axes.get_yscale() == "log" and high > 300 * low:  # Ticks at 2 and 5 would crowd it.
        axes.yaxis.get_major_locator().set_params(subs=(1,))


def _history(axes: Any, trials: pd.DataFrame, shown: "pd.Series[float]", maximize: bool) -> None:
    _dots(axes, shown.index.to_series(), trials["value"][shown.index], shown, maximize)
    best = (shown.cummax() if maximize else shown.cummin()).reindex(trials.index).ffill()
    axes.step(best.index, best, where="post", color=BEST, linewidth=1.6, label="Best so far")
    edge = shown.min() if maximize else shown.max()
    for status, marker, label in [("failed", "x", "Failed"), ("stopped", "|", "Stopped early")]:
        if len(numbers := trials.index[trials["status"] == status]):
            axes.plot(numbers, [edge] * len(numbers), marker, color="black", markersize=4, label=label)
    axes.set(xlabel="Trial", ylabel="Value")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5)


def _setting_axis(axes: Any, dimension: Dimension, coordinates: "pd.Series[float]") -> "pd.Series[float]":
    """Label the axis, and return where on it each trial lies."""
    axes.set_xlabel(literal(dimension.name))
    if not dimension.choices:
        axes.set_xscale("log" if dimension.parameter.log else "linear")
        if dimension.parameter.log:
            axes.tick_params(
                axis="x", which="minor", labelbottom=dimension.parameter.upper < 10 * dimension.parameter.lower
            )
        else:
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=dimension.integer))
        return coordinates.map(dimension.value, na_action="ignore")
    ticks = range(0, len(dimension.choices), math.ceil(len(dimension.choices) / MOST_LABELS))
    labels = [literal(label_of(dimension.choices[tick])) for tick in ticks]
    slant = {"rotation": 35, "ha": "right"} if len(labels) * max(map(len, labels)) > 24 else {}
    axes.set_xticks(ticks, labels, **slant)
    axes.set_xlim(-0.5, len(dimension.choices) - 0.5)
    return coordinates + np.random.default_rng(0).uniform(-0.15, 0.15, len(coordinates))


def label_of(choice: Any) -> str:
    """A journal knows a function or an object by its name and a digest, of which a reader needs the name."""
    return re.sub(r"#[0-9a-f]{16}", "", str(getattr(choice, "__name__", choice)))


@in_our_style()
def importance(shares: "pd.Series[float]") -> Figure:
    figure, (axes,) = panels(height=1 + 0.25 * len(shares))
    bars = axes.barh(range(len(shares)), shares, color=NEUTRAL, tick_label=list(map(literal, shares.index)))
    axes.bar_label(bars, fmt="{:.0%}", padding=3)
    axes.set(xlabel="Share of the variation in the value", xlim=(0, 1.05), ylim=(len(shares) - 0.5, -0.5))
    return figure


@in_our_style()
def race(trials: pd.DataFrame, maximize: bool) -> Figure:
    """The median over seeds of the best value so far, with its interval, against trials and against seconds."""
    sign, losses = -1 if maximize else 1, regret.with_regret(rivals.losses(trials, maximize), optimum=0)
    figure, both = panels(2, height=3.6, sharey=True)
    for axes, clock in zip(both, ["evaluations", "seconds"], strict=True):
        dashes: dict[str, Any] = defaultdict(
            lambda: itertools.cycle(["-", "--", ":", "-."])
        )  # Users' may share a colour.
        curves = regret.curves(losses, clock)
        for label, curve in curves.items():
            shade, shown = colour(label), sign * curve.where(np.isfinite(curve.to_numpy()))
            look = {"color": shade, "linestyle": next(dashes[shade]), "label": literal(name(label))}
            axes.step(shown.index, shown["value"], where="post", linewidth=1.8, **look)
            axes.fill_between(shown.index, shown["low"], shown["high"], step="post", color=shade, alpha=0.12, lw=0)
    settled = losses[losses["evaluations"] > losses["evaluations"].max() / 3]
    worst = settled.groupby(["optimizer", "evaluations"])["regret"].median().max()
    least, first = losses["regret"].min(), losses.groupby(["optimizer", "evaluations"])["regret"].median().max()
    top = min(first, worst + 2 * (worst - least))  # So that the lines' fall is seen, and not only their end.
    _value_axis(both[0], *sorted([sign * least, sign * top]))
    both[0].set(xlabel="Trials", ylabel="Best value so far")
    both[0].xaxis.set_major_locator(MaxNLocator(5, integer=True))
    both[1].set(xlabel="Seconds of training and suggestion", xscale="log")
    both[1].xaxis.set_major_formatter("{x:g}")
    both[1].xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.3)))
    lines = both[0].get_lines()
    figure.legend(lines, [line.get_label() for line in lines], loc="outside upper center", ncols=min(len(lines), 5))
    return figure
