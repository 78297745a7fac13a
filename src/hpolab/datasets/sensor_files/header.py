"""Find the header among a file's first rows, and the columns that were asked for in it."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from hpolab.datasets.sensor_files import units
from hpolab.errors import InputError, unknown

FIRST_ROWS, MOST_ROWS = 120, 2000
"""The header is looked for in the first rows, and if it is not there, in more."""
_NUMBER = re.compile(r"\s*(?!1/[a-z])[-+−(]?[$€£]?[.,]?\d", re.IGNORECASE)
_COMPLAINT = re.compile(r"(n/?a|nan|null|none|#.*|err\w*|bad|over\w*)$", re.IGNORECASE)
Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Wanted:
    """What is known of a table before it is read."""

    names: Sequence[str]
    """It has these columns."""
    ids: Sequence[str] = ()
    """These hold names, even where they look like numbers."""
    columns: Sequence[str] | None = None
    """Its columns, if it has no header."""
    sheet: str | None = None
    usual_sheet: str | None = None
    """The sheet to take if several would do."""
    likely: Sequence[str] = ()
    unlikely: Sequence[str] = ()
    """Of several sheets, the right one has the likely columns and lacks the unlikely ones."""
    are_readings: bool = True
    """Only readings have rows of units and of totals. Among labels, ``C`` is a class and ``Max`` an id."""


class Header(NamedTuple):
    names: list[str]
    units: list[str]
    body: int
    """The number of the first row below the header and its units."""


class Table(NamedTuple):
    """One file's cells as an Arrow table. A text file's cells are still text."""

    origin: str
    cells: Any
    units: Sequence[str] = ()
    separator: str = ""
    notes: Sequence[str] = ()


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """Column names match whatever their case, spaces and underscores."""
    return " ".join(unicodedata.normalize("NFKC", name).removeprefix("#").replace("_", " ").split()).casefold()


def place_of(name: str, names: Collection[str]) -> int | None:
    """``time`` also finds ``Time (s)``, if nothing else could be meant."""
    if plain(name) in (spellings := list(map(plain, names))):
        return spellings.index(plain(name))
    bare = [plain(units.split_name(other)[0]) for other in names]
    return bare.index(plain(name)) if bare.count(plain(name)) == 1 else None


def has_all(names: Collection[str], wanted: Sequence[str]) -> bool:
    return all(place_of(name, names) is not None for name in wanted)


def filled(row: Sequence[str]) -> list[str]:
    return list(filter(str.strip, row))


def width(row: Sequence[str]) -> int:
    """Without the empty cells at its end."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1].strip()), 0)


def _has_number(row: Sequence[str]) -> bool:
    return any(map(_NUMBER.match, row))


def _is_units(row: Sequence[str]) -> bool:
    cells = filled(row)
    known = sum(units.is_known(cell) or cell.strip()[0] in "[(" for cell in cells)
    return bool(cells) and 2 * known >= len(cells) and not _has_number(row)


def find(rows: Rows, wanted: Wanted) -> Header | None:
    """The header is the fullest row of names. Of several, it is the first that has readings right below it."""
    if names := list(wanted.names or wanted.columns or ()):
        first = plain(names[0])
        places = [n for n, row in enumerate(rows) if first in plain.__wrapped__(" ".join(row)) and has_all(row, names)]
    else:
        counts = [sum(bool(_NUMBER.match(cell)) for cell in row) for row in rows]
        below = [max(counts[place + 1 : place + 20], default=int(not place)) for place in range(len(rows))]
        places = [n for n, row in enumerate(rows) if counts[n] < min(below[n], len(filled(row)) / 2)]
    if not places:
        return _given(rows, wanted.columns) if wanted.columns else None
    fullest = max(len(filled(rows[place])) for place in places)
    places = [place for place in places if len(filled(rows[place])) == fullest]
    if fullest > 2:  # No line of a title is as wide as such a table, so what follows a header is none.
        places = [place for place in places if place - 1 not in places or _has_number(rows[place - 1])]
    headers = [
        _with_units(rows, place, fullest > 2) if wanted.are_readings else Header(list(rows[place]), [], place + 1)
        for place in places
    ]
    return min(headers, key=lambda found: (_has_number(found.names), not _is_body(rows[found.body :])))


def _is_body(rows: Rows) -> bool:
    return all(map(_has_number, [row for row in rows[:6] if filled(row)][:3]))


def _with_units(rows: Rows, place: int, is_wide: bool) -> Header:
    """Loggers write a row of units under the header, and may add more such rows."""
    below = rows[place + 1 : place + 6]
    wordy = next((number for number, row in enumerate(below) if _has_number(row)), 0)
    for row in below[:wordy]:
        above_numbers = [cell for cell, first in zip(row, below[wordy], strict=False) if _NUMBER.match(first)]
        are_labels = is_wide and len(set(filled(above_numbers))) > 1 and not any(map(_COMPLAINT.match, above_numbers))
        if _is_units(above_numbers) or any(map(units.is_known, above_numbers[1:])) or are_labels:
            return Header(list(rows[place]), list(row), place + 1 + wordy)
    return Header(list(rows[place]), [], place + 1)


def _given(rows: Rows, columns: Sequence[str]) -> Header | None:
    """Without a header, the table begins with the first row of readings that is not part of a title."""
    places = [number for number, row in enumerate(rows) if _has_number(row)]
    fitting = [place for place in places if width(rows[place]) <= len(columns) <= len(rows[place])]
    if not fitting or 2 * len(fitting) <= len(places) - places.index(fitting[0]):
        return None
    return Header(list(columns), [], fitting[0])


def missing(origin: str, rows: Rows, wanted: Wanted) -> InputError:
    """Why :func:`find` found nothing."""
    if wanted.columns:
        most = max(map(width, rows), default=0)
        return InputError(f"--columns gives {len(wanted.columns)} names, but the rows of {origin} have {most} cells.")
    if any(cell.count("\n") > 3 for row in rows[:20] for cell in row):
        return InputError(f"In {origin}, a quote near the top is not closed. Close it, or remove it.")
    guess = find(rows[:FIRST_ROWS], Wanted([])) or next(
        (Header(list(row), [], 0) for row in rows[:1] if not _has_number(row)), None
    )
    if guess is None or not wanted.names:
        return InputError(f"{origin} has no header. Name its columns with --columns A,B,... or in its first row.")
    return lacking(origin, guess.names, wanted.names)


def lacking(origin: str, names: Sequence[str], wanted: Sequence[str]) -> InputError:
    name = next((name for name in wanted if place_of(name, names) is None), wanted[0])
    return InputError(f"{origin}: {unknown('column', name, [other[:60] for other in filled(names)[:40]])}")
