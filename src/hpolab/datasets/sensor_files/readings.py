"""Give each row of the files its run, and its place in time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from hpolab.datasets.sensor_files import clocks, files, reuse, times
from hpolab.datasets.sensor_files.header import Wanted, plain
from hpolab.datasets.sensor_files.layout import Layout, listed
from hpolab.datasets.sensor_files.marks import Written
from hpolab.datasets.sensor_files.table import Joined
from hpolab.errors import InputError

MAX_RUNS, MOST_ROWS_LEFT_OUT = 100_000, 0.2


@dataclass(frozen=True)
class Habits:
    """What the training files showed, beyond their layout."""

    written: dict[str, Written] = field(default_factory=dict)
    """By each column's plain name."""
    time_kind: str = "numbers"
    """Or ``dates``, ``times of day``, or ``rows`` without a time column."""
    chronological: bool = True
    """Whether one clock goes on from run to run."""
    breaks: list[reuse.Break] = field(default_factory=list)
    identifiers: list[str] = field(default_factory=list)
    file_column: str = "file"
    """What the names of the runs are called, where each file is one."""


class Readings:
    """The runs, in time order. Row ``i`` of the files is row ``places[i]`` of these, or of none if that is −1.

    ``habits`` are those of the training files. Without them, these are training files; or, if ``dated`` is given,
    they are for a model of format version 1, which remembers only that.
    """

    def __init__(
        self,
        sources: Sequence[Path | pd.DataFrame],
        layout: Layout,
        wanted: Wanted,
        habits: Habits | None = None,
        dated: bool | None = None,
        file_column: str = "file",
    ) -> None:
        self.layout, self._habits, self._dated = layout, habits, dated
        self.table = table = Joined(sources, wanted, layout)
        self.marks = table.marks(None if dated is None else habits.written if habits else {})
        self.written: dict[str, Written] = {}
        self.notes = list(table.notes)
        self.ids = {name: table.ids(name) for name in wanted.ids}
        self.key_names = listed(layout.run)
        if not layout.run:
            self.key_names = [file_column]
            self.ids[self.key_names[0]] = table.file_of_rows, np.array(files.run_names(sources), object)[table.sources]
        clock = self._read_time()
        sensor = np.zeros(table.n_rows, np.int32) if not table.sensors else self._sensor_of_rows()
        rows = self._usable_rows(clock, sensor)
        clock, sensor, run = clock[rows], sensor[rows], self._runs_of(rows)
        for name in [name for name in wanted.ids if name not in self.key_names]:
            if reuse.tells_runs_apart(run, self.ids[name][0][rows], clock):
                self.notes.append(f"Runs with another {name} share an id, so {name} is part of each run's name.")
                self.key_names.append(name)
                run = self._runs_of(rows)
        self._mend_clock(clock, run, sensor)
        self._arrange(rows, clock, run, sensor)

    @property
    def time_name(self) -> str:
        return " and ".join(listed(self.layout.time)) or "The row's number"

    def _read_time(self) -> NDArray[np.float64]:
        names = listed(self.layout.time)
        if not names:
            self.kind = "rows"
            return np.arange(self.table.n_rows, dtype=float)
        found = {name: self._time_column(name) for name in names}
        clock, self.kind = found[names[0]]
        if len(names) == 1 and self.kind == "times of day" and self._dated is None and (date := self._date_column()):
            self.layout = replace(self.layout, time=[date[0], *names])
            self.notes.append(f"{names[0]} has no date, so that is taken from {date[0]}.")
            clock, self.kind = clock + date[1], "dates"
        elif len(names) == 2:
            clock, self.kind = _combined(found), "dates"
        if self._dated is not None and self._dated != (self.kind != "numbers"):
            then = self._habits.time_kind if self._habits else "dates" if self._dated else "numbers"
            raise InputError(f"{self.time_name} held {then} in training, but holds {self.kind} here.")
        if self._habits and self._habits.time_kind != self.kind:
            raise InputError(f"{self.time_name} held {self._habits.time_kind} in training, but holds {self.kind} here.")
        return clock

    def _time_column(self, name: str) -> tuple[NDArray[np.float64], str]:
        column, pieces, size = self.table.columns.pop(plain(name)), self.table.raw(name), self.table.n_rows
        version_1 = self._dated is not None and not self._habits
        if version_1 and pa.types.is_duration(pieces[0].type):  # It took these for numbers, in whichever unit.
            return np.concatenate([piece.cast(pa.int64()).to_numpy() for piece in pieces]).astype(float), "numbers"
        if 2 * sum(self.table.sizes[piece.file] for piece in column.pieces) > size and not column.is_text:
            written = self.marks.settle(column)
            numbers = column.numbers(np.arange(size), size)
            self.written[plain(name)] = written
            dates = None if self._dated is False else times.from_digits(numbers)
            return (numbers, "numbers") if dates is None else (dates, "dates")
        found = times.read(pieces, self.layout.dates, {} if version_1 else times.ZONES)
        self.layout = replace(self.layout, dates=found.order)
        return found.seconds, "dates" if found.has_dates else "times of day"

    def _date_column(self) -> tuple[str, NDArray[np.float64]] | None:
        """The one column that is called the date, and holds nothing else."""
        columns = [column for name, column in self.table.columns.items() if re.fullmatch(_DATE, name)]
        if len(columns) != 1 or not columns[0].is_text:
            return None
        codes, words = columns[0].words(np.arange(self.table.n_rows), self.table.n_rows)
        found = times.read([pa.chunked_array([words])], self.layout.dates)
        days = np.append(found.seconds, np.nan)[codes]
        if not found.has_dates or np.mean(days % times.DAY == 0) < 0.95:
            return None
        self.layout = replace(self.layout, dates=found.order)
        return self.table.columns.pop(plain(columns[0].name)).name, days

    def _sensor_of_rows(self) -> NDArray[np.int32]:
        sensor = np.full(self.table.n_rows, -1, np.int32)
        for name, number in self.table.sensors.items():
            for piece in self.table.columns[name].pieces:
                sensor[piece.rows] = number
        return sensor

    def _usable_rows(self, clock: NDArray[np.float64], sensor: NDArray[np.int32]) -> NDArray[np.intp]:
        """A row without a run or a time is no reading: a blank line, a remark, a total."""
        size = self.table.n_rows
        named = np.logical_and.reduce([self.ids[name][0] >= 0 for name in self.key_names])
        kept = named & np.isfinite(clock) & (sensor >= 0)
        blank = np.ones(size, bool) if self.kind == "rows" else ~kept & np.isnan(clock)
        for name in listed(self.layout.run):
            blank &= self.ids[name][0] < 0
        for column in self.table.columns.values():
            if blank.any():
                blank &= (
                    column.words(np.where(blank, np.arange(size), -1), size)[0] < 0
                    if column.is_text
                    else np.isnan(column.numbers(np.arange(size), size))
                )
        for faulty, lack in [
            (~named & ~blank, " or ".join(self.key_names)),
            (named & np.isnan(clock) & ~blank, f"{self.time_name} that is a number or a date"),
            (named & np.isfinite(clock) & (sensor < 0) & ~blank, " or ".join(listed(self.layout.channel))),
        ]:
            if count := int(faulty.sum()):
                example = self._describe(int(faulty.argmax()))
                if count > max(MOST_ROWS_LEFT_OUT * size, 3) or not kept.any():
                    raise InputError(f"{count:,} of {size:,} rows have no {lack}. The first has {example}.")
                self.notes.append(f"Rows with no {lack}, left out: {count:,} (the first has {example}).")
        if not (kept := kept & ~blank).any():
            raise InputError(f"{self.table.tables[0].origin} has only blank rows.")
        if (untimed := named & np.isnan(clock)).any():
            run = np.full(size, -1)
            run[named] = self._runs_of(np.flatnonzero(named))
            lost = (np.bincount(run[untimed], minlength=run.max() + 1) > 2) & ~np.isin(range(run.max() + 1), run[kept])
            if lost.any():
                example = self._describe(int(np.argmax(run == lost.argmax())))
                raise InputError(f"No {self.time_name} of a whole run is a number or a date. It begins with {example}.")
        return np.flatnonzero(kept)

    def _describe(self, row: int) -> str:
        file = self.table.file_of_rows[row]
        cells = [np.append(self.ids[name][1], "")[self.ids[name][0][row]] for name in listed(self.layout.run)]
        for pieces in filter(None, map(self.table.raw, listed(self.layout.time))):
            cells.append(str(pieces[file][row - sum(self.table.sizes[:file])].as_py() or ""))
        return f"{', '.join(map(repr, cells))}, in {self.table.tables[file].origin}"

    def _runs_of(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """Runs are numbered in the order of their first rows."""
        run = np.zeros(len(rows), np.intp)
        for codes, names in (self.ids[name] for name in self.key_names):
            run = pd.factorize(run * (len(names) + 1) + codes[rows] + 1)[0]
        if run.max() >= MAX_RUNS:
            raise InputError(f"The readings have {run.max() + 1:,} runs, which is past the limit of {MAX_RUNS:,}.")
        return run

    def _mend_clock(self, clock: NDArray[np.float64], run: NDArray[np.intp], sensor: NDArray[np.int32]) -> None:
        if self.kind == "rows":
            return
        count = clocks.past_midnight(clock, run) if self.kind == "times of day" else 0
        count += clocks.mend(clock, run * (sensor.max() + 1) + sensor, self.kind)
        if count:
            self.notes.append(f"Jumps of the clock within a run, as at midnight or in autumn, taken out: {count:,}.")

    def _arrange(
        self, rows: NDArray[np.intp], clock: NDArray[Any], run: NDArray[np.intp], sensor: NDArray[Any]
    ) -> None:
        in_blocks = bool((np.diff(run) >= 0).mean() > 0.9) if len(run) > 1 else True
        order = _in_time(run, clock)
        rows, clock, lengths = rows[order], clock[order], np.bincount(run)
        breaks = self._habits.breaks if self._habits else reuse.learn_breaks(clock, lengths, self.kind != "rows")
        if not self.layout.run or self.kind == "times of day":
            breaks = []
        found, self.breaks = reuse.find_breaks(clock, lengths, breaks, need_others=not self._habits)
        starts = np.union1d(np.cumsum(lengths) - lengths, found)
        lengths = np.diff(starts, append=len(rows))
        by_file = np.argsort(np.minimum.reduceat(rows, starts), kind="stable")
        first, last = clock[starts][by_file], clock[starts + lengths - 1][by_file]
        self.chronological = clocks.is_shared(first, last, self.kind, in_blocks)
        if self._habits and self.kind == "numbers":
            self.chronological = self._habits.chronological
        if self.chronological:
            by_file = by_file[clocks.order_of_runs(first, self.kind)]
        elif len(starts) > 1 and self.kind != "rows":
            self.notes.append(
                f"{self.time_name} starts afresh in each run or day, so runs keep the order of the files."
            )
        starts, lengths = starts[by_file], lengths[by_file]
        moved = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(len(rows))
        self.source_rows, self.times, self.lengths = rows[moved], clock[moved], lengths
        self.keys = pd.DataFrame({name: self.first_of(name) for name in self.key_names}, dtype=str)
        self.identifiers = {name: self.first_of(name) for name in self.ids}
        self.places = np.full(self.table.n_rows, -1, np.intp)
        self.places[self.source_rows] = np.arange(len(rows))
        if self.table.sensors:
            self._side_by_side(sensor[order][moved])
        if self.kind == "rows":
            self.times = np.arange(self.lengths.sum(), dtype=float) - np.repeat(self.starts, self.lengths)

    @property
    def starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.lengths) - self.lengths

    def first_of(self, name: str) -> NDArray[np.str_]:
        """Each run's first value in a column of names; empty if it has none."""
        codes, names = self.ids[name]
        codes = codes[self.source_rows]
        first = np.minimum.reduceat(np.where(codes >= 0, np.arange(len(codes)), len(codes)), self.starts)
        return np.asarray(np.append(names, "")[np.append(codes, -1)[first]], str)

    def _side_by_side(self, sensor: NDArray[np.int32]) -> None:
        """Stacked rows share a row where they share a moment. A sensor's second reading at a moment gets another."""
        run = np.repeat(np.arange(len(self.lengths)), self.lengths)
        clock = np.zeros(len(run)) if self.kind == "rows" else self.times
        moment = np.r_[0, np.cumsum((np.diff(run) != 0) | (np.diff(clock) != 0))]
        repeat = pd.Series(sensor).groupby(moment * len(self.table.sensors) + sensor).cumcount().to_numpy()
        _, first, places = np.unique(moment * (repeat.max() + 1) + repeat, return_index=True, return_inverse=True)
        if len(first) * len(self.table.sensors) > files.MAX_CELLS:
            raise InputError(f"With a column per sensor, the readings are past the limit of {files.MAX_CELLS:,} cells.")
        self.places[self.source_rows] = places
        self.source_rows, self.times, self.lengths = self.source_rows[first], self.times[first], np.bincount(run[first])


_DATE = r"((log|sample|measurement|production|run|start) ?)?(date|day|datum|fecha|data)"


def _in_time(run: NDArray[np.intp], clock: NDArray[np.float64]) -> NDArray[np.intp]:
    """By run, then by time. Rows of equal time keep their order, or reverse it where the latest row comes first."""
    order = np.argsort(run, kind="stable")
    steps, later = np.diff(clock[order]), run[order][1:]
    steps[np.diff(run[order]) != 0] = 0
    rises, falls = (np.bincount(later[where], minlength=run.max() + 1) for where in (steps > 0, steps < 0))
    if falls.any():
        places = np.flatnonzero(falls[run[order]] > 0)
        rows = order[places]
        ties = np.where((rises[run[rows]] == 0) & (falls[run[rows]] > 1), -rows, rows)
        order[places] = rows[np.lexsort((ties, clock[rows], run[rows]))]
    return order


def _combined(found: Mapping[str, tuple[NDArray[np.float64], str]]) -> NDArray[np.float64]:
    """A date and a time of day, in either order. A spreadsheet may have given the time a date of its own."""
    (date, date_kind), (time, time_kind) = sorted(
        found.values(), key=lambda column: (column[1] != "dates", -np.ptp(np.nan_to_num(column[0] // times.DAY)))
    )
    if date_kind != "dates" or time_kind == "numbers":
        held = " and ".join(f"{name} holds {kind}" for name, (_, kind) in found.items())
        raise InputError(f"Two time columns must be a date and a time of day, such as 14:30:00. Here, {held}.")
    return np.asarray(date // times.DAY * times.DAY + (time % times.DAY if time_kind == "dates" else time))
