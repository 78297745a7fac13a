"""Keep readings and runs in their true order where a clock goes back: at midnight, in autumn, or when it is full."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpolab.datasets.sensor_files.times import DAY, HOUR

Seconds = NDArray[np.float64]
PERIODS = {
    "numbers": (24, 1440, 2**16, DAY, 1000 * DAY, 2**32),
    "times of day": (HOUR, DAY // 2, DAY, 60 * HOUR),
    "dates": (HOUR, DAY // 2, DAY),
}
"""After how long each kind of clock may start again. Minutes and seconds look like hours and minutes."""


def mend(times: Seconds, run: NDArray[Any], sensor: NDArray[Any], file: NDArray[Any], kind: str) -> int:
    """Let time run on within each run, whose rows stand in the files' order. Returns the number of changes."""
    changed, series = _past_midnight(times, run) if kind == "times of day" else 0, run * (sensor.max() + 1) + sensor
    order = np.argsort(series, kind="stable")
    steps, sorted_series = np.diff(times[order]), series[order]
    suspect = steps < 0
    if kind == "dates":
        suspect[steps > HOUR] = _is_night_of_change(times[order[1:][steps > HOUR]])
    for number in np.unique(sorted_series[1:][suspect & (np.diff(sorted_series) == 0)]):
        rows = order[slice(*np.searchsorted(sorted_series, [number, number + 1]))]
        for direction in (rows, rows[::-1]):
            adjacent = (np.abs(np.diff(direction)) == 1) & (np.diff(file[direction]) == 0)
            if (jumps := _jumps(times[direction], adjacent, kind)) is not None:
                changed += bool(jumps.any())
                times[direction[1:]] += np.cumsum(jumps)
                break
    return changed


def _jumps(times: Seconds, adjacent: NDArray[np.bool_], kind: str) -> Seconds | None:
    """By how much the clock went back at each step, if that explains every step back. If not, the rows are unsorted."""
    steps = np.diff(times)
    back, jumps = steps < 0, np.zeros(len(steps))
    if 2 * back.sum() > len(steps) + 1:
        return None
    usual = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
    if kind == "dates":
        hours, night = np.diff(times // HOUR), _is_night_of_change(times[1:])
        jumps[night & back & (hours == 0) & (steps + HOUR <= (3 * usual or HOUR / 2))] = HOUR
        jumps[night & (hours == 2) & (steps <= HOUR + 1.5 * usual) & (usual <= HOUR / 4)] = -HOUR
    if not (unexplained := back & (jumps == 0)).any():
        return jumps
    sorted_steps = np.diff(np.sort(times))
    is_regular_when_sorted = np.ptp(sorted_steps) <= 0.1 * usual
    for period in PERIODS[kind]:
        if kind == "times of day" and period == DAY:
            fits = steps + DAY < DAY / 2
        elif kind == "dates" and period == HOUR:
            fits = (np.abs(steps + HOUR - usual) <= 0.2 * usual) & (not is_regular_when_sorted)
        else:
            fits = (steps + period <= min(3 * usual, period / 2)) & (not is_regular_when_sorted)
        if kind == "dates" and period > HOUR:  # The date is that of the run's start, or AM and PM are missing.
            fits &= np.diff(times // DAY) == 0
        elif kind != "dates" and period != DAY // 2:
            fits &= (times.min() >= 0) & (times.max() < period)
        jumps[unexplained & fits & (steps + period > 0) & (jumps == 0)] = period
    if back.sum() == 1 and not jumps.any() and len(times) > 3 and adjacent[place := back.argmax()]:
        is_near = 0 <= times[place + 1] < times[place] / 10 if kind == "numbers" else steps[place] > -DAY
        if is_near and times[0] - times[-1] > 10 * usual > 0:  # The clock was set back, to before the run began.
            jumps[place] = usual - steps[place]
    return None if (jumps[back] == 0).any() else jumps


def _is_night_of_change(times: Seconds) -> NDArray[np.bool_]:
    """Clocks change early on a Sunday in spring and in autumn."""
    night = np.asarray((times + 4 * DAY + HOUR) % (7 * DAY) < 6 * HOUR)  # 1 January 1970 was a Thursday.
    months = times[night].astype("datetime64[s]").astype("datetime64[M]").astype(int) % 12 + 1
    night[night] = np.isin(months, [3, 4, 9, 10, 11])
    return night


def _past_midnight(times: Seconds, run: NDArray[Any]) -> int:
    """Runs of a few hours with times on both sides of midnight, in whichever order. Returns their number."""
    late, early = (times > 20 * HOUR) & (times < DAY), times < 4 * HOUR
    n_late, n_early, n_all = (np.bincount(run, weights) for weights in (late, early, None))
    crosses = (n_late > 0) & (n_early > 0) & (n_late + n_early == n_all)
    times[early & crosses[run]] += DAY
    return int(crosses.sum())


def is_shared(starts: Seconds, ends: Seconds, kind: str, ids: NDArray[Any] | None) -> bool:
    """Whether one clock goes on from run to run. There are ``ids`` if the files hold one run after another."""
    falls = np.diff(starts) < 0
    if kind == "rows" or (kind == "times of day" and ids is not None and falls.any()):
        return False
    if kind == "dates" or starts.min() > 1e8:
        return bool(np.ptp(starts) > 0)
    are_resets = 0 < falls.sum() < 0.4 * len(falls) and starts[1:][falls].max() < np.quantile(starts, 0.4)
    if are_resets and ids is not None and _count_up(ids):  # Such as seconds since midnight, or since switching on.
        return False
    under_way = np.arange(1, len(starts) + 1) - np.searchsorted(np.sort(ends), np.sort(starts))
    spread = np.subtract(*np.quantile(starts, [0.75, 0.25]))
    return bool(under_way.max() <= max(len(starts) / 3, 1) or spread > np.median(ends - starts))


def _count_up(ids: NDArray[Any]) -> bool:
    """Whether the ids are one name with a rising number."""
    numbers = pd.to_numeric(pd.Series(ids).str.extract(r"(\d+)\D*$")[0])
    return len({re.sub(r"\d+(\D*)$", r"\1", name) for name in ids}) == 1 and numbers.is_monotonic_increasing


def order_of_rows(run: NDArray[np.intp], times: Seconds) -> NDArray[np.intp]:
    """By run, then by time. Rows of equal time keep their order, or reverse it where the latest row comes first."""
    order = np.argsort(run, kind="stable")
    steps, later = np.diff(times[order]), run[order][1:]
    steps[np.diff(run[order]) != 0] = 0
    rises, falls = (np.bincount(later[where], minlength=run.max() + 1) for where in (steps > 0, steps < 0))
    places = np.flatnonzero(falls[run[order]] > 0)
    rows = order[places]
    ties = np.where((rises[run[rows]] == 0) & (falls[run[rows]] > 1), -rows, rows)
    order[places] = rows[np.lexsort((ties, times[rows], run[rows]))]
    return order


def order_of_runs(starts: Seconds, kind: str) -> NDArray[np.intp]:
    """Runs that start in the hour that autumn repeats keep the files' order, if the files are in order otherwise."""
    if kind == "dates":
        hours = np.where(_is_night_of_change(starts), starts // HOUR * HOUR, starts)
        if pd.Index(hours).is_monotonic_increasing:
            return np.arange(len(starts))
    return np.argsort(starts, kind="stable")
