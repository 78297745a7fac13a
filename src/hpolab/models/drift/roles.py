"""What each column of a machine's runs is, told from the readings alone."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from hpolab.datasets.runs import Runs

MAX_LEVELS, MAX_WEAR = 12, 6
SAMPLED_RUNS = 2000
STATION = "(station)"


@dataclass(frozen=True)
class Roles:
    phase: str | None
    """A channel that steps through a few levels in each run, and does not return to one."""
    stations: list[tuple[float, int]]
    """Each level of the phase, with its station. No run passes through two stations."""
    wear: list[str]
    """Channels that hardly move within a run, and carry over from one run to the next."""
    settings: list[str]
    """Channels that hardly move within a run, but jump between runs."""
    sensors: list[str]
    states: dict[str, list[float]]
    """Text channels that change within a run, with their commonest levels."""
    tags: list[str]
    """Columns that name something which several runs share: a recipe, a machine, a workpiece."""
    step: float
    """The usual time between two readings."""

    @classmethod
    def infer(cls, runs: Runs) -> Self:
        """``runs`` are in time order."""
        keys = [str(name) for name, column in runs.keys.items() if 1 < column.nunique() < 0.95 * len(runs)]
        sample = runs[:: -(-len(runs) // SAMPLED_RUNS)]
        rows, run = sample.rows(), sample.run_of_rows()
        starts, within = np.cumsum(sample.lengths) - sample.lengths, np.diff(run) == 0
        phases: dict[str, tuple[NDArray[Any], NDArray[np.bool_]]] = {}
        slow: dict[str, NDArray[Any]] = {}
        sensors, states, tags = [], {}, []
        for name, all_values in zip(runs.channels, runs.values.T, strict=True):
            x, first = all_values[rows].astype(float), all_values[runs.starts].astype(float)
            codes, levels = pd.factorize(x, sort=True)
            if len(levels) == 1 and np.ptp(first) == 0:
                continue
            changes = np.bincount(run[1:], within & (np.diff(codes) != 0), len(sample))
            discrete = len(levels) <= MAX_LEVELS or name in runs.text_channels
            movement = np.maximum.reduceat(x, starts) - np.minimum.reduceat(x, starts)
            if discrete and np.mean(changes > 0) < 0.05:
                tags += [] if name in runs.keys else [name]
                slow |= {} if name in runs.text_channels or len(levels) <= 2 else {name: first}
            elif len(levels) <= MAX_LEVELS and _steps_through(visited := _visited(run, codes), changes):
                phases[name] = levels, visited
            elif name in runs.text_channels:
                states[name] = levels[np.argsort(-np.bincount(codes), kind="stable")[:MAX_LEVELS]].tolist()
            elif np.median(movement) < 0.25 * first.std() and not discrete:
                slow[name] = first
            else:
                sensors.append(name)
        phase = max(phases, key=lambda name: phases[name][1].sum(), default=None)
        stations = []
        if phase:
            levels, visited = phases.pop(phase)
            stations = list(zip(levels.tolist(), connected_components(visited.T @ visited)[1].tolist(), strict=True))
            states |= {name: at.tolist() for name, (at, seen) in phases.items() if not np.array_equal(seen, visited)}
        wear = _wear({name: first for name, first in slow.items() if name not in tags})
        steps = np.diff(sample.times[rows])[within]
        return cls(
            phase=phase,
            stations=stations,
            wear=wear,
            settings=[name for name in slow if name not in wear and not _repeats(slow[name], map(slow.get, wear))],
            sensors=sensors,
            states=states,
            tags=([STATION] if len({station for _, station in stations}) > 1 else []) + keys + tags,
            step=float(np.median(steps[steps > 0])) if (steps > 0).any() else 1.0,
        )

    def tags_of(self, runs: Runs) -> NDArray[np.float64]:
        """A column per tag. Equal tags are equal numbers, in whichever data they turn up."""
        columns = []
        for name in self.tags:
            if name in runs.keys:
                digests = [hashlib.sha256(text.encode()).digest()[:6] for text in runs.keys[name]]
                columns.append(np.array([int.from_bytes(digest) for digest in digests], dtype=float))
            elif name == STATION and self.phase:
                columns.append(pd.Series(runs.first(self.phase)).map(dict(self.stations)).fillna(-1).to_numpy())
            else:
                columns.append(runs.first(name))
        return np.array(columns, dtype=float).reshape(-1, len(runs)).T


def _visited(run: NDArray[Any], codes: NDArray[Any]) -> NDArray[np.bool_]:
    visited = np.zeros((run[-1] + 1, codes.max() + 1), dtype=bool)
    visited[run, codes] = True
    return visited


def _steps_through(visited: NDArray[np.bool_], changes: NDArray[Any]) -> bool:
    return bool(np.mean((changes > 0) & (changes == visited.sum(axis=1) - 1)) > 0.9)


def _repeats(x: NDArray[Any], others: Iterable[Any]) -> bool:
    return any(abs(np.corrcoef(x, other)[0, 1]) > 0.9999 for other in others)


def _wear(slow: dict[str, NDArray[Any]]) -> list[str]:
    """The most persistent first. Of counters that run in step, one is enough."""
    jump = {name: np.median(np.abs(np.diff(x))) / x.std() for name, x in slow.items()}
    wear: list[str] = []
    for name in sorted(slow, key=lambda name: round(jump[name], 3)):
        if jump[name] < 0.5 and len(wear) < MAX_WEAR and not _repeats(slow[name], map(slow.get, wear)):
            wear.append(name)
    return wear
