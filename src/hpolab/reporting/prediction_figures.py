"""Predictions against measurements."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from hpolab.reporting.style import NEUTRAL, SPARE_COLOURS, panels


def predicted_against_measured(predicted: ArrayLike, measured: ArrayLike, half_widths: ArrayLike, unit: str) -> Figure:
    errors = np.subtract(predicted, measured)
    inside = np.abs(errors) <= np.asarray(half_widths)
    table = pd.DataFrame({"predicted": predicted, "measured": measured, "error": errors})
    table["90% interval"] = np.where(inside, "holds the measurement", "misses it")
    look = {
        "hue": "90% interval",
        "palette": {"holds the measurement": NEUTRAL, "misses it": SPARE_COLOURS[1]},
        "s": 12,
    }
    figure, (left, right) = panels(2, height=3.6)
    sns.scatterplot(table, x="measured", y="predicted", ax=left, **look)
    left.axline((table["measured"].mean(),) * 2, slope=1, color="black", linewidth=0.6)
    left.set(xlabel=f"Measured {unit}", ylabel=f"Predicted {unit}")
    sns.scatterplot(table, x="predicted", y="error", ax=right, legend=False, **look)
    right.axhline(0, color="black", linewidth=0.6)
    right.set(xlabel=f"Predicted {unit}", ylabel="Predicted less measured")
    return figure
