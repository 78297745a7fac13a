"""The effect of wear, and a stream's errors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from hpolab.datasets.phm import Phm
from hpolab.reporting.prediction_figures import predicted_against_measured
from hpolab.reporting.style import SPARE_COLOURS, panels


def predicted(phm: Phm, final: Mapping[str, Any]) -> Figure:
    measured = phm.split("test").labels
    return predicted_against_measured(final["test_predictions"], measured, final["test_half_widths"], "removal rate")


def wear(effects: pd.DataFrame) -> Figure:
    figure, all_axes = panels(effects["counter"].nunique(), sharey=True)
    for axes, (counter, curves) in zip(all_axes, effects.groupby("counter", sort=False), strict=True):
        for shade, (recipe, line) in zip(SPARE_COLOURS, curves.groupby("recipe"), strict=False):
            axes.plot(line["usage"], line["effect"], color=shade, label=recipe)
            band = line["effect"] - 1.96 * line["deviation"], line["effect"] + 1.96 * line["deviation"]
            axes.fill_between(line["usage"], *band, color=shade, alpha=0.12, linewidth=0)
        axes.set_xlabel(f"{counter} (the challenge's scaled units)")
    all_axes[0].set_ylabel("Change in removal rate")
    all_axes[-1].legend()
    return figure


def daily_errors(scores: Mapping[str, Any], delays: Mapping[str, tuple[str, float]]) -> Figure:
    figure, (axes,) = panels()
    for shade, (delay, (title, _)) in zip(SPARE_COLOURS, delays.items(), strict=False):
        sns.lineplot(
            x=scores["days"],
            y=np.square(scores[delay]),
            errorbar=None,
            marker="o",
            color=shade,
            label=f"With {title}",
            ax=axes,
        )
    axes.set(xlabel="Day since the first run", ylabel="MSE of the day (removal rate²)", ylim=(0, None))
    return figure
