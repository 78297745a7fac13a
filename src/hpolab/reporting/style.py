"""One look for all figures, and one colour-blind-safe colour per optimizer."""

import io
import zlib
from typing import Any

import seaborn as sns
from matplotlib.figure import Figure
from PIL import Image

from hpolab.reporting import scales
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
    "human-unclipped": "#444444",
}
SPARE_COLOURS = ("#332288", "#AA4499", "#117733", "#44AA99")
NEUTRAL = "#6b7f95"
FAINT = "#d0d4d9"
WIDTH = 8.0
TEXT_SIZE = 10
"""In points. A page never shows a point smaller than a pixel."""


def colour(label: str) -> str:
    plain = label.removesuffix(DEFAULTS)
    return COLOURS.get(plain) or SPARE_COLOURS[zlib.crc32(plain.encode()) % len(SPARE_COLOURS)]


def use_style() -> None:
    sizes = ["font.size", "axes.labelsize", "axes.titlesize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize"]
    look: dict[str, Any] = {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titleweight": "bold",
        "axes.linewidth": 0.7,
    }
    look |= dict.fromkeys(sizes, TEXT_SIZE) | {"legend.frameon": False}
    sns.set_theme("paper", "ticks", font="DejaVu Sans", rc=look)  # Matplotlib's own font, so the same everywhere.


def panels(columns: int = 1, height: float = 3.2, rows: int = 1, **options: Any) -> tuple[Figure, list[Any]]:
    """A figure that pyplot does not know of, so that a notebook shows it only when asked."""
    use_style()
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def explain(figure: Any, sentence: str) -> None:
    """Add to the caption. The code that draws a mark explains it, so no caption tells of one that is absent."""
    if sentence not in figure.get_label():
        figure.set_label(f"{figure.get_label()} {sentence}".strip())


def literal(text: str) -> str:
    """A user's words for a figure, which would otherwise take what lies between dollar signs for a formula."""
    return (text if len(text) <= 50 else f"{text[:24]}…{text[-24:]}").replace("$", r"\$")


def as_png(figure: Figure) -> bytes:
    """With a palette, which makes it a third of the size. K-means keeps the hue of pale, overlapping bands."""
    drawn, packed = io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, dpi=150, bbox_inches="tight", pil_kwargs={"compress_level": 1})
    Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1000).save(packed, "png")
    return packed.getvalue()


def value_axis(axes: Any, low: float, high: float) -> None:
    """Show ``low`` to ``high``, on a log scale with plain numbers if they lie far apart."""
    if low > 0 and high > 3 * low:
        axes.set(yscale="log", ylim=(low / 1.08, high * 1.08))
        scales.plain_ticks(axes.yaxis)
    else:
        margin = 0.06 * (high - low) or 0.1
        axes.set_ylim(low - margin, high + margin)
