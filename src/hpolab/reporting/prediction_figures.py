"""Figures of a tuned model: its predictions against the truth, the channels it rests on, and its search."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from hpolab.reporting.style import NEUTRAL, SPARE_COLOURS, explain, literal, panels, value_axis

SHOWN_CHANNELS, MOST_NUMBERED_CLASSES, MOST_NAMED_CLASSES = 20, 25, 50
FAMILY_COLOURS = (*SPARE_COLOURS, "#DDCC77", "#CC6677", "#88CCEE")
"""With these, the spare colours are Tol's muted palette."""


def predicted_against_measured(predicted: ArrayLike, measured: ArrayLike, half_widths: ArrayLike, unit: str) -> Figure:
    predicted, measured, target = np.asarray(predicted), np.asarray(measured), literal(unit)
    inside = np.abs(predicted - measured) <= np.asarray(half_widths)
    figure, (left, right) = panels(2, height=3.6)
    for which, colour, marker, label in [
        (inside, NEUTRAL, "o", "holds the measurement"),
        (~inside, SPARE_COLOURS[1], "X", "misses it"),
    ]:
        look: dict[str, Any] = {"s": 14, "color": colour, "marker": marker, "linewidths": 0}
        left.scatter(measured[which], predicted[which], label=label, **look)
        right.scatter(predicted[which], (predicted - measured)[which], **look)
    left.axline((measured.mean(),) * 2, slope=1, color="black", linewidth=0.6)
    left.set(xlabel=f"Measured {target}", ylabel=f"Predicted {target}")
    left.legend(title="The 90% interval")
    right.axhline(0, color="black", linewidth=0.6)
    right.set(xlabel=f"Predicted {target}", ylabel="Predicted minus measured")
    return figure


def confusion_matrix(counts: NDArray[Any], classes: Sequence[str], target: str) -> Figure:
    """``counts`` has a row for each true class, and a column for each predicted one."""
    shares, names = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), list(map(literal, classes))
    figure, (axes,) = panels(height=min(2.4 + 0.22 * len(classes), 8))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts) if len(classes) <= MOST_NUMBERED_CLASSES else ():
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour, fontsize=8)
    if len(classes) <= MOST_NAMED_CLASSES:
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=f"Predicted {literal(target)}", ylabel=f"True {literal(target)}")
    return figure


def channel_importance(rises: "pd.Series[float]", metric: str) -> Figure:
    rises = rises.nlargest(SHOWN_CHANNELS)
    figure, (axes,) = panels(height=1 + 0.22 * len(rises))
    axes.barh(range(len(rises)), rises, color=NEUTRAL, tick_label=list(map(literal, rises.index)))
    axes.set(xlabel=f"Rise in the {metric}", ylim=(len(rises) - 0.5, -0.5))
    return figure


def search_progress(values: "pd.Series[float]", families: "pd.Series[str]", metric: str) -> Figure:
    figure, (axes,) = panels()
    numbers, top = np.arange(1, len(values) + 1), min(values.max(), 10 * values.min())
    for family, colour, marker in zip(families.unique(), cycle(FAMILY_COLOURS), cycle("osDPXv*")):
        shown, poor = (families == family) & (values <= top), (families == family) & (values > top)
        axes.scatter(numbers[shown], values[shown], s=16, color=colour, marker=marker, linewidths=0, label=family)
        axes.scatter(numbers[poor], np.full(poor.sum(), top), s=16, color=colour, marker="^", linewidths=0)
    axes.step(numbers, values.cummin().ffill(), where="post", color="black", linewidth=1)
    value_axis(axes, values.min(), top)
    if values.max() > top:
        explain(figure, "▲ marks a trial too poor to fit the axis.")
    axes.set(xlabel="Trial", ylabel=metric[0].upper() + metric[1:])
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
