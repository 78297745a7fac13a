"""One look for all figures, and one colour-blind-safe colour per optimizer."""

import io
import zlib
from typing import Any

import matplotlib as mpl
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from PIL import Image

from hpolab.reporting.names import DEFAULTS

COLOURS = {  # Okabe and Ito's palette, and Tol's wine and olive.
    "gp": "#0072B2",
    "gp-lcb": "#0072B2",
    "gp-ei": "#56B4E9",
    "gp-pi": "#CC79A7",
    "smac": "#D55E00",
    "smac-today": "#882255",
    "mars": "#E69F00",
    "random": "#009E73",
    "tpe": "#999933",
    "frugal": "#000000",
    "human": "#444444",
}
SPARE_COLOURS = ("#332288", "#AA4499", "#117733", "#44AA99")
NEUTRAL = "#6b7f95"
WIDTH = 8.0


def colour(label: str) -> str:
    plain = label.removesuffix(DEFAULTS)
    return COLOURS.get(plain) or SPARE_COLOURS[zlib.crc32(plain.encode()) % len(SPARE_COLOURS)]


def panels(columns: int = 1, height: float = 3.2, rows: int = 1, **options: Any) -> tuple[Figure, list[Any]]:
    """A figure that pyplot does not know of, so that a notebook shows it only when asked."""
    sns.set_theme("paper", "ticks", font="DejaVu Sans", font_scale=1.1)  # Matplotlib's own, so the same everywhere.
    mpl.rcParams.update({"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False})
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def literal(text: str) -> str:
    """A user's words for a figure, which would otherwise take what lies between dollar signs for a formula."""
    return (text if len(text) <= 50 else f"{text[:24]}…{text[-24:]}").replace("$", r"\$")


def as_png(figure: Figure) -> bytes:
    """With a palette, which makes it a third of the size. K-means keeps the hue of pale, overlapping bands."""
    drawn, packed = io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, dpi=170, bbox_inches="tight", pil_kwargs={"compress_level": 1})
    Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1000).save(packed, "png")
    return packed.getvalue()


def value_axis(axes: Any, low: float, high: float) -> None:
    """Show ``low`` to ``high``, on a log scale with plain numbers if they lie far apart."""
    if low > 0 and high > 3 * low:
        axes.set(yscale="log", ylim=(low / 1.08, high * 1.08))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high > 10 * low else (1, 1.5, 2, 3, 5, 7)))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        margin = 0.06 * (high - low) or 0.1
        axes.set_ylim(low - margin, high + margin)
