"""Notice where one id stands for several runs: one after another, or side by side."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpolab.datasets.runs import Runs
from hpolab.datasets.sensor_files.cells import Column
from hpolab.datasets.sensor_files.habits import Break
from hpolab.datasets.sensor_files.header import plain
from hpolab.errors import InputError

_SENSOR = r"(tag|sensor|channel|signal|variable|parameter|metric|measurement|point|node) ?(name|id|no)?|name|key"
_MACHINE = r"(machine|oven|furnace|line|tool|station|device|unit|asset|equipment) ?(name|id|no)?"


def learn_breaks(times: NDArray[np.float64], lengths: NDArray[np.int64], timed: bool) -> list[Break]:
    """The longer a pause, the less its two sides need look like whole runs. Habitual pauses are no breaks."""
    starts = np.cumsum(lengths) - lengths
    steps = np.diff(times, prepend=times[0])
    steps[starts] = 0
    if not steps.any():
        return []
    longest, step = np.maximum.reduceat(steps, starts), np.median(steps[steps > 0][:1_000_000])
    duration = max(np.median(np.add.reduceat(steps, starts) - longest), 10 * step)
    shortest, short = np.quantile(lengths, [0.05, 0.25])
    if not timed:
        return [Break(1.5, max(0.7 * shortest, 2))] if np.median(longest) <= 1 else []
    if np.median(longest) > 1000 * duration and len(lengths) > 2:  # Every id was used again, long afterwards.
        return [Break(1000 * duration, max(0.1 * shortest, 2))]
    scale = max(duration, 5 * np.median(longest))
    return [Break(2 * scale, max(0.8 * short, 2)), Break(100 * scale, max(0.7 * shortest, 2)), Break(10_000 * scale, 1)]


def find_breaks(
    times: NDArray[np.float64], lengths: NDArray[np.int64], breaks: list[Break], need_others: bool
) -> tuple[NDArray[np.intp], list[Break]]:
    """The rows at which a new run begins under an old id; and ``breaks``, raised above the pauses that were kept.

    With ``need_others``, the shortest kind of break counts only if another run started during it.
    """
    starts = np.cumsum(lengths) - lengths
    steps = np.diff(times, prepend=times[0])
    steps[starts] = 0
    found = np.zeros(0, np.intp)
    for number, (pause, rows) in enumerate(breaks):
        pauses = np.flatnonzero(steps > pause)
        edges = np.union1d(np.r_[starts, len(times)], pauses)
        at = np.searchsorted(edges, pauses)
        is_break = np.minimum(pauses - edges[at - 1], edges[at + 1] - pauses) >= rows
        if need_others and not number and len(breaks) > 1:
            others = np.sort(times[starts])
            is_break &= np.searchsorted(others, times[pauses]) > np.searchsorted(others, times[pauses - 1], "right")
        found = np.union1d(found, pauses[is_break])
    steps[found] = 0
    return found, [Break(max(pause, 1.5 * float(steps.max())), float(rows)) for pause, rows in breaks]


def tells_runs_apart(run: NDArray[Any], machine: NDArray[Any], times: NDArray[np.float64]) -> bool:
    """Whether some id was on two machines at once, or at times far apart, as against passing from one to the next."""
    table = pd.DataFrame({"run": run, "machine": machine, "time": times})[machine >= 0]
    spans = table.groupby(["run", "machine"])["time"].agg(["min", "max", "size"]).sort_values(["run", "min"])
    following = spans.groupby("run").shift(-1)
    pause, duration = following["min"] - spans["max"], spans["max"] - spans["min"]
    whole = np.minimum(spans["size"], following["size"]) >= max(2, 0.25 * spans["size"].median())
    apart = whole & ((pause < 0) | (pause > 2 * (duration + following["max"] - following["min"])))
    return bool(apart.any() and 2 * apart.sum() > pause.count())


def is_machine(name: str) -> bool:
    return bool(re.fullmatch(_MACHINE, plain(name)))


def mixed_runs(
    runs: Runs, source_rows: NDArray[np.intp], names: Mapping[str, NDArray[Any]], steady: Collection[str]
) -> dict[str, NDArray[np.bool_]]:
    """For each sign that a run's rows are those of several, the runs that show it. Gaps are not filled yet.

    ``names`` has the numbered words of each column that might name a machine. Those in ``steady`` should not vary.
    """
    run = runs.run_of_rows()
    within = np.diff(run) == 0

    def count(where: NDArray[Any]) -> NDArray[np.intp]:
        return np.bincount(run[1:][where], minlength=len(runs))

    signs = {}
    tied, apart = within & (np.diff(runs.times) == 0), np.abs(np.diff(source_rows)) > 1
    if (count(tied & apart) >= 2).any():
        pairs = np.flatnonzero(tied & apart)
        differ = sum(np.abs(values[pairs] - values[pairs + 1]) > 0 for values in runs.values.T) > 0
        in_source = np.lexsort((source_rows, run))
        restarts = count(within & (np.diff(runs.times[in_source]) < 0))
        repeated = count(pairs[differ]) >= np.maximum(0.2 * runs.lengths, 2)
        signs["whose times are all there twice, with other readings"] = (
            repeated & (restarts <= runs.lengths / 5) & (count(tied & ~apart) <= 0.1 * runs.lengths)
        )
    for name, codes in names.items():
        changed = (np.diff(codes) != 0) & (codes[1:] >= 0) & (codes[:-1] >= 0)
        changes = count(within & changed)
        if (alternates := changes >= np.maximum(0.4 * runs.lengths, 4)).any():
            alternates &= 2 * pd.Series(codes).groupby(run).nunique().to_numpy() <= runs.lengths
            in_source = np.lexsort((source_rows, run))
            in_blocks = count(within & (np.diff(codes[in_source]) != 0)) <= changes / 5
            names_one = name in steady or is_machine(name)
            signs[f"in which the rows of more than one {name} alternate"] = alternates & (
                names_one or (in_blocks & (count(within & apart) >= changes))
            )
    return {sign: shown for sign, shown in signs.items() if shown.any()}


def check_not_stacked(runs: Runs) -> None:
    """Refuse rows that take turns among sensors or machines, which a column names."""
    runs = runs[:: len(runs) // 200 + 1]
    rows, run = runs.rows()[:200_000], runs.run_of_rows()[:200_000]
    within, numeric = np.diff(run) == 0, [name for name in runs.channels if name not in runs.text_channels]
    tied = within & (np.diff(runs.times[rows]) == 0)
    for name in runs.channels:
        is_named_so = is_machine(name) or (re.fullmatch(_SENSOR, plain(name)) and len(numeric) <= 3)
        codes = runs.values[rows, runs.channels.index(name)]
        changes = within & (np.abs(np.diff(codes)) > 0)
        if changes.sum() <= 0.4 * within.sum() or (name in numeric and (not is_named_so or (codes % 1 > 0).any())):
            continue
        table = pd.DataFrame({"run": run, "time": runs.times[rows], "code": codes})
        recurs = table.duplicated(["run", "code"]).mean() >= 0.5
        at_once = tied.sum() > 0.3 * within.sum() and changes[tied].mean() > 0.95 and table.duplicated().mean() < 0.2
        others = [runs.values[rows, runs.channels.index(other)] for other in numeric if other != name]
        if at_once or (recurs and (is_named_so or (len(others) <= 2 and any(_explains(codes, x) for x in others)))):
            raise InputError(
                f"Within each run, the rows take turns among the values of {name}. If it names the sensor, give "
                f"--channel {name} --value COLUMN. If it names the machine, add --run {name}. "
                f"If time starts afresh with each, leave out --time. Otherwise, give --ignore {name}."
            )


def check_sensors(
    beside: Iterable[Column], places: NDArray[np.intp], series: NDArray[Any], times: NDArray[Any]
) -> None:
    """Refuse stacked rows where two devices each have a sensor of one name. A series is a run's rows of one sensor."""
    order = np.argsort(series, kind="stable")
    within = np.diff(series[order]) == 0
    tied = within & (np.diff(times[order]) == 0)
    for column in beside:
        codes, words = column.words(places, len(series))
        changes, name = within & (np.diff(codes[order]) != 0), column.name
        is_named_so = re.fullmatch(f"{_SENSOR}|{_MACHINE}|source|location", plain(name))
        at_once = tied.sum() > 0.3 * within.sum() and changes[tied].mean() > 0.95
        if len(words) <= 100 and (at_once or (is_named_so and changes.sum() > 0.3 * within.sum())):
            raise InputError(
                f"Each sensor's rows take turns among the values of {name}. If it is part of the sensor's name, add "
                f"--channel {name}. If it names the machine, add --run {name}. If it is neither, give --ignore {name}."
            )


def _explains(codes: NDArray[Any], values: NDArray[Any]) -> bool:
    spread = pd.Series(values, dtype=float)
    return bool((spread - spread.groupby(codes).transform("mean")).var() < 0.05 * spread.var())
