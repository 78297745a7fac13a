"""Predictions of remaining life, along the lives of units.

``paths`` has a row per moment: its ``unit``, the ``life_left``, that life capped as ``truth``, and the columns
that ``predict`` prints.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from hpolab.reporting.style import NEUTRAL, literal, panels

MAX_PANELS, MAX_COLUMNS = 8, 4


def all_paths(paths: pd.DataFrame, time_unit: str) -> Figure:
    figure, (axes,) = panels(height=3.6)
    lines = [unit[["life_left", "prediction"]].to_numpy() for _, unit in paths.sort_values("life_left").groupby("unit")]
    axes.add_collection(LineCollection(lines, color=NEUTRAL, linewidth=1, alpha=max(0.3, min(1, 10 / len(lines)))))
    _truth(axes, paths)
    axes.set(xlabel=f"Time to failure ({literal(time_unit)})", ylabel=f"Predicted life left ({literal(time_unit)})")
    axes.set_ylim(bottom=0)
    return figure


def paths_with_intervals(paths: pd.DataFrame, time_unit: str) -> Figure:
    errors = ((paths["prediction"] - paths["truth"]) ** 2).groupby(paths["unit"]).mean().pow(0.5).sort_values()
    shown = errors.iloc[np.linspace(0, len(errors) - 1, min(len(errors), MAX_PANELS)).round().astype(int)]
    n_rows = -(-len(shown) // MAX_COLUMNS)
    figure, grid = panels(-(-len(shown) // n_rows), height=0.8 + 1.8 * n_rows, rows=n_rows, sharey=True)
    for axes, (name, error) in zip(grid, shown.items(), strict=False):
        unit = paths[paths["unit"] == name].sort_values("life_left")
        axes.fill_between(unit["life_left"], unit["lower_90"], unit["upper_90"], color=NEUTRAL, alpha=0.25, linewidth=0)
        axes.plot(unit["life_left"], unit["prediction"], color=NEUTRAL)
        _truth(axes, unit)
        axes.set_title(f"{literal(str(name))}\nRMSE {error:,.3g}", size="small")
    for axes in grid[len(shown) :]:
        axes.remove()
    figure.supxlabel(f"Time to failure ({literal(time_unit)})", size="medium")
    figure.supylabel(f"Life left ({literal(time_unit)})", size="medium")
    return figure


def _truth(axes: Any, paths: pd.DataFrame) -> None:
    ordered = paths.sort_values("life_left")
    axes.plot(ordered["life_left"], ordered["truth"], color="black", linestyle="--", linewidth=0.9)
    axes.invert_xaxis()
