"""Axes whose ticks are plain numbers, and which give room to the range that matters."""

import math
from typing import Any

import numpy as np
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullLocator


def plain_number(value: float, _: Any = None) -> str:
    return f"{value:,.10g}".replace("-", "−") if value == 0 or 1e-4 <= abs(value) < 1e6 else f"{value:.3g}"


def plain_ticks(axis: Any) -> None:
    """Of a log scale: 2, 5 and 10 in place of powers, and few enough to fit a narrow panel."""
    low, high = sorted(axis.get_view_interval())
    decades, upright = math.log10(high / low), axis.axis_name == "y"
    if decades < 0.6:
        locator: Any = MaxNLocator(5, steps=[1, 2, 5, 10])
    elif decades < 1.1:
        locator = LogLocator(subs=(1, 1.5, 2, 3, 4, 5, 7) if upright else (1, 2, 3, 5))
    elif decades < (2.7 if upright else 1.7):
        locator = LogLocator(subs=(1, 2, 5))
    elif decades < 2.7 and low > 0.01:
        locator = LogLocator(subs=(1, 3))
    else:
        locator = LogLocator(numticks=8 if upright else 4 if low < 0.001 else 5)
    axis.set(major_locator=locator, major_formatter=FuncFormatter(plain_number), minor_locator=NullLocator())


def stretch(axis: Any, low: float, high: float, fine: float, ticks: int = 7) -> bool:
    """Show ``low`` to ``high``, with so much room near ``low`` that a difference of ``fine`` can be seen there.

    The scale is the logarithm of the distance from a point just below ``low``. Where a linear one does as well, it
    is used, and the answer is False.
    """
    name = axis.axis_name
    if not 0 < 4 * fine < high - low:
        margin = 0.06 * (high - low) or 0.1
        axis.axes.set(**{f"{name}lim": (low - margin, high + margin)})
        return False

    def forward(values: Any) -> Any:
        return np.log(np.maximum(np.subtract(values, low) / fine + 1, 1e-3))

    def backward(places: Any) -> Any:
        return low + fine * np.expm1(places)

    length = float(forward(high))
    getattr(axis.axes, f"set_{name}scale")("function", functions=(forward, backward))
    axis.axes.set(**{f"{name}lim": backward(np.array([-0.06, 1.04]) * length)})
    places, slack = np.linspace(0, length, ticks), 0.24 * length / (ticks - 1)
    windows = [(max(place - slack, -0.06 * length), min(place + slack, 1.04 * length)) for place in places]
    axis.set_major_locator(FixedLocator([_roundest(*backward(np.array(window))) for window in windows]))
    axis.set(major_formatter=FuncFormatter(plain_number), minor_locator=NullLocator())
    return True


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits between the two."""
    power = 10.0 ** math.floor(math.log10(high - low))
    candidates = (round((low + high) / 2 / (power * step)) * power * step for step in (10, 5, 2, 1))
    return next((number for number in candidates if low <= number <= high), (low + high) / 2)
