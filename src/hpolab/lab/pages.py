"""A page per notebook, and the index of them."""

import csv
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from hpolab import paths
from hpolab.lab import headlines
from hpolab.lab.profile import FULL_PROFILE
from hpolab.lab.progress import Tally
from hpolab.reporting.html import page
from hpolab.reporting.names import duration


class Summary(BaseModel):
    """What the index and the terminal say of a notebook."""

    notebook: str
    title: str
    paper: str
    profile: str
    findings: list[str]
    verdicts: str
    stand_in: str
    reductions: list[str]
    tally: Tally
    figure: str


def notebook_page(notebook: Any, summary: Summary) -> str:
    """An executed notebook as a short paper: the cell tagged ``finding`` comes first, and code is folded."""
    from nbconvert.filters import markdown2html_mistune
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import PythonLexer

    formatter = HtmlFormatter(cssclass="code")
    title, *rest = notebook.cells
    cells = [title, *sorted(rest, key=lambda cell: "finding" not in cell.metadata.get("tags", ()))]
    sections: list[dict[str, Any]] = []
    for cell in cells:
        if cell.cell_type == "markdown":
            sections.append({"code": "", "html": [markdown2html_mistune(cell.source)], "text": []})
            continue
        shown = [output.data for output in cell.outputs if "data" in output]
        sections.append(
            {
                "code": highlight(cell.source, PythonLexer(), formatter),
                "html": [_as_html(data) for data in shown if {"text/html", "image/png"} & data.keys()],
                "text": [output.text for output in cell.outputs if output.get("name") == "stdout"]
                + [data["text/plain"] for data in shown if data.keys() == {"text/plain"}],
            }
        )
    for before, section in pairwise(sections):
        if section["code"] and not (section["html"] or section["text"]):  # Adjacent folds become one.
            section["code"], before["code"] = before["code"] + section["code"], ""
    return page("notebook.html", summary=summary, sections=sections, code_style=formatter.get_style_defs(".code"))


def _as_html(data: dict[str, str]) -> str:
    return data.get("text/html") or f'<img alt="" src="data:image/png;base64,{data["image/png"]}">'


def write_index(output: Path) -> list[Summary]:
    """``index.html`` and ``claims.csv``, of the notebooks that have a page in ``output``; and the README's table."""
    summaries = [
        Summary.model_validate_json(path.read_text())
        for path in sorted(output.glob("*/summary.json"))
        if (output / f"{path.parent.name}.html").exists()
    ]
    tables = [(output / summary.notebook / "claims.csv").read_text().splitlines(keepends=True) for summary in summaries]
    lines = [line for place, table in enumerate(tables) for line in table[1 if place else 0 :]]
    (output / "claims.csv").write_text("".join(lines))
    total = sum((summary.tally for summary in summaries), Tally())
    claims = list(csv.DictReader(lines))
    shown = {"summaries": summaries, "claims": claims, "headlines": headlines.tables(claims), "total": total}
    (output / "index.html").write_text(
        page("index.html", profile=output.name, cpu_time=duration(total.cpu_seconds), **shown)
    )
    if output.name == FULL_PROFILE:
        headlines.update_readme(paths.home() / "README.md", claims)
    return summaries
