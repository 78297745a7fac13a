"""The effect of wear, and a stream's errors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hpolab.datasets.phm import Phm
from hpolab.reporting.prediction_figures import predicted_against_measured
from hpolab.reporting.style import SPARE_COLOURS, panels


def predicted(phm: Phm, final: Mapping[str, Any]) -> Figure:
    measured = phm.split("test").labels
    return predicted_against_measured(final["test_predictions"], measured, final["test_half_widths"], "removal rate")


def wear(effects: pd.DataFrame) -> Figure:
    """A row of panels for each counter, and a column for each recipe, so that no band hides another."""
    rows, columns = effects["counter"].nunique(), effects["recipe"].nunique()
    figure, all_axes = panels(columns, 2.3 * rows, rows, sharey=True)
    for row, (counter, curves) in enumerate(effects.groupby("counter", sort=False)):
        for axes, (recipe, line) in zip(all_axes[row * columns :], curves.groupby("recipe"), strict=False):
            band = line["effect"] - 1.96 * line["deviation"], line["effect"] + 1.96 * line["deviation"]
            axes.axhline(0, color="black", linewidth=0.5)
            axes.fill_between(line["usage"], *band, color=SPARE_COLOURS[row], alpha=0.2, linewidth=0)
            axes.plot(line["usage"], line["effect"], color=SPARE_COLOURS[row], linewidth=1.8)
            axes.set(title=f"{counter!s}: {str(recipe).replace('Chambers', 'chambers')}", xlabel="Usage (scaled units)")
        all_axes[row * columns].set_ylabel("Change in removal rate")
    return figure


def daily_errors(scores: Mapping[str, Any], delays: Mapping[str, tuple[str, float]]) -> Figure:
    figure, (axes,) = panels()
    for shade, dashes, (delay, (title, _)) in zip(SPARE_COLOURS, ["-", "--"], delays.items(), strict=False):
        daily = pd.Series(np.square(scores[delay])).groupby(np.asarray(scores["days"])).mean()
        axes.plot(daily, dashes, marker="o", markersize=3, color=shade, label=f"With {title}")
    axes.set(xlabel="Day since the first run", ylabel="MSE of the day (removal rate²)", ylim=(0, None))
    axes.legend()
    return figure
