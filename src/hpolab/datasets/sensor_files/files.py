"""Find the files, and read each into a table of named columns, within limits of size."""

import bz2
import csv
import gzip
import lzma
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from natsort import natsorted, ns
from python_calamine import CalamineError

from hpolab.datasets.sensor_files import delimited, header, units, workbooks
from hpolab.datasets.sensor_files.header import Table, Wanted, plain
from hpolab.errors import InputError

Source = Path | str | pd.DataFrame
SUFFIX = re.compile(r"(\.(csv|tsv|txt|dat|parquet|pq|xls[xmb]?|ods))(\.(gz|bz2|xz))?$|\.(gz|bz2|xz)$", re.IGNORECASE)
MAX_FILES, MAX_BYTES, MAX_CELLS, MAX_COLUMNS = 200_000, 2_500_000_000, 300_000_000, 2000
_UNPACKERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zXZ": lzma.open}
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11")
_DAMAGE = (pa.ArrowException, CalamineError, EOFError, gzip.BadGzipFile, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|avg|min(imum)?|max(imum)?|std|summe|end\b.*):?")


def find(sources: Source | Sequence[Source], but: Source | None = None) -> tuple[list[Path | pd.DataFrame], list[str]]:
    """Each file once, and a note on any that were passed over. ``but`` is left out, unless there is no other."""
    found: dict[object, Path | pd.DataFrame] = {}
    skipped: list[Path] = []
    given = [sources] if isinstance(sources, Source) else sources
    for source in given:
        if isinstance(source, pd.DataFrame):
            found[id(source)] = source
            continue
        if not (path := Path(source)).exists():
            raise InputError(f"{path} does not exist.")
        inside = natsorted(_walk(path), alg=ns.PATH | ns.IGNORECASE) if path.is_dir() else []
        readable = [file for file in inside if SUFFIX.search(file.name)]
        skipped += [file for file in inside if not SUFFIX.search(file.name)]
        if path.is_dir() and not readable:
            raise InputError(f"{path} holds no CSV, TSV, Excel or Parquet file.")
        for file in readable or [path]:
            found.setdefault(file.resolve(), file)
    if isinstance(but, Path | str) and len(found) > 1:
        found.pop(Path(but).resolve(), None)
    if not found:
        raise InputError("No file of readings was given.")
    chosen = list(found.values())
    paths = [source for source in chosen if isinstance(source, Path)]
    if len(paths) > MAX_FILES or sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise InputError(f"The files are past the limit of {MAX_BYTES / 1e9:g} GB in {MAX_FILES:,} files.")
    spelt = [re.sub(r"[\W_]", "", str(path)).lower() for path in paths]
    if len(given) > 1 and len(paths) == len(chosen) and (paths == sorted(paths) or spelt == sorted(spelt)):
        chosen = list(natsorted(paths, alg=ns.PATH | ns.IGNORECASE))  # A shell expands * to log_10 before log_9.
    return chosen, [f"Files of other kinds, not read: {len(skipped):,} (such as {file})." for file in skipped[:1]]


def _walk(folder: Path) -> Iterator[Path]:
    """The files at any depth, except hidden ones. Links are followed, to each folder once."""

    def fail(error: OSError) -> None:
        raise error

    seen = {folder.resolve()}
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        fresh = {Path(parent, name).resolve(): name for name in folders if not name.startswith((".", "__MACOSX"))}
        folders[:] = [name for real, name in fresh.items() if real not in seen]
        seen.update(fresh)
        yield from (Path(parent, name) for name in names if not name.startswith((".", "~$")))


def run_names(sources: Sequence[Path | pd.DataFrame]) -> list[str]:
    """Each file's name without its suffix. Files of one name are told apart by their folders."""
    paths = [source.absolute() if isinstance(source, Path) else Path(f"/{n}") for n, source in enumerate(sources, 1)]
    names = [SUFFIX.sub("", path.name) if SUFFIX.search(path.name) else path.stem for path in paths]
    if len(set(names)) == len(names):
        return names
    root = os.path.commonpath(paths)
    names = [path.with_name(name).relative_to(root).as_posix() for path, name in zip(paths, names, strict=True)]
    counts = Counter(names)
    for name in (name for name in names if counts[name] > 1):
        raise InputError(f"Each file is a run, but several are called {name!r}. Keep one of them, or give --run.")
    return names


class Reader:
    """Reads one file after another, and keeps count of the room that is left."""

    def __init__(self, wanted: Wanted) -> None:
        self.wanted, self._bytes, self._cells = wanted, 0, 0

    def read(self, source: Path | pd.DataFrame) -> Table | None:
        """The wanted columns come under those very names. An empty file gives nothing."""
        self._origin = str(source) if isinstance(source, Path) else "the DataFrame"
        try:
            table = self._file(source) if isinstance(source, Path) else self._frame(source)
        except csv.Error:
            raise InputError(f"In {self._origin}, a quote is not closed, or a cell is far too long.") from None
        except _DAMAGE as error:
            cause = "a quote is not closed" if "straddl" in str(error) else error
            raise InputError(f"{self._origin} cannot be read: {cause}.") from None
        return table and _named(_without_repeats(table, self.wanted), self.wanted, source)

    def _count(self, rows: int, columns: int) -> None:
        if columns > MAX_COLUMNS:
            raise InputError(f"{self._origin} has {columns:,} columns, which is past the limit of {MAX_COLUMNS:,}.")
        self._cells += rows * max(columns, 10)  # A row counts as ten cells at least, so one limit serves for both.
        if self._cells > MAX_CELLS:
            limit = f"{MAX_CELLS // 10:,} rows or {MAX_CELLS:,} cells"
            raise InputError(f"With {self._origin}, the files are past the limit of {limit}.")

    def _file(self, path: Path) -> Table | None:
        content = path.read_bytes()
        if unpack := next((unpack for start, unpack in _UNPACKERS.items() if content.startswith(start)), None):
            with unpack(BytesIO(content)) as file:
                if self._bytes + file.seek(MAX_BYTES - self._bytes + 1) > MAX_BYTES:  # Seeking keeps nothing.
                    raise InputError(f"Unpacked, {path} takes the files past the limit of {MAX_BYTES / 1e9:g} GB.")
                file.seek(0)
                content = file.read()
        self._bytes += len(content)
        if content.startswith(b"PAR1") or path.suffix.lower() in (".parquet", ".pq"):
            parquet = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
            self._count(parquet.metadata.num_rows, parquet.metadata.num_columns)
            return Table(self._origin, parquet.read())
        if path.suffix.lower() == ".zip":
            raise InputError(f"{path} is an archive. Unpack it, and give the folder.")
        read = workbooks.read if content.startswith(_WORKBOOKS) else delimited.read
        return read(self._origin, content, self.wanted, self._count)

    def _frame(self, frame: pd.DataFrame) -> Table:
        self._count(*frame.shape)
        frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame])
        ids, columns = set(map(plain, self.wanted.ids)), []
        for name, cells in frame.items():
            try:
                columns.append(pa.array(cells, from_pandas=True))
            except pa.ArrowException, OverflowError:
                values = cells.astype(object).where(cells.notna(), "").tolist()
                columns.append(workbooks.mixed(values, plain(str(name)) in ids))
        return Table(self._origin, pa.table(columns, list(map(str, frame.columns))))


def _without_repeats(table: Table, wanted: Wanted) -> Table:
    """Files that were joined repeat their header, and a spreadsheet may end in rows of totals."""
    cells, names = table.cells, [name.strip() for name in table.cells.column_names]
    first = next((column for column, name in zip(cells.columns, names, strict=True) if name), None)
    if first is None or not pa.types.is_string(first.type):
        return table
    dropped = []
    for place in pc.indices_nonzero(pc.is_in(first, pa.array(header.filled(names)))).to_pylist():
        row = [str(column[place].as_py() or "").strip() for column in cells.columns]
        if row == names:
            dropped.append(place)
        elif len(set(header.filled(row)) & set(names)) > max(1, len(names) / 2):
            raise InputError(f"Within {table.origin}, the header changes to {row}. Save each part as a file.")
    last = [plain(cell or "") for cell in first[-8:].to_pylist()]
    top = len(cells) - len(last)
    while wanted.are_readings and last and re.search(r"\d", first[0].as_py() or ""):
        if (word := last.pop()) and (word in last or not _SUMMARY.fullmatch(word)):
            break
        dropped += [top + len(last)] if word else []
    if not dropped:
        return table
    note = f"Rows that repeat the header or sum up the table, left out: {len(dropped):,} in {table.origin}."
    kept = pc.invert(pc.is_in(pa.array(range(len(cells))), pa.array(dropped)))
    return table._replace(cells=cells.filter(kept), notes=[*table.notes, note])


def _named(table: Table, wanted: Wanted, source: Path | pd.DataFrame) -> Table:
    """A column without a name is a row number or padding. A folder called ``line=x`` is a column."""
    names, columns, notes = [name.strip() for name in table.cells.column_names], table.cells.columns, list(table.notes)
    for folder in source.parent.parts if isinstance(source, Path) else ():
        name, equals, value = map(unquote, folder.partition("="))
        if equals and header.place_of(name, names) is None:
            names.append(name)
            columns.append(
                pa.chunked_array([pa.repeat(value.replace("__HIVE_DEFAULT_PARTITION__", ""), len(table.cells))])
            )
    if not header.has_all(names, wanted.names):
        raise header.lacking(table.origin, names, wanted.names)
    found = [*table.units, *[""] * len(names)]
    for name in wanted.names:
        place = header.place_of(name, names) or 0
        found[place], names[place] = found[place] or units.split_name(names[place])[1], name
    kept = []
    for place, (name, cells) in enumerate(zip(names, columns, strict=True)):
        if re.fullmatch(r"|Unnamed: \d+|__index.*", name):
            if place and not name and cells.null_count < len(cells) / 2:
                notes.append(f"Column {place + 1} has no name, and is left out.")
        elif pa.types.is_nested(cells.type) and name in wanted.names:
            raise InputError(f"In {table.origin}, {name} holds lists or records, where single values are needed.")
        elif name not in wanted.names and (pa.types.is_nested(cells.type) or _is_bytes(cells.type)):
            notes.append(f"Left out as neither numbers nor words: {name}.")
        else:
            kept.append(place)
    counts = Counter(plain(names[place]) for place in kept)
    for name in (names[place] for place in kept if counts[plain(names[place])] > 1):
        others = [other for other in names if other != name and plain(other) == plain(name)]
        why = f": letter case does not tell it from {others[0]!r}. Rename one" if others else ""
        raise InputError(f"{table.origin} has more than one column called {name!r}{why}.")
    cells = pa.table([_simple(columns[place]) for place in kept], [names[place] for place in kept])
    return table._replace(cells=cells, units=[found[place].strip() for place in kept], notes=notes)


def _is_bytes(kind: Any) -> bool:
    return not pa.types.is_string(kind) and (isinstance(kind, pa.BaseExtensionType) or "binary" in str(kind))


def _simple(cells: Any) -> Any:
    """Arrow has many types of text, and of numbers. This leaves one of text, and those of numbers and times."""
    if pa.types.is_string(cells.type):
        return cells
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if _is_bytes(cells.type):
        values = [
            value.decode(errors="backslashreplace") if isinstance(value, bytes) else value
            for value in cells.to_pylist()
        ]
        return pa.array([value if value is None else str(value) for value in values], pa.string())
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type) or pa.types.is_temporal(cells.type):
        return cells
    if pa.types.is_decimal(cells.type) and cells.type.scale:
        return cells.cast(pa.float64())
    return cells.cast(pa.string())
