"""Pages and their parts, from the templates beside this file. They load nothing from the network."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from hpolab.reporting import layouts, outline, pictures
from hpolab.reporting.terms import TERMS

TEMPLATES = Path(__file__).with_name("templates")
_LINK = re.compile(r"\[([^\[\]]+)\]\((#[\w-]+|\.\./docs/[\w-]+\.md(?:#[\w-]+)?)\)")


def linked(text: str, page: str = "") -> Markup:
    """Text stays text, but for `code`, and for Markdown's links to an anchor of ``page`` or to the manual."""

    def link(found: re.Match[str]) -> str:
        target = escape(page) + Markup(found[2]) if found[2].startswith("#") else found[2]
        return f'<a href="{target}">{found[1]}</a>'

    return Markup(_LINK.sub(link, re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text)))))


def unlinked(text: str) -> str:
    return _LINK.sub(r"\1", text)


def _titled(caption: str) -> tuple[str, str]:
    """A caption's first sentence, with any "Figure 2." before it, and the rest."""
    title, rest = re.findall(r"(?s)^((?:(?:Figure|Table) \d+\. )?.*?(?:[.?] |\Z))(.*)", caption)[0]
    return title.strip(), rest


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(TEMPLATES)
    found = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    found.filters |= {"linked": linked, "unlinked": unlinked, "titled": _titled}
    return found


def render(part: str, **values: Any) -> str:
    """One macro of ``parts.html``."""
    return str(getattr(_templates().get_template("parts.html").module, part)(**values))


def page(template: str, terms: Mapping[str, str] = TERMS, **values: Any) -> str:
    return outline.complete(_templates().get_template(template).render(**values), render, terms)


def figure(drawn: Figure, caption: str, name: str = "") -> str:
    """A captioned figure for a page, which uses the figure up. ``name`` is its anchor."""
    layouts.widen(drawn)
    picture = pictures.picture(drawn, name or caption)
    return render("figure", picture=picture, caption=f"{caption} {drawn.get_label()}".strip(), name=name)


def table(frame: Any) -> str:
    """A DataFrame, with its index as the first column."""
    flat = frame.reset_index(names=frame.index.name or "").replace("", "–")
    return str(flat.to_html(index=False, float_format="{:z.2f}".format, na_rep="–", border=0))
