"""Lay out any Matplotlib figure for a desktop, and then again for a phone."""

import math
import textwrap
from typing import Any

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, LogFormatter

from hpolab.reporting import scales
from hpolab.reporting.style import TEXT_SIZE, WIDTH

NARROW = 4.0
"""In inches, which are 288 points: the width of a page's text on a screen of 320 pixels."""
LETTERS_PER_INCH = 12.5
SCALE_NAMES = {"log": "log", "symlog": "log", "function": "stretched"}


def widen(figure: Figure) -> None:
    """The page's width, readable text, plain numbers, named scales, and a lone legend above the panels."""
    width, height = figure.get_size_inches()
    figure.set_size_inches(WIDTH, height * min(WIDTH / width, 1))
    if figure.get_layout_engine() is None and all(axes.get_subplotspec() for axes in figure.axes):
        figure.set_layout_engine("constrained")
    for text in figure.findobj(Text):
        text.set_fontsize(max(float(text.get_fontsize()), TEXT_SIZE))
    for axes in figure.axes:
        axes.tick_params(which="both", labelsize=TEXT_SIZE)
        for axis in (axes.xaxis, axes.yaxis):
            if axis.get_scale() == "log" and isinstance(axis.get_major_formatter(), LogFormatter):
                scales.plain_ticks(axis)
            if (scale := SCALE_NAMES.get(axis.get_scale())) and (label := axis.get_label_text()):
                axis.label.set_text(label if "scale" in label else f"{label}, {scale}\N{NO-BREAK SPACE}scale")
    if isinstance(engine := figure.get_layout_engine(), ConstrainedLayoutEngine):
        engine.set(h_pad=0.07, w_pad=0.06)
    _fit_text(figure)


def narrow(figure: Figure) -> None:
    """After :func:`widen`. The panels go below each other; six or more that share their axes go in pairs."""
    panels, height = _panels(figure), figure.get_figheight()
    grids = {axes.get_gridspec() for axes in panels}
    if len(grids) == 1 and (grid := grids.pop()).ncols > 1:
        panels.sort(key=lambda axes: axes.get_subplotspec().num1)
        alike = [axes for axes in panels if len(axes.get_subplotspec().colspan) == 1]
        paired = len(alike) >= 6 and all(axes.get_shared_y_axes().joined(axes, alike[0]) for axes in alike)
        height = _stack(figure, panels, alike if paired else [], height / grid.nrows)
    for axes in panels:
        height += _fit_tick_labels(axes)
    figure.set_size_inches(NARROW, height)
    figure.set_figheight(height + 0.2 * _fit_text(figure))


def _panels(figure: Figure) -> list[Any]:
    return [axes for axes in figure.axes if axes.get_subplotspec() and axes.get_label() != "<colorbar>"]


def _stack(figure: Figure, panels: list[Any], paired: list[Any], row_height: float) -> float:
    """Returns the height that they need. Each panel gets the labels that it had left to its neighbours."""
    singles = [axes for axes in panels if axes not in paired]
    heights = [
        row_height if len(axes.get_yticks()) > 7 and axes.yaxis_inverted() else min(max(row_height, 2), 2.8)
        for axes in singles
    ]
    heights += [1.6] * math.ceil(len(paired) / 2)
    grid = figure.add_gridspec(len(heights), 2 if paired else 1, height_ratios=heights)
    labels = {(axes, name): _shared_label(axes, name) for axes in panels for name in "xy"}
    cells = [grid[row, :] for row in range(len(singles))]
    cells += [grid[len(singles) + place // 2, place % 2] for place in range(len(paired))]
    for axes, cell in zip(singles + paired, cells, strict=True):
        left, bottom = cell.is_first_col(), axes in singles or axes in paired[-2:]
        axes.set_subplotspec(cell)
        axes.tick_params(labelleft=left, labelbottom=True)
        axes.set_xlabel(labels[axes, "x"] if bottom else "", visible=True)
        axes.set_ylabel(labels[axes, "y"] if left else "", visible=True)
    return sum(heights)


def _shared_label(axes: Any, name: str) -> str:
    siblings = getattr(axes, f"get_shared_{name}_axes")().get_siblings(axes)
    return next(filter(None, (getattr(other, f"get_{name}label")() for other in [axes, *siblings])), "")


def _fit_tick_labels(axes: Any) -> float:
    """Wrap long names of rows, and slant crowded names of columns. Returns the height that this adds."""
    added = 0.0
    if isinstance(axes.yaxis.get_major_locator(), FixedLocator) and axes.yaxis.get_tick_params().get("labelleft"):
        labels = [_wrapped(label.get_text(), 22) for label in axes.get_yticklabels()]
        if lines := max((label.count("\n") for label in labels), default=0):
            axes.set_yticks(axes.get_yticks(), labels)
            added = 0.15 * lines * len(labels)
    words = [label for label in axes.get_xticklabels() if any(map(str.isalpha, label.get_text()))]
    if len(words) * max((len(label.get_text()) for label in words), default=0) > 36:
        for label in words:
            label.set(rotation=45, ha="right", rotation_mode="anchor")
    return added


def _wrapped(text: str, letters: float) -> str:
    is_formula = text.replace(r"\$", "").count("$") > 1
    return text if is_formula else textwrap.fill(text, max(int(letters), 12), break_on_hyphens=False)


def _fit_text(figure: Figure) -> int:
    """Wrap titles and labels to their panels, and place the legend. Returns the number of its rows."""
    width, height = figure.get_size_inches()
    for axes in _panels(figure):
        cell, grid = axes.get_subplotspec(), axes.get_gridspec()
        across = (width - 0.8) * len(cell.colspan) / grid.ncols
        shares = grid.get_height_ratios()
        down = (height - 0.3) * sum(shares[row] for row in cell.rowspan) / sum(shares) - 0.3
        for text, inches in [(axes.title, 0.9 * across), (axes.xaxis.label, across), (axes.yaxis.label, down)]:
            text.set_text(_wrapped(text.get_text(), inches * LETTERS_PER_INCH))
    return _place_legend(figure)


def _place_legend(figure: Figure) -> int:
    width = figure.get_figwidth()
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    if len(legends) != 1 or not legends[0].texts or not figure.get_constrained_layout():
        return 0
    old: Any = legends[0]
    labels = [_wrapped(text.get_text(), (width - 0.7) * LETTERS_PER_INCH) for text in old.texts]
    most = max(int((width - 0.3) / (0.5 + max(map(len, labels)) / LETTERS_PER_INCH)), 1)
    rows = math.ceil(len(labels) / most)
    old.remove()
    look = {"frameon": True, "edgecolor": "#bbbbbb", "columnspacing": 1, "handlelength": 1.8, "handletextpad": 0.5}
    look |= {"fontsize": TEXT_SIZE, "title_fontsize": TEXT_SIZE, "title": old.get_title().get_text() or None}
    figure.legend(old.legend_handles, labels, loc="outside upper center", ncols=math.ceil(len(labels) / rows), **look)
    return rows
