"""Read the right sheet of a spreadsheet's workbook."""

import re
import zipfile
from collections.abc import Callable, Sequence
from datetime import timedelta
from decimal import Decimal
from io import BytesIO
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from hpolab.datasets.sensor_files import header
from hpolab.datasets.sensor_files.header import Header, Table, Wanted
from hpolab.errors import InputError, unknown

MAX_UNPACKED, MAX_CELLS = 1_000_000_000, 50_000_000
"""A workbook's cells take far more memory than a text file's, so it has lower limits."""


def read(origin: str, content: bytes, wanted: Wanted, check_size: Callable[[int, int], None]) -> Table | None:
    has_merged_cells = _check_archive(origin, content)
    book = CalamineWorkbook.from_filelike(BytesIO(content))
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if wanted.sheet:
        if (place := header.place_of(wanted.sheet, book.sheet_names)) is None:
            raise InputError(f"{origin}: {unknown('sheet', wanted.sheet, book.sheet_names)}")
        names = [book.sheet_names[place]]
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=has_merged_cells) for name in names}
    heads = {
        name: [list(map(_as_text, row)) for row in sheet.to_python(nrows=header.FIRST_ROWS)]
        for name, sheet in sheets.items()
        if sheet.start
    }
    if not heads:
        return None
    headers = {name: found for name, rows in heads.items() if (found := header.find(rows, wanted))}
    if not headers:
        largest = max(heads, key=lambda name: sheets[name].height)
        raise header.missing(f"{origin} (sheet {largest!r})", heads[largest], wanted)
    chosen = _likeliest(headers, wanted)
    ambiguous = InputError(
        f"In {origin}, the sheets {', '.join(map(repr, chosen))} could each be meant. Name one with --sheet."
    )
    found = headers[chosen[0]]
    if len(chosen) > 1 and (not wanted.ids or any(headers[name][:2] != found[:2] for name in chosen)):
        raise ambiguous
    check_size(sum(sheets[name].height for name in chosen), len(found.names))
    parts = [_rows(sheets[name], headers[name].body) for name in chosen]
    ids = [place for name in wanted.ids if (place := header.place_of(name, found.names)) is not None]
    runs = [{tuple(row[place] for place in ids) for row in rows} - {("",) * len(ids)} for rows in parts]
    if len(parts) > 1 and (
        len(set().union(*runs)) < sum(map(len, runs)) or len({len(rows[0]) for rows in parts if rows}) > 1
    ):
        raise ambiguous  # Sheets of different runs continue each other. Others may be copies or summaries.
    rows = [row for part in parts for row in part]
    columns = [mixed([row[place] for row in rows], place in ids) for place in range(len(found.names))]
    notes = [f"Of the sheets of {origin}, read: {', '.join(chosen)}."] if len(heads) > 1 else []
    return Table(origin, pa.table(columns, found.names), found.units, notes=notes)


def _check_archive(origin: str, content: bytes) -> bool:
    """A sheet is unpacked as one block, out to its farthest cell. Returns whether the format has merged cells."""
    if not content.startswith(b"PK"):
        return True
    with zipfile.ZipFile(BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise InputError(f"{origin} unpacks to more than the limit of {MAX_UNPACKED / 1e9:g} GB. Save it as CSV.")
        for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                declared = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if declared and _area(declared) <= MAX_CELLS:
                continue
            if _area(re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', archive.read(name))) > MAX_CELLS:  # Filled cells only.
                raise InputError(
                    f"A sheet of {origin} is past the limit of {MAX_CELLS:,} cells. Delete any stray cell far from "
                    "its table, or save it as CSV."
                )
        return "mimetype" not in archive.namelist()


def _area(cells: Sequence[tuple[bytes, bytes]]) -> int:
    letters = max((column for column, _ in cells), key=lambda column: (len(column), column), default=b"")
    columns: int = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    return columns * max((int(row) for _, row in cells), default=0)


def _likeliest(headers: dict[str, Header], wanted: Wanted) -> list[str]:
    def fit(name: str) -> tuple[bool, ...]:
        names = headers[name].names
        unlikely = any(header.has_all(names, [column]) for column in wanted.unlikely)
        usual = header.plain(name) == header.plain(wanted.usual_sheet or "")
        return header.has_all(names, wanted.likely), usual, not unlikely, len(header.filled(names)) > 1

    best = max(map(fit, headers))
    return [name for name in headers if fit(name) == best]


def _rows(sheet: Any, body: int) -> list[list[Any]]:
    """Cells that are merged down a column all have the value that is shown across them."""
    rows, (top, left) = sheet.to_python(), sheet.start
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if first - top >= body and 0 <= column - left < sheet.width:
            for row in rows[first - top : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return list(islice(rows, body, None))


def _as_text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(pd.Timedelta(cell) if isinstance(cell, timedelta) else cell)


def mixed(cells: list[Any], is_id: bool) -> Any:
    """An Arrow column of cells that each have a type. A number among words is spelt without a decimal mark."""
    cells = [None if cell == "" else cell for cell in cells]
    if not is_id and set(map(type, cells)) <= {float, int, type(None)}:
        return pa.array([cell if cell is None else float(cell) for cell in cells], pa.float64())

    def spelt(cell: Any) -> str:
        if is_id or not isinstance(cell, float) or not cell % 1 > 0:
            return _as_text(cell)
        exponent = int(Decimal(str(cell)).as_tuple().exponent)
        return f"{Decimal(str(cell)).scaleb(-exponent):f}e{exponent}"

    return pa.array([cell if cell is None else spelt(cell) for cell in cells], pa.string())
