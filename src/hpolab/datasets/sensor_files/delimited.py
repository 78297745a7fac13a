"""Read a text file, whose cells are separated by a sign or by spaces."""

import codecs
import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from statistics import median_high
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from bs4 import UnicodeDammit

from hpolab.datasets.sensor_files import header
from hpolab.datasets.sensor_files.header import Header, Table, Wanted
from hpolab.errors import InputError

_QUOTED, _DATE_AND_TIME = rb'"[^"]*"', rb"\d+[-./]\w+[-./]\d+ \d+:\d\d\S*(?: [AP]M)?"
ALIGNED = [re.compile(_QUOTED + rb"|" + cell) for cell in (rb"\S+(?: \S+)*", rb"\S+", _DATE_AND_TIME + rb"|\S+")]
"""What a cell is, where any number of spaces may stand between two."""


class Dialect(NamedTuple):
    separator: str
    aligned: re.Pattern[bytes] | None = None

    def normalised(self, content: bytes) -> bytes:
        """With one separator between two cells, and no space before a quote."""
        if self.aligned:
            return b"\n".join(b"\t".join(self.aligned.findall(line)) for line in content.splitlines())
        if self.separator != " " and b'"' in content:
            return re.sub(re.escape(self.separator).encode() + b' +"', self.separator.encode() + b'"', content)
        return content


DIALECTS = [*map(Dialect, "\t;|, "), *(Dialect("\t", pattern) for pattern in ALIGNED)]


def read(origin: str, content: bytes, wanted: Wanted, check_size: Callable[[int, int], None]) -> Table | None:
    content = _as_utf8(origin, content)
    if not content or content.isspace():
        return None
    dialect, found, rows, ends = _top(origin, content, wanted)
    n_columns = max(len(found.names), median_high([0, *map(len, rows[found.body :])]))
    n_lines = content.count(b"\n" if b"\n" in content else b"\r") + (content[-1] not in b"\r\n")
    check_size(n_lines, n_columns)

    def cells_in(dialect: Dialect) -> Any:
        normal = dialect.normalised(content)
        start = len(_first_lines(normal, ends[found.body]))
        has_quotes = normal.find(b'"', start) >= 0
        cells = _cells(origin, pa.py_buffer(normal)[start:], dialect, n_columns, len(found.names), has_quotes)
        if has_quotes and ends[found.body] + len(cells) < n_lines:
            _check_quotes(origin, cells, dialect.separator)
        return cells

    try:
        cells = cells_in(dialect)
    except InputError:
        if dialect != Dialect(" "):
            raise
        cells = cells_in(Dialect("\t", ALIGNED[1]))  # Only further down do spaces align the columns.
    return Table(origin, cells.rename_columns(found.names), found.units, dialect.separator)


def _top(origin: str, content: bytes, wanted: Wanted) -> tuple[Dialect, Header, list[list[str]], list[int]]:
    """Look at no more lines than the header needs. Most files begin with it."""
    names = re.split(r'["\t;|,]', _first_lines(content, 1).decode(errors="replace"))
    is_on_top = len(wanted.names) > 1 and header.has_all(names, wanted.names)
    with suppress(InputError):
        return _dialect(origin, _first_lines(content, 10 if is_on_top else header.FIRST_ROWS), wanted)
    return _dialect(origin, _first_lines(content, header.MOST_ROWS), wanted)


def _first_lines(content: bytes, count: int) -> bytes:
    lines = itertools.islice(io.TextIOWrapper(io.BytesIO(content), "latin-1", newline=""), count)
    return content[: min(sum(map(len, lines)), 2_000_000)]


def _as_utf8(origin: str, content: bytes) -> bytes:
    """A logger that crashes leaves zeros behind, or half a character. Neither makes a file Windows-1252."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        content = (UnicodeDammit(content[: len(content) // 2 * 2]).unicode_markup or "").encode()
    if len(re.findall(rb"[\x01-\x08\x0e-\x19]", content[:1000])) > 1:
        raise InputError(f"{origin} is not a text file. Save it as CSV, Excel or Parquet, and unpack any archive.")
    content = content.replace(b"\0", b"").removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    if not content.isascii():
        text = codecs.getincrementaldecoder("utf-8")("replace").decode(content)
        damaged, beyond_ascii = text.count("\ufffd"), len(text) - len(text.encode("ascii", "ignore"))
        content = (text if 2 * damaged <= beyond_ascii else content.decode("windows-1252", "replace")).encode()
    return content


def _dialect(origin: str, head: bytes, wanted: Wanted) -> tuple[Dialect, Header, list[list[str]], list[int]]:
    """The first dialect in which the header is as wide as the rows below it; else the nearest to that."""
    tried, usable = [], []
    for dialect, rows, ends in _ways_to_split(head):
        tried.append(rows)
        if not (found := header.find(rows, wanted)):
            continue
        n_names = header.width(found.names)
        body = [row for row in rows[found.body : found.body + 20] if header.filled(row)] or [found.names]
        even = 2 * sum(header.width(row) <= n_names <= len(row) for row in body) > len(body)
        if dialect == Dialect(" ") and ("" in found.names[1:n_names] or not (even and body[0][0])):
            continue  # Several spaces in a row align the columns here, and are no empty cells.
        if even and n_names > 1:
            return dialect, found, rows, ends
        usable.append(((not dialect.aligned, n_names, even), (dialect, found, rows, ends)))
    if not usable:
        raise header.missing(origin, next((rows for rows in tried if _usual_width(rows) > 1), tried[0]), wanted)
    return max(usable, key=lambda way: way[0])[1]


def _ways_to_split(head: bytes) -> Iterator[tuple[Dialect, list[list[str]], list[int]]]:
    """The first rows in each dialect, and the number of lines above each row."""
    signs = [dialect for dialect in DIALECTS[:4] if dialect.separator.encode() in head]
    for dialect in dict.fromkeys([*signs, DIALECTS[0], *DIALECTS[4:]]):
        text = dialect.normalised(re.sub(rb"(?m)^# *", b"", head)).decode(errors="replace")
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=dialect.separator)
        numbered = [(row, reader.line_num) for row in reader]
        yield dialect, [row for row, _ in numbered], [0, *(line for _, line in numbered)]


def _usual_width(rows: list[list[str]]) -> int:
    return median_high([0, *(len(header.filled(row)) for row in rows)])


def _cells(origin: str, body: Any, dialect: Dialect, n_columns: int, n_names: int, has_quotes: bool) -> Any:
    """A row may lack its last cells, or end in empty ones."""
    schema, uneven = pa.schema((str(number), pa.string()) for number in range(n_columns)), {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = next(csv.reader([row.text], delimiter=dialect.separator))
        return "skip"

    table = schema.empty_table()
    if body.size:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=schema.names, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator, newlines_in_values=has_quotes, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=schema, null_values=[""], strings_can_be_null=True
            ),
        )
    beyond = [table.filter(pc.not_equal(pc.utf8_trim_whitespace(cells), ""))[:1] for cells in table.columns[n_names:]]
    for row in itertools.chain(uneven.values(), (list(row.values()) for part in beyond for row in part.to_pylist())):
        cells = [cell or "" for cell in row]
        shown = repr(dialect.separator.join(cells)[:80])
        if header.width(cells) > n_names:
            raise InputError(f"In {origin}, the row {shown} has more cells than the header.")
        if dialect.aligned and 1 < len(cells) < n_names and re.search(r"\d", cells[0]):
            raise InputError(
                f"In {origin}, the row {shown} lacks a cell, and spaces do not show which. Write NA in it."
            )
    if uneven:
        padded = pa.Table.from_pylist([dict(zip(schema.names, row, strict=False)) for row in uneven.values()], schema)
        is_even = np.ones(len(table) + len(uneven), bool)
        is_even[list(uneven)] = False
        places = np.where(is_even, np.cumsum(is_even), len(table) + np.cumsum(~is_even)) - 1
        table = pa.concat_tables([table, padded]).take(places)
    return table.select(range(n_names))


def _check_quotes(origin: str, table: Any, separator: str) -> None:
    """A quote that is not closed swallows the rows below it, up to the next quote."""
    for cells in table.columns:
        for cell in cells.filter(pc.match_substring_regex(cells, "[\r\n]")).to_pylist():
            if cell.count(separator) >= table.num_columns - 1 and re.search(rf"\d{re.escape(separator)}\S", cell):
                raise InputError(
                    f"In {origin}, the quote before {cell.splitlines()[0][:60]!r} is not closed, so the rows below it "
                    "would be lost. Close the quote, or remove it."
                )
