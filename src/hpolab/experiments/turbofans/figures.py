"""The readings of one engine, and the predictions for all."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hpolab.datasets.cmapss import Fleet
from hpolab.datasets.runs import Runs
from hpolab.experiments.turbofans.scoring import covered
from hpolab.models.life.features import LifeFeatures
from hpolab.reporting.style import NEUTRAL, SPARE_COLOURS, panels


def from_sensor_to_health(fleet: Fleet, sensor: str, horizon: float) -> Figure:
    """The first training engine: one sensor as it was read, the same within its regimes, and the health index."""
    table = fleet.training
    lives = Runs.from_table(table[["unit"]], table["cycle"].to_numpy(float), table.drop(columns=["unit", "cycle"]))
    signals, rows, channel = LifeFeatures.fit(lives, horizon).signals, lives[0].rows(), lives.channels.index(sensor)
    columns = signals.columns(lives.values[rows], np.arange(len(rows)))
    views = {
        f"{sensor}, as read": lives.values[rows, channel],
        "Within its regime (standard deviations)": columns[:, channel],
        "Health index (noise deviations)": columns @ signals.wear[:, 0],
    }
    figure, grid = panels(3, height=2.8)
    for axes, (label, values) in zip(grid, views.items(), strict=True):
        axes.scatter(lives.times[rows], values, s=6, color=NEUTRAL)
        axes.set(xlabel="Cycle", ylabel=label.replace(" (", "\n("))
    return figure


def predictions(engines: pd.DataFrame) -> Figure:
    fleets = engines.sort_values("life_left", kind="stable").groupby("fleet")
    figure, grid = panels(min(len(fleets), 2), height=0.8 + 2.2 * (n_rows := -(-len(fleets) // 2)), rows=n_rows)
    for axes, (name, fleet) in zip(grid, fleets, strict=False):
        places, holds = np.arange(1, len(fleet) + 1), covered(fleet).to_numpy()
        axes.plot(places, fleet["life_left"], color="black", linewidth=0.8, linestyle=":", label="Uncapped label")
        axes.plot(places, fleet["capped"], color="black", linewidth=1, label="Capped label")
        for chosen, colour, label in [(holds, NEUTRAL, "holds it"), (~holds, SPARE_COLOURS[1], "misses it")]:
            part = fleet[chosen]
            axes.vlines(places[chosen], part["lower_90"], part["upper_90"], color=colour, linewidth=0.6, alpha=0.5)
            axes.scatter(places[chosen], part["prediction"], s=5, color=colour, label=f"Prediction; interval {label}")
        axes.set(title=name, xlabel="Test engines, by life left", ylabel="Life left (cycles)")
    for axes in grid[len(fleets) :]:
        axes.remove()
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, columnspacing=1)
    return figure
