"""Find CSV, TSV and Parquet files, and read each into a table. A text file's cells stay text."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import clevercsv
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from bs4 import UnicodeDammit

from hpolab.errors import InputError, unknown

SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".pq")
MAX_FILES, MAX_BYTES, MAX_CELLS, MAX_COLUMNS = 200_000, 2_500_000_000, 300_000_000, 500
LINES_ABOVE_HEADER = 100
ARCHIVES = (b"PK\3\4", b"\xd0\xcf\x11", b"\x1f\x8b")
"""How workbooks and compressed files begin."""


def plain(name: str) -> str:
    """Column names match whatever their case, spaces and underscores."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").split()).casefold()


def find(paths: Iterable[Path], but: Path | None = None) -> list[Path]:
    """Each file once. A folder gives its files at any depth, except hidden ones and ``but``."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in SUFFIXES
            and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
            and file.is_file()
        ]
        if path.is_dir() and not inside:
            raise InputError(f"{path} holds no CSV, TSV or Parquet file.")
        for file in inside or [path]:
            found.setdefault(file.resolve(), file)
    found.pop(but.resolve() if but else Path(), None)
    if not found:
        raise InputError("No file of readings was given.")
    if len(found) > MAX_FILES or sum(file.stat().st_size for file in found) > MAX_BYTES:
        raise InputError(f"The files are past the limit of {MAX_BYTES / 1e9:g} GB in {MAX_FILES:,} files.")
    return list(found.values())


def tables(files: Iterable[Path], required: Sequence[str]) -> Iterator[tuple[Path, Any]]:
    """Each file's Arrow table, with the ``required`` columns under those very names."""
    room = MAX_CELLS
    for path in files:
        try:
            table = (_parquet if path.suffix.lower() in (".parquet", ".pq") else _text)(path, required, room)
        except (pa.ArrowException, csv.Error) as error:
            raise InputError(f"{path} cannot be read: {error}") from None
        if table is not None:
            room -= table.num_rows * max(table.num_columns, 10)
            yield path, _named(path, table, required)


def _check_size(path: Path, rows: int, columns: int, room: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{path} has {columns:,} columns, which is past the limit of {MAX_COLUMNS}.")
    if rows * max(columns, 10) > room:  # A row counts as ten cells at least, so one limit serves for both.
        limit = f"{MAX_CELLS // 10:,} rows or {MAX_CELLS:,} cells"
        raise InputError(f"With {path}, the files are past the limit of {limit}.")


def _parquet(path: Path, required: Sequence[str], room: int) -> Any:
    with pyarrow.parquet.ParquetFile(path) as file:
        _check_size(path, file.metadata.num_rows, file.metadata.num_columns, room)
        return file.read()


def _text(path: Path, required: Sequence[str], room: int) -> Any:
    content = path.read_bytes()
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if decoded is None or content.startswith(ARCHIVES):
        raise InputError(f"{path} is not a text file. Save it as CSV, TSV or Parquet.")
    whole = decoded.replace("\0", "")  # A logger that crashes leaves zeros behind.
    del decoded, content
    head, content = whole[:1_000_000], whole.encode()
    del whole
    if not head.strip():
        return None
    lines = list(itertools.islice(io.StringIO(head, newline=""), LINES_ABOVE_HEADER + 20))
    start, separator, rows = _header(path, lines, required)
    names = rows[0] + [""] * (max(map(len, rows[1:]), default=0) - len(rows[0]))
    _check_size(path, content.count(b"\n"), len(names), room)
    body = pa.py_buffer(content)[len("".join(lines[: start + 1]).encode()) :]
    return _cells(path, body, separator, len(names), len(rows[0])).rename_columns(names)


def _header(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, str, list[list[str]]]:
    """The first line that names the required columns, its separator, and the rows from there on."""
    wanted = set(map(plain, required))
    hits = [sum(name in line for name in wanted) for line in map(plain, lines)]
    likely = sorted(range(len(lines)), key=lambda number: -hits[number])
    best: list[str] = []
    for start in likely[:5]:
        dialect = clevercsv.Sniffer().sniff("".join(lines[start : start + 4]), delimiters=list(",;\t|"))
        separator = (dialect and dialect.delimiter) or ","
        rows = list(csv.reader(lines[start : start + 10], delimiter=separator, skipinitialspace=True))
        if wanted <= set(map(plain, rows[0])):
            return start, separator, rows
        best = best or rows[0]
    raise _missing(path, best, required)


def _cells(path: Path, body: Any, separator: str, width: int, named: int) -> Any:
    """A row may lack its last cells, or end in empty ones."""
    schema, uneven = pa.schema((str(number), pa.string()) for number in range(width)), []

    def set_aside(row: Any) -> str:
        uneven.append(row.text)
        return "skip"

    even = schema.empty_table()
    if body.size:
        even = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=schema.names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=set_aside),
            pyarrow.csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
        )
    rows = list(csv.reader(uneven, delimiter=separator))
    rows += [
        list(row.values())
        for column in schema.names[named:]
        for row in even.filter(even[column].is_valid())[:1].to_pylist()
    ]
    for row in rows:
        if any(cell and cell.strip() for cell in row[named:]):
            shown = separator.join(cell or "" for cell in row)
            raise InputError(f"In {path}, the row {shown[:80]!r} has more cells than the header.")
    padded = [dict(zip(schema.names, row, strict=False)) for row in rows[: len(uneven)]]
    return pa.concat_tables([even, pa.Table.from_pylist(padded, schema)])


def _missing(path: Path, names: Sequence[str], required: Sequence[str]) -> InputError:
    lacking = next(name for name in required if plain(name) not in map(plain, names))
    return InputError(f"{path}: {unknown('column', lacking, [name[:60] for name in names[:40]])}")


def _named(path: Path, table: Any, required: Sequence[str]) -> Any:
    """A column without a name is a row number or padding."""
    kept = [n for n, name in enumerate(table.column_names) if not re.fullmatch(r"\s*|Unnamed: \d+|__index.*", name)]
    table, spelling = table.select(kept), {plain(name): name for name in required}
    names = list(map(plain, table.column_names))
    if not spelling.keys() <= set(names):
        raise _missing(path, table.column_names, required)
    for name in (name for name in table.column_names if names.count(plain(name)) > 1):
        raise InputError(f"{path} has more than one column called {name!r}.")
    return table.rename_columns([spelling.get(plain(name), name.strip()) for name in table.column_names])
