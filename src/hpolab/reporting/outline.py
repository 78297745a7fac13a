"""What every page gets once it is written: anchors, a list of contents, tables that scroll, and its terms."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from bs4 import BeautifulSoup, Tag

LEAST_SECTIONS = 3
"""A page with fewer needs no list of contents."""


def parse(html: str) -> BeautifulSoup:
    return BeautifulSoup(html, "html.parser")


def complete(html: str, render: Callable[..., str], terms: Mapping[str, str]) -> str:
    """``render`` gives the HTML of a part."""
    page = parse(html)
    main: Any = page.main
    if found := _link_terms(page, main, terms):
        main.append(parse(render("terms", terms=found)))
    _give_anchors(main)
    for table in main.find_all("table"):
        _make_scrollable(page, table)
    for code in main.find_all("pre"):
        code["tabindex"] = "0"
    sections = [
        (heading["id"], heading.get_text())
        for heading in main.select("h2")
        if not heading.find_parent(class_="finding")
    ]
    if len(sections) >= LEAST_SECTIONS:
        main.find("h2", id=sections[0][0]).insert_before(parse(render("contents", sections=sections)))
    return str(page)


def slug(text: str) -> str:
    """The anchor that GitHub gives to a heading."""
    return re.sub(r"[^\w\- ]", "", text.strip().lower()).replace(" ", "-")


def _give_anchors(main: Tag) -> None:
    """Where a figure and a table have one name, the second gets a number after it."""
    taken: set[str] = set()
    for element in [*main.select("figure"), *main.select("h2, h3")]:
        title = element.select_one("figcaption b") or element
        anchor = wanted = str(element.get("id") or slug(title.get_text()))
        copies = 1
        while anchor in taken:
            copies += 1
            anchor = f"{wanted}-{copies}"
        taken.add(anchor)
        element["id"] = anchor
        if link := element.select_one("a.anchor"):
            link["href"] = f"#{anchor}"


def _make_scrollable(page: BeautifulSoup, table: Tag) -> None:
    """A table with a long text in it wraps. One of numbers keeps its lines, and its first column stays in view."""
    for corner in table.select("thead th"):
        if not corner.get_text():
            corner.name = "td"
    is_prose = any(len(cell.get_text()) > 45 for cell in table.select("td + td"))
    table["class"] = " ".join([*table.get_attribute_list("class"), "prose" if is_prose else "numbers"])
    for cell in table.select("td + td") if is_prose else ():
        if re.fullmatch(r"[-+±\d.,%() ]+(to [-+\d.,%)]+)?", cell.get_text()):
            cell["class"] = "number"
    table.wrap(page.new_tag("div", attrs={"class": "scroll", "tabindex": "0"}))


def _link_terms(page: BeautifulSoup, main: Tag, terms: Mapping[str, str]) -> list[tuple[str, str, str]]:
    """Returns the anchor, the name and the meaning of each term that occurs."""
    found = []
    texts = [text for text in main.find_all(string=True) if _is_prose(text)]
    for term, meaning in sorted(terms.items(), key=lambda item: item[0].lower()):
        first_letter = f"[{term[0]}{term[0].upper()}]"
        pattern = re.compile(rf"(?<![\w-]){first_letter}{re.escape(term[1:])}s?(?![\w-])")
        for place, text in enumerate(texts):
            if match := pattern.search(text):
                anchor = f"term-{slug(term)}"
                link = page.new_tag(
                    "a", string=match[0], attrs={"class": "term", "href": f"#{anchor}", "title": meaning}
                )
                before, after = page.new_string(text[: match.start()]), page.new_string(text[match.end() :])
                text.replace_with(before, link, after)
                texts[place : place + 1] = [before, after]
                found.append((anchor, term, meaning))
                break
    return found


def _is_prose(text: Any) -> bool:
    around = {parent.name for parent in text.parents}
    return bool(around & {"p", "li", "figcaption", "td"}) and not around & {
        "a",
        "code",
        "cite",
        "details",
        "nav",
        "label",
    }
