"""The manual as pages beside the reports, so that links to it work wherever the reports were made."""

import re
import shutil
from pathlib import Path

import mistune

from hpolab import paths
from hpolab.reporting import html, outline

as_html = mistune.create_markdown(escape=False, plugins=["table", "strikethrough"])


def write(output: Path) -> dict[str, str]:
    """Into ``output/docs``. Returns the title of each page, by its link from ``output``."""
    shutil.rmtree(folder := output / "docs", ignore_errors=True)
    folder.mkdir()
    titles = {}
    for source in sorted(paths.docs().glob("*.md")):
        text = outline.parse(str(as_html(source.read_text("utf-8"))))
        for element in text.select("a[href], img[src]"):
            attribute = "href" if element.name == "a" else "src"
            if target := _target(str(element[attribute]), output):
                element[attribute] = target
            else:
                element.unwrap()
        title = text.h1.get_text() if text.h1 else source.stem
        (folder / f"{source.stem}.html").write_text(html.page("manual.html", title=title, text=text), "utf-8")
        titles[f"docs/{source.stem}.html"] = title
    return titles


def _target(link: str, output: Path) -> str:
    """Where a link of the manual leads from its page: nowhere, if it is to a file that only a checkout has."""
    if report := re.fullmatch(r"\.\./reports/\w+/([^#]+)(#.*)?", link):
        return f"../{report[1]}{report[2] or ''}" if (output / report[1]).exists() else ""
    return "" if link.startswith("../") else re.sub(r"^([\w-]+)\.md", r"\1.html", link)
