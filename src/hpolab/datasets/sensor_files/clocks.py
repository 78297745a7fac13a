"""Keep readings and runs in their true order where a clock goes back: at midnight, in autumn, or when it is full."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpolab.datasets.sensor_files.times import DAY, HOUR

Seconds = NDArray[np.float64]
PERIODS = {
    "numbers": (24, 1440, 2400, 2**16, DAY, 1000 * DAY, 2**32),
    "times of day": (HOUR, DAY // 2, DAY),
    "dates": (HOUR, DAY // 2, DAY),
}
"""After how long each kind of clock may start again."""


def mend(times: Seconds, series: NDArray[Any], kind: str) -> int:
    """Let time run on within each series, whose rows stand in the files' order. Returns how many were changed."""
    order = np.argsort(series, kind="stable")
    steps, within = np.diff(times[order]), np.diff(series[order]) == 0
    suspect = steps < 0 if kind == "numbers" else (steps < 0) | (steps > HOUR)
    if kind == "dates":
        suspect &= (steps < -DAY / 3) | _is_night_of_change(times[order[1:]])
    sorted_series, changed = series[order], 0
    for number in np.unique(sorted_series[1:][within & suspect]):
        rows = order[slice(*np.searchsorted(sorted_series, [number, number + 1]))]
        for direction in (rows, rows[::-1]):
            if (mended := _run_on(times[direction], kind)) is not None:
                changed += bool((mended != times[direction]).any())
                times[direction] = mended
                break
    return changed


def _run_on(times: Seconds, kind: str) -> Seconds | None:
    """The times, if they rise throughout once the clock's jumps are taken out."""
    steps = np.diff(times)
    back = steps < 0
    if len(steps) < 2 or 2 * back.sum() > len(steps):
        return None
    usual = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
    jumps = np.zeros(len(steps))
    for period in PERIODS[kind]:
        fits = back & (steps + period > 0) & (steps + period <= min(3 * usual, period / 2))
        if kind != "numbers" and period == DAY:
            fits |= back & (steps + DAY > 0) & (steps + DAY < DAY / 2) & (jumps == 0) & (kind != "dates")
        if kind == "dates" and period == HOUR:
            fits = back & _is_night_of_change(times[1:]) & (times[1:] // HOUR == times[:-1] // HOUR)
            fits &= steps + HOUR <= 3 * usual
        elif kind == "dates":  # The date is that of the run's start, or AM and PM are missing.
            fits &= times[1:] // DAY == times[:-1] // DAY
        elif period != DAY // 2:
            fits &= (times.min() >= 0) & (times.max() < period)
        jumps[fits & (jumps == 0)] = period
    if (jumps[back] == 0).any():
        return None
    if kind == "dates":  # In spring, the clock skips an hour.
        skipped = _is_night_of_change(times[1:]) & (times[1:] // HOUR == times[:-1] // HOUR + 2)
        jumps[skipped & (steps <= HOUR + 1.5 * usual) & (usual <= HOUR / 4)] = -HOUR
    return np.asarray(times + np.r_[0, np.cumsum(jumps)])


def _is_night_of_change(times: Seconds) -> NDArray[np.bool_]:
    """Clocks change early on a Sunday in spring and in autumn."""
    night = np.asarray((times + 4 * DAY + HOUR) % (7 * DAY) < 6 * HOUR)  # 1 January 1970 was a Thursday.
    months = times[night].astype("datetime64[s]").astype("datetime64[M]").astype(int) % 12 + 1
    night[night] = np.isin(months, [3, 4, 9, 10, 11])
    return night


def past_midnight(times: Seconds, run: NDArray[Any]) -> int:
    """Runs of a few hours with times on both sides of midnight, in whichever order. Returns their number."""
    late, early = (times > 16 * HOUR) & (times < DAY), times < 8 * HOUR
    n_late, n_early, n_all = (np.bincount(run, weights) for weights in (late, early, None))
    crosses = (n_late > 0) & (n_early > 0) & (n_late + n_early == n_all)
    times[early & crosses[run]] += DAY
    return int(crosses.sum())


def is_shared(starts: Seconds, ends: Seconds, kind: str, in_blocks: bool) -> bool:
    """Whether one clock goes on from run to run. ``in_blocks`` says that the files hold one run after another."""
    if kind == "rows" or (kind == "times of day" and in_blocks and (np.diff(starts) < 0).any()):
        return False
    if kind == "dates" or starts.min() > 1e8:
        return bool(np.ptp(starts) > 0)
    under_way = np.arange(1, len(starts) + 1) - np.searchsorted(np.sort(ends), np.sort(starts))
    return bool(
        under_way.max() <= max(len(starts) / 3, 1)
        or np.subtract(*np.quantile(starts, [0.75, 0.25])) > np.median(ends - starts)
    )


def order_of_runs(starts: Seconds, kind: str) -> NDArray[np.intp]:
    """Runs that start in the hour that autumn repeats keep the files' order, if the files are in order otherwise."""
    if kind == "dates":
        hours = np.where(_is_night_of_change(starts), starts // HOUR * HOUR, starts)
        if pd.Index(hours).is_monotonic_increasing:
            return np.arange(len(starts))
    return np.argsort(starts, kind="stable")
