"""The predictions, the effect of wear, and a stream's errors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hpolab.datasets.phm import Phm
from hpolab.reporting.style import NEUTRAL, SPARE_COLOURS, explain, panels


def predicted(phm: Phm, final: Mapping[str, Any]) -> Figure:
    """The recipes polish at two very different rates. Each gets a panel, so that its errors can be seen."""
    measured, ours = phm.split("test").labels, np.array(final["test_predictions"])
    inside, ordered = np.abs(ours - measured) <= final["test_half_widths"], np.sort(measured)
    is_slow = measured <= ordered[np.diff(ordered).argmax()]
    figure, both = panels(2, height=4)
    for axes, runs, title in zip(both, [is_slow, ~is_slow], ["The slower runs", "The faster runs"], strict=True):
        for shown, shade, marker, label in [
            (runs & inside, NEUTRAL, "o", "Within its 90% interval"),
            (runs & ~inside, SPARE_COLOURS[1], "X", "Outside it"),
        ]:
            axes.scatter(measured[shown], ours[shown], s=20, color=shade, marker=marker, linewidths=0, label=label)
        axes.axline((measured[runs].mean(),) * 2, slope=1, color="black", linewidth=0.6)
        axes.set(title=title, xlabel="Measured removal rate", ylabel="Predicted removal rate")
    both[0].legend()
    explain(figure, "On the line, a prediction is exact.")
    return figure


def wear(effects: pd.DataFrame) -> Figure:
    """A row of panels for each counter, and a column for each recipe, so that no band hides another."""
    rows, columns = effects["counter"].nunique(), effects["recipe"].nunique()
    figure, all_axes = panels(columns, 2.3 * rows, rows, sharey="row")
    for row, (counter, curves) in enumerate(effects.groupby("counter", sort=False)):
        for axes, (recipe, line) in zip(all_axes[row * columns :], curves.groupby("recipe"), strict=False):
            band = line["effect"] - 1.96 * line["deviation"], line["effect"] + 1.96 * line["deviation"]
            axes.axhline(0, color="black", linewidth=0.5)
            axes.fill_between(line["usage"], *band, color=SPARE_COLOURS[row], alpha=0.2, linewidth=0)
            axes.plot(line["usage"], line["effect"], color=SPARE_COLOURS[row], linewidth=1.8)
            axes.set(title=recipe, xlabel=f"{counter!s} (scaled units)")
        all_axes[row * columns].set_ylabel("Change in removal rate")
    explain(figure, "Each counter has its own vertical scale.")
    return figure


def daily_errors(scores: Mapping[str, Any], delays: Mapping[str, tuple[str, float]]) -> Figure:
    figure, (axes,) = panels()
    for shade, dashes, (delay, (title, _)) in zip(SPARE_COLOURS, ["-", "--"], delays.items(), strict=False):
        daily = pd.Series(np.square(scores[delay])).groupby(np.asarray(scores["days"])).mean()
        axes.plot(daily, dashes, marker="o", markersize=3, color=shade, label=f"With {title}")
    axes.set(xlabel="Day since the first run", ylabel="MSE of the day (removal rate²)", ylim=(0, None))
    axes.legend()
    return figure
