"""A page per notebook, and the index of them."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from hpolab import paths
from hpolab.lab import headlines, manual
from hpolab.lab.headlines import Headline
from hpolab.lab.paper import Paper
from hpolab.lab.profile import FULL_PROFILE
from hpolab.lab.progress import Tally
from hpolab.reporting import outline
from hpolab.reporting.html import page, render
from hpolab.reporting.names import duration
from hpolab.reporting.terms import RESEARCH_TERMS

TOPICS = {
    "parameters": "the parameters",
    "injected-parameters": "the parameters",
    "objective": "how a configuration is trained and scored",
    "space": "the search space",
    "finding": "the finding",
}
"""What the code of a cell with each tag is about."""
_NEIGHBOURS = re.compile(r'(?s)(<span class="neighbours">).*?(</span>)')


class Summary(BaseModel):
    """What the index and the terminal say of a notebook."""

    notebook: str
    title: str
    subject: str
    """What it tests, in the few words that stand beside a verdict on the index."""
    paper: Paper | None
    profile: str
    findings: list[str]
    linked_findings: list[str]
    """The same, with Markdown's links to the figures and tables."""
    verdicts: str
    stand_in: str
    reductions: list[str]
    tally: Tally
    figure: str

    @property
    def page(self) -> str:
        return f"{quote(self.notebook)}.html"


@dataclass
class Part:
    """A part of the index: a paper with its notebooks, or one notebook that has no paper."""

    paper: Paper | None
    summaries: list[Summary]
    headlines: list[Headline]

    @property
    def overview(self) -> str:
        return headlines.overview(self.headlines)


def notebook_page(notebook: Any, folder: Path) -> str:
    """An executed notebook as a short paper: the cell tagged ``finding`` comes first, and code is folded."""
    from pygments.formatters import HtmlFormatter

    summary = Summary.model_validate_json((folder / "summary.json").read_text("utf-8"))
    title, *rest = notebook.cells
    cells = [title, *sorted(rest, key=lambda cell: "finding" not in cell.metadata.get("tags", ()))]
    sections = [_section(cell) for cell in cells]
    for before, section in pairwise(sections):
        if section["code"] and not (section["html"] or section["text"]):  # Adjacent folds become one.
            section["code"], before["code"] = before["code"] + section["code"], ""
            section["topics"] = before["topics"] + section["topics"]
    _name_the_claims(sections, headlines.gather(_claims(folder), {}))
    light, dark = (HtmlFormatter(style=name).get_token_style_defs(".code") for name in ("xcode", "github-dark"))
    code_style = "\n".join(["@media (prefers-color-scheme: light) {", *light, "}"])
    code_style += "\n".join(["@media (prefers-color-scheme: dark) {", *dark, "}"])
    files = sorted(path.name for path in folder.glob("*.csv"))
    return page("notebook.html", RESEARCH_TERMS, summary=summary, sections=sections, code_style=code_style, files=files)


def _section(cell: Any) -> dict[str, Any]:
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import PythonLexer

    if cell.cell_type == "markdown":
        return {"code": "", "topics": [], "html": [_relinked(str(manual.as_html(cell.source)))], "text": []}
    outputs = cell.get("outputs", [])
    shown = [output.data for output in outputs if "data" in output]
    parts = [_relinked(_as_html(data)) for data in shown if {"text/html", "image/png"} & data.keys()]
    return {
        "code": highlight(cell.source, PythonLexer(), HtmlFormatter(cssclass="code")),
        "topics": _topics(cell, "".join(parts)),
        "html": parts,
        "text": [output.text for output in outputs if output.get("name") == "stdout"]
        + [data["text/plain"] for data in shown if data.keys() == {"text/plain"}],
    }


def _as_html(data: dict[str, str]) -> str:
    if "text/html" in data:
        return data["text/html"]
    return f'<img alt="A figure" src="data:image/png;base64,{data["image/png"]}">'


def _relinked(html: str) -> str:
    """A notebook links to other notebooks and to the manual's sources. Its page links to their pages."""
    html = re.sub(r'href="\.\./docs/([\w-]+)\.md', r'href="docs/\1.html', html)
    return re.sub(r'href="([\w-]+)\.ipynb', r'href="\1.html', html)


def _topics(cell: Any, shown: str) -> list[str]:
    """What a cell's code is about: by its tag, by its opening comment, or else by what it does."""
    if tagged := [TOPICS[tag] for tag in cell.metadata.get("tags", ()) if tag in TOPICS]:
        return tagged
    if comment := re.match(r"# ([^.:\n]+)", cell.source):
        return [comment[1][0].lower() + comment[1][1:]]
    figures, tables = shown.count('class="picture"'), shown.count('class="dataframe"')
    signs = {
        "running the searches": "lab.search(" in cell.source,
        "training and scoring chosen configurations": "lab.evaluate(" in cell.source,
        "the ablation path": "lab.ablation(" in cell.source,
        "judging the claims": "report.claims(" in cell.source,
        "the record of how this page was made": "report.provenance(" in cell.source,
        f"drawing the figure{'s' if figures > 1 else ''}": figures,
        f"making the table{'s' if tables > 1 else ''}": tables,
    }
    return [topic for topic, applies in signs.items() if applies] or ["the calculation of this step"]


def _name_the_claims(sections: list[dict[str, Any]], main: list[Headline]) -> None:
    """Under a figure or table stand the main claims that rest on it, in the words of the index."""
    resting: dict[str, list[Any]] = {}
    for headline in main:
        for case in headline.cases:
            resting.setdefault(case.evidence, []).append((headline.claim, case))
    for section in sections:
        for place, part in enumerate(section["html"]):
            if (figure := re.match(r'\s*<figure id="([^"]+)"', part)) and (cases := resting.pop(figure[1], None)):
                section["html"][place] = part + render("evidence_for", cases=cases)


def _claims(folder: Path) -> list[dict[str, str]]:
    with (folder / "claims.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def without_neighbours(html: str) -> str:
    """A notebook's page as it was made. The links to the previous and next pages change as those come and go."""
    return _NEIGHBOURS.sub(r"\1\2", html)


def _link_neighbours(output: Path, summaries: list[Summary]) -> None:
    for before, summary, after in zip([None, *summaries], summaries, [*summaries[1:], None], strict=False):
        path = output / f"{summary.notebook}.html"
        start, _, end = without_neighbours(path.read_text("utf-8")).rpartition(opening := '<span class="neighbours">')
        path.write_text(start + opening + render("neighbours", before=before, after=after) + end, "utf-8")


def _figure_of(output: Path, summary: Summary) -> str:
    """A report's main figure with its caption, as its page has them, and with links that work from the index."""
    text = (output / f"{summary.notebook}.html").read_text("utf-8")
    found = re.search(rf'(?s)<figure id="{re.escape(summary.figure)}(-\d)?">\s*<label.*?</figure>', text)
    if not found:
        return ""
    figure: Any = outline.parse(found[0]).figure
    for link in figure.select("a.term"):
        link.unwrap()
    figure.select_one("a.anchor").attrs.pop("class")
    for link in figure.select("figcaption a[href^='#']"):
        link["href"] = summary.page + link["href"]
    figure.select("figcaption a")[-1].string = "See it in its report"
    figure["id"] = f"{outline.slug(summary.notebook)}-{summary.figure}"
    return str(figure)


def _parts(summaries: list[Summary], main: list[Headline]) -> list[Part]:
    """A main claim goes to the paper that lists it, or else to the first notebook that tests it."""
    parts: dict[Paper | str, Part] = {}
    for summary in summaries:
        parts.setdefault(summary.paper or summary.notebook, Part(summary.paper, [], [])).summaries.append(summary)
    left = {headline.claim: headline for headline in main}
    for part in parts.values():
        part.headlines += [left.pop(claim) for claim in (part.paper.headlines if part.paper else ()) if claim in left]
    for part in parts.values():
        notebooks = [summary.notebook for summary in part.summaries]
        part.headlines += [headline for headline in left.values() if headline.cases[0].notebook in notebooks]
    return list(parts.values())


def write_index(output: Path) -> list[Summary]:
    """``index.html`` and ``claims.csv``, of the notebooks that have a page in ``output``; and the README's table."""
    summaries = []
    for path in sorted(output.glob("*/summary.json")):
        with suppress(ValidationError):  # A page that an earlier release left here.
            if (output / f"{path.parent.name}.html").exists():
                summaries.append(Summary.model_validate_json(path.read_text("utf-8")))
    tables = [
        (output / summary.notebook / "claims.csv").read_bytes().splitlines(keepends=True) for summary in summaries
    ]
    lines = [line for place, table in enumerate(tables) for line in table[1 if place else 0 :]]
    (output / "claims.csv").write_bytes(b"".join(lines))
    parts = _parts(summaries, headlines.gather(_claims(output), {each.notebook: each.subject for each in summaries}))
    papers = [part for part in parts if part.paper]
    total = sum((summary.tally for summary in summaries), Tally())
    index = page(
        "index.html",
        RESEARCH_TERMS,
        profile=output.name,
        summaries=summaries,
        papers=papers,
        others=[part for part in parts if not part.paper],
        figure_of=partial(_figure_of, output),
        manual=manual.write(output),
        total=total,
        cpu_time=duration(total.cpu_seconds),
    )
    (output / "index.html").write_text(index, "utf-8")
    _link_neighbours(output, summaries)
    if output.name == FULL_PROFILE:
        by_name = {part.paper.name: part.headlines for part in parts if part.paper}
        headlines.update_readme(paths.home() / "README.md", headlines.markdown(by_name, f"reports/{FULL_PROFILE}"))
    return summaries
