"""A map of the landscape that the reader steers, and on which searches are replayed. Bokeh draws it."""

import base64
import gzip
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from bokeh import embed, models, plotting, resources
from jinja2 import Environment

from hpolab.experiments.landscape.table import Landscape
from hpolab.reporting.names import name

TITLES = {
    "num_blocks": "Blocks per run",
    "block_length": "Steps in a block",
    "max_features": "Features per split",
    "n_trees": "Trees",
    "max_depth": "Depth limit",
    "min_split": "Fewest rows to split",
}
SCORES = {"validation_mse": "Validation MSE", "test_mse": "Test MSE"}
MOST_SEARCHES = 20
"""Of each optimizer."""


def explorer(landscape: Landscape, trials: pd.DataFrame) -> str:
    """HTML that holds all it needs: the library, both errors of every forest to two decimals, and the searches."""
    shape, folder = landscape.scores["validation_mse"].shape, Path(__file__).parent
    trials = trials[trials["seed"] < MOST_SEARCHES].sort_values("trial", kind="stable")
    searches: dict[str, list[list[int]]] = {}
    for (optimizer, _), search in trials.groupby(["optimizer", "seed"], sort=False):
        places = [landscape.place(config) for config in search[list(landscape.axes)].to_dict("records")]  # type: ignore[arg-type]
        forests = np.ravel_multi_index(tuple(np.transpose(places)), shape)
        searches.setdefault(name(str(optimizer)), []).append(forests.tolist())
    settings = [
        {"title": TITLES[setting], "levels": ["none" if level is None else str(level) for level in levels]}
        for setting, levels in landscape.axes.items()
    ]
    templates = Environment(autoescape=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}  # Unsorted: Bokeh's parts have an order.
    return templates.from_string((folder / "explorer.html").read_text("utf-8")).render(
        library=resources.Resources(mode="inline", components=["bokeh"], log_level="warn").render_js(),
        script=(folder / "explorer.js").read_text("utf-8"),
        scores={title: _packed(landscape.scores[score]) for score, title in SCORES.items()},
        given={"settings": settings, "searches": searches, "plot": embed.json_item(_plot())},
    )


def _packed(errors: Any) -> str:
    """In hundredths, each as its difference from the one before, which packs to a sixth of the size."""
    steps = np.diff(np.round(100 * errors).ravel(), prepend=0).astype("<i2")
    return "data:application/gzip;base64," + base64.b64encode(gzip.compress(steps.tobytes(), 6, mtime=0)).decode()


def _plot() -> Any:
    """Empty. The script fills the models that have a name."""
    ranges: dict[str, Any] = {f"{side}_range": models.Range1d(name=f"{side} range") for side in "xy"}
    plot = plotting.figure(height=440, sizing_mode="stretch_width", tools="", toolbar_location=None, **ranges)
    plot.grid.visible = False
    for side, axis in [("x", plot.xaxis[0]), ("y", plot.yaxis[0])]:
        axis.update(name=f"{side} axis", ticker=models.FixedTicker(), major_label_policy=models.NoOverlap())
        axis.update(major_label_text_font_size="12px", axis_label_text_font_style="normal")
    cells = models.ColumnDataSource({column: [] for column in ["x", "y", "error", "text", "forest"]}, name="cells")
    shades = models.EqHistColorMapper(palette=sns.blend_palette(["#5aa5d6", "#f6f9fc"], 64).as_hex())
    tiles = plot.rect(
        "x", "y", 1, 1, source=cells, fill_color={"field": "error", "transform": shades}, line_color="white"
    )
    plot.text("x", "y", "text", source=cells, anchor="center", text_font_size="12px", text_color="black")
    tip = '<div style="max-width: 11rem; font-size: 12px"><b>MSE @error{0.00}</b><br>@forest</div>'
    plot.add_tools(models.HoverTool(renderers=[tiles], tooltips=tip, attachment="vertical"))
    dots = models.ColumnDataSource({column: [] for column in ["x", "y", "size", "marker", "alpha"]}, name="dots")
    plot.scatter(
        "x", "y", source=dots, size="size", marker="marker", alpha="alpha", color="#b34700", line_color="white"
    )
    return plot
