"""A figure as a page shows it: in SVG, so that its text stays text, once for a desktop and once for a phone."""

import io
import re
import zlib
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, unquote

import matplotlib as mpl
from markupsafe import Markup, escape
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure

from hpolab.reporting import layouts

MOST_POINTS = 600
"""More dots than these become one image inside the SVG, and so does a map."""
_TIP = "tip:"


def tips(dots: Any, texts: Iterable[str]) -> None:
    """Show a text when the pointer rests on one of the dots of a scatter plot."""
    dots.set_urls([_TIP + quote(text) for text in texts])


def picture(figure: Figure, name: str) -> Markup:
    """Of a figure that :func:`layouts.widen` has laid out. It is left in its narrow layout."""
    for axes in figure.axes:
        for dots in axes.collections:
            dots.set_rasterized(isinstance(dots, QuadMesh) or len(dots.get_offsets()) > MOST_POINTS)  # type: ignore[arg-type]
        for line in axes.lines:
            line.set_rasterized(line.get_marker() != "None" and len(line.get_xydata()) > MOST_POINTS)  # type: ignore[arg-type]
    wide = _svg(figure, f"{name} wide", "wide")
    for axes in figure.axes:
        for dots in axes.collections:
            dots.set_urls([None])  # A phone has no pointer.
    layouts.narrow(figure)
    return Markup(wide + _svg(figure, f"{name} narrow", "narrow"))


def _svg(figure: Figure, salt: str, kind: str) -> str:
    """``salt`` keeps its ids apart from those of the page's other figures, and the same in every run."""
    file = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": salt, "svg.image_inline": True}):
        figure.savefig(file, format="svg", dpi=130, transparent=True)
    box, body = re.findall(r'(?s)viewBox="([^"]*)".*?</defs>(.*)</svg>', file.getvalue())[0]
    classes: dict[str, str] = {}
    body = re.sub(r"<[^>]*>", lambda tag: _classed(_shortened(tag[0]), classes), re.sub(r">\s+<", "><", body))
    body = re.sub(
        rf'<a href="{_TIP}([^"]*)"[^>]*>(.*?)</a>',
        lambda dot: f"<g><title>{escape(unquote(dot[1]))}</title>{dot[2]}</g>",
        body,
    )
    sheet = "".join(f".{name}{{{style}}}" for style, name in classes.items())
    return f'<svg class="{kind}" viewBox="{box}" aria-hidden="true"><style>{sheet}</style>{body.strip()}</svg>'


def _classed(tag: str, classes: dict[str, str]) -> str:
    """Hundreds of marks have one style, so it becomes a class. A style has the same class in every figure."""
    if not (style := re.search(r' style="([^"<]*)"', tag)):
        return tag
    name = classes.setdefault(style[1], f"s{zlib.crc32(style[1].encode()):x}")
    return tag.replace(style[0], f' class="{name}"')


def _shortened(tag: str) -> str:
    """Without the ids that recur in every figure, the font that the page sets, and digits too fine to see."""
    tag = re.sub(r"\s+", " ", tag).replace("xlink:", "")
    tag = re.sub(r'^<g id="[^"]*"|^(<image .*) id="[^"]*"', lambda found: found[1] or "<g", tag)
    tag = re.sub(r'; font-family: [^;"]*| transform="rotate\(-?0 [^)]*\)"', "", tag)
    if tag.startswith('<path d="') and not re.search(r" [CQ] ", tag):  # A line: a tenth of a point is fine enough.
        tag = re.sub(r'd="[^"]*"', lambda line: re.sub(r"(\.\d)\d+| L(?= )", r"\1", line[0]), tag, count=1)
    return tag if tag.startswith("<image") else re.sub(r"(\.\d\d)\d+", r"\1", tag)
