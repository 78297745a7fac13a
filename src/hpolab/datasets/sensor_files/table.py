"""Any number of files as one table, whose rows are counted through all of them."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hpolab.datasets.sensor_files import cells, files, header, units
from hpolab.datasets.sensor_files.cells import Column
from hpolab.datasets.sensor_files.habits import Written
from hpolab.datasets.sensor_files.header import Table, Wanted, plain
from hpolab.datasets.sensor_files.layout import Layout, listed
from hpolab.datasets.sensor_files.marks import Marks
from hpolab.errors import InputError

_TIME = re.compile(
    r"\d:\d\d|\d[-/. ]\w+\.?[-/. ]\d\d(\d\d)?\b|[a-zA-Z]{3}\.? \d+,? \d{4}|\d{8}[T _-]\d{4}|^P.*\d[HMS]$"
)


class Joined:
    """Files may order their columns as they like. Each sensor of stacked rows becomes a column."""

    def __init__(self, sources: Sequence[Path | pd.DataFrame], wanted: Wanted, layout: Layout) -> None:
        self.tables: list[Table] = []
        """Those that have rows, without their cells."""
        self.sources: list[int] = []
        self.sizes: list[int] = []
        self.columns: dict[str, Column] = {}
        """By their plain names."""
        self.sensors: dict[str, int] = {}
        """Those of them that come from stacked rows, numbered."""
        self.notes: list[str] = []
        self._layout = layout
        self._raw: dict[str, list[Any]] = {name: [] for name in [*wanted.ids, *listed(layout.time)]}
        self.n_rows, reader = 0, files.Reader(wanted)
        for number, source in enumerate(sources):
            if self._add(reader.read(source)):
                self.sources.append(number)
        if not self.tables:
            first = sources[0] if isinstance(sources[0], Path) else "The DataFrame"
            raise InputError(f"{first} has no rows{', nor has any other file' if len(sources) > 1 else ''}.")
        with_rows = set(self.sources)
        if empty := [source for number, source in enumerate(sources) if number not in with_rows]:
            example = f" (such as {empty[0]})" if isinstance(empty[0], Path) else ""
            self.notes.insert(0, f"Files without rows: {len(empty):,}{example}.")
        self.notes = list(dict.fromkeys(self.notes))
        if len(self.notes) > 6:
            self.notes[5:] = [f"There are {len(self.notes) - 5:,} more such notes."]
        self._check_units_in_names()

    def _add(self, table: Table | None) -> bool:
        """Returns whether it had rows. Each column's text is let go once it is numbers, to spare memory."""
        if not table or not (size := len(table.cells)):
            return False
        layout, rows = self._layout, slice(self.n_rows, self.n_rows + size)
        found = dict(zip(table.cells.column_names, table.cells.columns, strict=True))
        for name, pieces in self._raw.items():
            place = header.place_of(name, found)
            pieces.append(pa.chunked_array([pa.nulls(size, pa.string())]) if place is None else table.cells[place])
        table = table._replace(cells=None)
        written = {plain(name): _units_in(found[name]) for name in found if plain(name).endswith(" unit")}
        if layout.value:
            self._unstack(table, found, found[layout.value])
        time, named = listed(layout.time), layout.named
        for name, unit in zip(list(found), table.units, strict=True):
            values = found.pop(name)
            if name in time or name not in named:
                column = self._column(name)
                self._declare(column, [unit, *written.get(f"{plain(name)} unit", ())], table)
                if not (name in time and _holds_times(values)):
                    column.add(len(self.tables), rows, values)
        self.tables.append(table)
        self.sizes.append(size)
        self.notes += table.notes
        self.n_rows += size
        return True

    def _column(self, name: str) -> Column:
        return self.columns.setdefault(plain(name), Column(name))

    @staticmethod
    def _declare(column: Column, found: Sequence[str | None], table: Table) -> None:
        for unit in filter(None, found):
            column.declared.setdefault(unit, table.origin)

    def _unstack(self, table: Table, found: dict[str, Any], values: Any) -> None:
        parts = [cells.text(found[name]) for name in listed(self._layout.channel)]
        tags = pc.binary_join_element_wise(*parts, " / ").combine_chunks().dictionary_encode()
        names, codes = tags.dictionary.to_pylist(), cells.as_array(tags.indices.fill_null(-1))
        if len(self.sensors.keys() | set(map(plain, names))) > files.MAX_COLUMNS:
            raise InputError(f"{table.origin} names {len(names):,} sensors, past the limit of {files.MAX_COLUMNS:,}.")
        unit = next((found[name] for name in found if re.fullmatch(r"(\w+ )?units?|uom", plain(name))), None)
        taken, order = (
            {plain(name): name for name in found if name not in self._layout.named},
            np.argsort(codes, kind="stable"),
        )
        for name, rows in zip(
            names, np.split(order, np.searchsorted(codes[order], range(len(names))))[1:], strict=True
        ):
            if plain(name) in taken:
                raise InputError(f"In {table.origin}, {name!r} and {taken[plain(name)]!r} are too alike. Rename one.")
            taken[plain(name)] = name
            self.sensors.setdefault(plain(name), len(self.sensors))
            self._column(name).add(len(self.tables), self.n_rows + rows, values.take(rows))
            if unit is not None:
                self._declare(self._column(name), _units_in(unit.take(rows)), table)

    def _check_units_in_names(self) -> None:
        """``p [bar]`` in some files and ``p [kPa]`` in the others are one sensor, and not two with gaps."""
        seen: dict[str, Column] = {}
        for column in self.columns.values():
            bare, unit = units.split_name(re.sub(r"[_ ](\w\w+|[CFK])$", r" (\1)", column.name))
            other = seen.setdefault(plain(bare), column) if unit else column
            if other is not column and not {piece.file for piece in column.pieces} & {
                piece.file for piece in other.pieces
            }:
                raise InputError(f"Some files have {other.name} and others {column.name}. Convert them to one unit.")

    @cached_property
    def file_of_rows(self) -> NDArray[np.int32]:
        return np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)

    def sensor_of_rows(self) -> NDArray[np.int32]:
        """The number of the sensor that each stacked row names, or −1. Rows that are not stacked all have 0."""
        sensor = np.full(self.n_rows, -1 if self._layout.channel else 0, np.int32)
        for name, number in self.sensors.items():
            for piece in self.columns[name].pieces:
                sensor[piece.rows] = number
        return sensor

    def raw(self, name: str) -> list[Any]:
        """A time column's cells, for each file."""
        return self._raw.get(name, [])

    def ids(self, name: str) -> tuple[NDArray[np.int32], NDArray[Any]]:
        """Each row's place in an array of names, in the order of their first rows; −1 for an empty cell."""
        chunks = [chunk for piece in self._raw[name] for chunk in cells.text(piece).chunks]
        encoded = pa.chunked_array(chunks, pa.string()).combine_chunks().dictionary_encode()
        return cells.as_array(encoded.indices.fill_null(-1)), cells.as_array(encoded.dictionary)

    def absent_from(self, column: Column) -> str | None:
        """A file that lacks the column."""
        present = {piece.file for piece in column.pieces}
        lacking = (table.origin for file, table in enumerate(self.tables) if file not in present)
        return None if plain(column.name) in self.sensors else next(lacking, None)

    def marks(self, remembered: Mapping[str, Written] | None, earlier: Mapping[str, set[str]] | None = None) -> Marks:
        return Marks(self.columns.values(), self.tables, self._layout.decimal, remembered, earlier or {})


def _units_in(values: Any) -> list[str]:
    """Nothing, if the column names something else, such as the units of a plant."""
    found = cells.text(values).unique().drop_null().to_pylist()
    return found if any(map(units.is_known, found)) else []


def _holds_times(values: Any) -> bool:
    """Dates or times, as against numbers. A look at some cells saves trying millions as numbers."""
    if not pa.types.is_string(values.type):
        return bool(pa.types.is_temporal(values.type))
    sample = values.take(np.arange(0, len(values), len(values) // 15 + 1)).drop_null().to_pylist()
    return 2 * sum(bool(_TIME.search(cell)) for cell in sample) > len(sample)
