"""A row of numbers per run: each sensor summarised over each phase."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpolab.datasets.runs import Runs
from hpolab.models.drift.roles import Roles

FAMILIES = {
    "moments": "mean and deviation of all readings",
    "levels": "mean and deviation of the readings that are not zero",
    "totals": "integral over time, and the time for which the reading is not zero",
    "timing": "when the reading first passes half its level, and for how long",
    "ramps": "slope over time, and mean step between readings",
    "extremes": "least and greatest reading",
}
LONGEST_STEP = 10
"""A longer pause, in usual steps, is a gap in the log and not time spent at that reading."""

Column = NDArray[np.float64]


class _Cells:
    """The rows of some runs, each in the cell of its run and phase. An unknown phase has a cell that is dropped."""

    def __init__(self, runs: Runs, roles: Roles) -> None:
        self._runs, self._rows = runs, runs.rows()
        run, self.levels = runs.run_of_rows(), [level for level, _ in roles.stations]
        phase = pd.Index(self.levels).get_indexer(pd.Index(self.channel(roles.phase))) if roles.phase else 0
        self._width = max(len(self.levels), 1) + 1
        self.cell, self._count = run * self._width + phase + 1, len(runs) * self._width
        self.time = (runs.times[self._rows] - runs.start_times[run]) / roles.step
        self.goes_on = np.append(np.diff(run) == 0, False)
        self.step = np.where(self.goes_on, np.minimum(np.diff(self.time, append=0), LONGEST_STEP), 0)
        self.size = self.total(1)
        self.size[self.size == 0] = np.nan

    def channel(self, name: str) -> Column:
        return np.asarray(self._runs.values[self._rows, self._runs.channels.index(name)], dtype=float)

    def total(self, x: Any) -> Column:
        return np.bincount(self.cell, np.broadcast_to(x, self.cell.shape), self._count).astype(float)

    def extreme(self, which: np.ufunc, x: Column) -> Column:
        found = np.full(self._count, np.nan)
        which.at(found, self.cell, x)
        return found

    def moments(self, x: Column, where: Any = 1) -> tuple[Column, Column]:
        count = self.total(where)
        mean = self.total(x * where) / count
        return mean, np.sqrt(self.total((x - mean[self.cell]) ** 2 * where) / count)

    def by_phase(self, x: Column) -> Iterator[tuple[str, Column]]:
        table = np.where(np.isnan(self.size), np.nan, x).reshape(-1, self._width)[:, 1:]
        return zip([f"{level:g}" for level in self.levels] or [""], table.T, strict=True)


def summarise(
    runs: Runs, roles: Roles, families: Collection[str], products: Sequence[Sequence[str]] = ()
) -> pd.DataFrame:
    """The columns are ``statistic|phase|channel``. A phase that a run never enters gives NaN."""
    columns = {f"start||{name}": runs.first(name) for name in roles.settings}
    cells = _Cells(runs, roles)

    def add(channel: str, statistic: str, x: Column) -> None:
        columns.update({f"{statistic}|{phase}|{channel}": column for phase, column in cells.by_phase(x)})

    with np.errstate(invalid="ignore", divide="ignore"):
        for name in roles.sensors if families else ():
            for statistic, x in _statistics(cells, cells.channel(name), families):
                add(name, statistic, x)
        if families:
            add("", "duration", cells.total(cells.step))
            for name, levels in roles.states.items():
                for level in levels:
                    add(name, f"time at {level:g}", cells.total(cells.step * (cells.channel(name) == level)))
        for first, second in products:
            add(
                f"{first} × {second}",
                "integral",
                cells.total(cells.channel(first) * cells.channel(second) * cells.step),
            )
    return pd.DataFrame(columns, index=range(len(runs)), dtype=np.float32)


def _statistics(cells: _Cells, x: Column, families: Collection[str]) -> Iterator[tuple[str, Column]]:
    on = x != 0
    if "moments" in families:
        yield from zip(["mean", "deviation"], cells.moments(x), strict=True)
    if "levels" in families:
        yield from zip(["level", "deviation while on"], cells.moments(x, on), strict=True)
    if "totals" in families:
        yield from [("integral", cells.total(x * cells.step)), ("time on", cells.total(on * cells.step))]
    if "timing" in families:
        level = cells.total(np.abs(x)) / cells.total(on)
        high = np.where(np.abs(x) > level[cells.cell] / 2, cells.time, np.nan)
        first = cells.extreme(np.fmin, high)
        yield from [("onset", first), ("span", cells.extreme(np.fmax, high) - first)]
    if "ramps" in families:
        time = cells.time - (cells.total(cells.time) / cells.size)[cells.cell]
        yield "slope", cells.total(time * (x - (cells.total(x) / cells.size)[cells.cell])) / cells.total(time**2)
        yield "roughness", cells.total(np.abs(np.diff(x, append=0)) * cells.goes_on) / cells.size
    if "extremes" in families:
        yield from [("least", cells.extreme(np.fmin, x)), ("greatest", cells.extreme(np.fmax, x))]
