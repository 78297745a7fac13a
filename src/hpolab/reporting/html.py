"""Pages and their parts, from the templates beside this file. They load nothing from the network."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

TEMPLATES = Path(__file__).with_name("templates")


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(TEMPLATES)
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def render(part: str, **values: Any) -> str:
    """One macro of ``parts.html``."""
    return str(getattr(_templates().get_template("parts.html").module, part)(**values))


def page(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


def table(frame: Any) -> str:
    """A DataFrame, with its index as the first column."""
    flat = frame.reset_index(names=frame.index.name or "")
    return str(flat.to_html(index=False, float_format="{:z.2f}".format, na_rep="", border=0))
