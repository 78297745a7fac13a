"""Each row's time, from no column, from one, or from a date and a time of day."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hpolab.datasets.sensor_files import times
from hpolab.datasets.sensor_files.habits import Habits, TimeKind
from hpolab.datasets.sensor_files.header import plain
from hpolab.datasets.sensor_files.layout import Layout, listed
from hpolab.datasets.sensor_files.marks import Marks
from hpolab.datasets.sensor_files.table import Joined
from hpolab.errors import InputError

_DATE = re.compile(r"((log|sample|measurement|production|run|start) ?)?(date|day|datum|fecha|data)")
Timed = tuple[NDArray[np.float64], TimeKind]


class Clock:
    """Takes its columns out of the table. ``layout`` gains what was found: the order of dates, or a date column."""

    def __init__(self, table: Joined, marks: Marks, layout: Layout, trained: Habits | None) -> None:
        self._table, self._marks, self.layout, self._trained = table, marks, layout, trained
        found = {name: self._column(name) for name in listed(layout.time)}
        if [kind for _, kind in found.values()] == ["times of day"] and not trained:
            found = self._date_column() | found
            self.layout = replace(self.layout, time=list(found))
        rows: Timed = np.arange(table.n_rows, dtype=float), "rows"
        self.times, self.kind = _combined(found) if len(found) == 2 else next(iter(found.values()), rows)
        self.name = " and ".join(found) or "place"
        is_alike = trained and trained.version_1 and "numbers" not in (self.kind, trained.time_kind)
        if trained and self.kind != trained.time_kind and not is_alike:
            raise InputError(f"{self.name} held {trained.time_kind} in training, but holds {self.kind} here.")

    def _column(self, name: str) -> Timed:
        table, trained = self._table, self._trained
        column, pieces, version_1 = table.columns.pop(plain(name)), table.raw(name), trained and trained.version_1
        if version_1 and pa.types.is_duration(pieces[0].type):  # It took these for numbers, in whichever unit.
            return np.concatenate([piece.cast(pa.int64()).to_numpy() for piece in pieces]).astype(float), "numbers"
        if 2 * sum(table.sizes[piece.file] for piece in column.pieces) > table.n_rows and not column.is_text:
            self._marks.settle(column)
            numbers = column.numbers(np.arange(table.n_rows), table.n_rows)
            dates = None if trained and trained.time_kind == "numbers" else times.from_digits(numbers)
            return (numbers, "numbers") if dates is None else (dates, "dates")
        found = times.read(pieces, self.layout.dates, {} if version_1 else times.ZONES)
        self.layout = replace(self.layout, dates=found.order)
        return found.seconds, "dates" if found.has_dates else "times of day"

    def _date_column(self) -> dict[str, Timed]:
        """The one column that is called the date, if it holds nothing else."""
        table = self._table
        columns = [column for name, column in table.columns.items() if _DATE.fullmatch(name)]
        if len(columns) != 1 or not columns[0].is_text:
            return {}
        codes, words = columns[0].words(np.arange(table.n_rows), table.n_rows)
        found = times.read([pa.chunked_array([words])], self.layout.dates)
        days = np.append(found.seconds, np.nan)[codes]
        if not found.has_dates or np.mean(days % times.DAY == 0) < 0.95:
            return {}
        self.layout = replace(self.layout, dates=found.order)
        table.notes.append(f"The times of day take their dates from {columns[0].name}.")
        return {table.columns.pop(plain(columns[0].name)).name: (days, "dates")}


def _combined(found: dict[str, Timed]) -> Timed:
    """A date and a time of day, in either order. A spreadsheet may have given the time a date of its own."""
    (date, date_kind), (time, time_kind) = sorted(
        found.values(), key=lambda column: (column[1] != "dates", -np.nanmax(column[0] // times.DAY, initial=0))
    )
    if time_kind == "numbers" and (digits := times.time_from_digits(time)) is not None:
        time, time_kind = digits, "times of day"
    if date_kind != "dates" or time_kind == "numbers":
        held = " and ".join(f"{name} holds {kind}" for name, (_, kind) in found.items())
        raise InputError(f"Two time columns must be a date and a time of day, such as 14:30:00. Here, {held}.")
    return date // times.DAY * times.DAY + (time % times.DAY if time_kind == "dates" else time), "dates"
