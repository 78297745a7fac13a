"""Give each row of the files its run, and its place in time."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpolab.datasets.sensor_files import clocks, files, reuse
from hpolab.datasets.sensor_files.habits import Habits
from hpolab.datasets.sensor_files.header import Wanted, plain
from hpolab.datasets.sensor_files.layout import Layout, listed
from hpolab.datasets.sensor_files.table import Joined
from hpolab.datasets.sensor_files.time_columns import Clock
from hpolab.errors import InputError

MAX_RUNS, MOST_ROWS_LEFT_OUT = 100_000, 0.2
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+[12]\d")
_WRITE_ISO = "Write times as numbers, or as in 2024-03-14 23:58:00."


class Readings:
    """The runs in time order: their ``keys``, their ``lengths``, and the ``times`` of their rows.

    Row ``i`` of the files is row ``places[i]`` of these, or none if that is −1. ``source_rows`` is the way back.
    """

    def __init__(
        self,
        sources: Sequence[Path | pd.DataFrame],
        layout: Layout,
        wanted: Wanted,
        trained: Habits | None = None,
        file_column: str = "file",
        part_of_name: Collection[str] = (),
        ignore: Collection[str] = (),
    ) -> None:
        """``trained`` is None for training files. ``part_of_name`` are machine columns that the labels tell apart."""
        self.table = table = Joined(sources, wanted, layout)
        self.marks, self.notes, self._trained = table.marks(trained.written if trained else None), table.notes, trained
        self.clock = Clock(table, self.marks, layout, trained)
        self.layout, self.key_names = self.clock.layout, listed(layout.run) or [file_column]
        self._ids = {name: table.ids(name) for name in wanted.ids}
        if not layout.run:
            self._ids[file_column] = table.file_of_rows, np.array(files.run_names(sources), object)[table.sources]
        sensor = table.sensor_of_rows()
        rows = self._usable_rows(sensor)
        times, run = self.clock.times[rows], self._runs_of(rows)
        for name in [name for name in wanted.ids if name not in self.key_names]:
            machine = self._ids[name][0][rows]
            if (name in part_of_name and machine.max() > 0) or reuse.tells_runs_apart(run, machine, times):
                self.notes.append(f"Runs with another {name} share an id, so {name} is part of each run's name.")
                self.key_names.append(name)
                run = self._runs_of(rows)
        if jumps := clocks.mend(times, run, sensor[rows], table.file_of_rows[rows], self.clock.kind):
            self.notes.append(f"Jumps of the clock within a run, as at midnight or in autumn, taken out: {jumps:,}.")
        self._arrange(rows, times, run)
        self.identifiers = {name: self._first_of(name) for name in self._ids}
        self.keys = pd.DataFrame({name: self.identifiers[name] for name in self.key_names}, dtype=str)
        self.places = np.full(table.n_rows, -1, np.intp)
        self.places[self.source_rows] = np.arange(len(rows))
        if table.sensors:
            self._side_by_side(sensor[self.source_rows], ignore)
        if self.clock.kind == "rows":
            self.times = np.arange(self.lengths.sum(), dtype=float) - np.repeat(self.starts, self.lengths)

    @property
    def starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.lengths) - self.lengths

    def _usable_rows(self, sensor: NDArray[np.int32]) -> NDArray[np.intp]:
        """A row without a run or a time is no reading: a blank line, a remark, a total."""
        size, timed = self.table.n_rows, np.isfinite(self.clock.times)
        named, blank = np.logical_and.reduce([self._ids[name][0] >= 0 for name in self.key_names]), self._blank_rows()
        kept = named & timed & (sensor >= 0) & ~blank
        for faulty, lack, way_on in [
            (~named, " or ".join(self.key_names), "Write it in each row."),
            (named & ~timed, f"{self.clock.name} that is a number or a date", _WRITE_ISO),
            (named & timed & (sensor < 0), " or ".join(listed(self.layout.channel)), "Write it in each row."),
        ]:
            if count := int((faulty & ~blank).sum()):
                example = self._describe(int(np.argmax(faulty & ~blank)))
                if count > max(MOST_ROWS_LEFT_OUT * size, 3) or not kept.any():
                    raise InputError(f"{count:,} of {size:,} rows have no {lack}. The first is {example}. {way_on}")
                self.notes.append(f"Rows with no {lack}, left out: {count:,} (the first is {example}).")
        if not kept.any():
            raise InputError(f"{self.table.tables[0].origin} has only blank rows.")
        if (named & ~timed & ~blank).any():
            rows = np.flatnonzero(named & ~blank)
            run = self._runs_of(rows)
            for lost in np.flatnonzero((np.bincount(run) > 2) & (np.bincount(run, timed[rows]) == 0)):
                example = self._describe(int(rows[np.argmax(run == lost)]))
                raise InputError(f"No {self.clock.name} of a whole run can be read, from {example} on. {_WRITE_ISO}")
        return np.flatnonzero(kept)

    def _blank_rows(self) -> NDArray[np.bool_]:
        size = self.table.n_rows
        blank = np.ones(size, bool) if self.clock.kind == "rows" else np.isnan(self.clock.times)
        for name in listed(self.layout.run):
            blank &= self._ids[name][0] < 0
        for column in self.table.columns.values():
            if blank.any() and column.is_text:
                blank &= column.words(np.arange(size), size)[0] < 0
            elif blank.any():
                blank &= np.isnan(column.numbers(np.arange(size), size))
        return blank

    def _describe(self, row: int) -> str:
        file = self.table.file_of_rows[row]
        cells = [np.append(self._ids[name][1], "")[self._ids[name][0][row]] for name in listed(self.layout.run)]
        for pieces in filter(None, map(self.table.raw, listed(self.layout.time))):
            cells.append(str(pieces[file][row - sum(self.table.sizes[:file])].as_py() or ""))
        return f"{', '.join(map(repr, cells)) or 'a row'} in {self.table.tables[file].origin}"

    def _runs_of(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """Runs are numbered in the order of their first rows."""
        run = np.zeros(len(rows), np.intp)
        for column in self.key_names:
            codes, names = self._ids[column]
            for rounded in filter(_ROUNDED.fullmatch, names[:MAX_RUNS]):
                raise InputError(f"A spreadsheet has rounded ids in {column}, such as {rounded}. Save them as text.")
            run = pd.factorize(run * (len(names) + 1) + codes[rows] + 1)[0]
        if run.max() >= MAX_RUNS:
            raise InputError(f"The readings have {run.max() + 1:,} runs, which is past the limit of {MAX_RUNS:,}.")
        return run

    def _arrange(self, rows: NDArray[np.intp], times: NDArray[np.float64], run: NDArray[np.intp]) -> None:
        """Sort each run's rows, part the runs that share an id, and sort the runs."""
        kind, remembered = self.clock.kind, self._trained if self._trained and not self._trained.version_1 else None
        in_blocks = np.count_nonzero(np.diff(run) < 0) <= 0.1 * len(run)
        order = clocks.order_of_rows(run, times)
        rows, times, lengths = rows[order], times[order], np.bincount(run)
        breaks = remembered.breaks if remembered else reuse.learn_breaks(times, lengths, kind != "rows")
        breaks = breaks if self.layout.run and kind != "times of day" else []
        found, self.breaks = reuse.find_breaks(times, lengths, breaks, need_others=not remembered)
        starts = np.union1d(np.cumsum(lengths) - lengths, found)
        lengths = np.diff(starts, append=len(rows))
        order = np.argsort(np.minimum.reduceat(rows, starts), kind="stable")
        first, last = times[starts][order], times[starts + lengths - 1][order]
        codes, names = self._ids[self.key_names[0]]
        self.chronological = clocks.is_shared(
            first, last, kind, names[codes[rows[starts[order]]]] if in_blocks else None
        )
        if remembered and kind == "numbers":
            self.chronological = remembered.chronological
        if self.chronological:
            order = order[clocks.order_of_runs(first, kind)]
        elif len(starts) > 1 and kind != "rows" and not self._trained:
            self.notes.append(f"{self.clock.name} starts afresh now and then, so the runs keep the order of the files.")
        self.lengths = lengths[order]
        moved = np.repeat(starts[order] - self.starts, self.lengths) + np.arange(len(rows))
        self.source_rows, self.times = rows[moved], times[moved]

    def _first_of(self, name: str) -> NDArray[np.str_]:
        """Each run's first value in a column of names; empty if it has none."""
        codes, names = self._ids[name]
        found = codes[self.source_rows[self.starts]]
        for run in np.flatnonzero(found < 0) if len(names) else ():
            within = codes[self.source_rows[self.starts[run] :][: self.lengths[run]]]
            found[run] = within[np.argmax(within >= 0)]
        return np.asarray(np.append(names, "")[found], str)

    def _side_by_side(self, sensor: NDArray[Any], ignore: Collection[str]) -> None:
        """Stacked rows share a row where they share a moment. A sensor's second reading at a moment gets another."""
        table, run = self.table, np.repeat(np.arange(len(self.lengths)), self.lengths)
        if not self._trained:
            skipped = {*table.sensors, *map(plain, [*ignore, *self.key_names])}
            beside = [column for name, column in table.columns.items() if name not in skipped]
            reuse.check_sensors(beside, self.places, run * len(table.sensors) + sensor, self.times)
        times = np.zeros(len(run)) if self.clock.kind == "rows" else self.times
        moment = np.r_[0, np.cumsum((np.diff(run) != 0) | (np.diff(times) != 0))]
        repeat = pd.Series(sensor).groupby(moment * len(table.sensors) + sensor).cumcount().to_numpy()
        _, first, places = np.unique(moment * (repeat.max() + 1) + repeat, return_index=True, return_inverse=True)
        if len(first) * len(table.sensors) > files.MAX_CELLS:
            raise InputError(f"With a column per sensor, the readings are past the limit of {files.MAX_CELLS:,} cells.")
        self.places[self.source_rows] = places
        self.source_rows, self.times, self.lengths = self.source_rows[first], self.times[first], np.bincount(run[first])
